"""Search over the current parcels: by words, and by meaning too when passages are embedded."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any, NamedTuple

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.fund.research import houses, question, ranking
from viska_pipeline.fund.research.parcel import find_page, slugify
from viska_pipeline.fund.research.passages import find_passage
from viska_pipeline.fund.research.periods import Period, overlap

MAX_QUERY_CHARACTERS = 1000
"""Research search: characters of a question."""
MAX_OFFSET = 1_000_000
# Reciprocal rank fusion's usual constant: it keeps one list's first place from swamping the other.
_FUSION = 60
_NEAREST_PASSAGES = 200

# Words such as "the" make an empty query, which asks nothing of a parcel.
_HAS = "(numnode({0}) = 0 OR parcel_id IN (SELECT parcel_id FROM okf_search WHERE words @@ {0}))"
# Each applies when its parameter is given.
_CONDITIONS = {
    "sources": "(source = ANY(%(sources)s) OR source_kind = ANY(%(sources)s))",
    "named": "source = ANY(%(named)s)",
    "since": "coalesce(published, report_date) >= %(since)s",
    "until": "coalesce(published, report_date) <= %(until)s",
    "every": "parcel_id IN (SELECT parcel_id FROM okf_search "
    "WHERE words @@ plainto_tsquery('english', okf_prose(%(every)s)))",
    "unwanted": "NOT EXISTS (SELECT FROM okf_search s WHERE s.parcel_id = okf_parcels.parcel_id "
    "AND words @@ websearch_to_tsquery('english', okf_prose(%(unwanted)s)))",
    # The last part finds the notes that no report has read yet.
    "holding": f"""parcel_id IN (
        SELECT parcel_id FROM signal_mentions WHERE subject = %(holding)s
        UNION SELECT parcel_id FROM signal_views WHERE subject = %(holding)s
        UNION SELECT parcel_id FROM signal_calls WHERE subject = %(holding)s
        UNION SELECT parcel_id FROM research_corrections JOIN okf_parcels USING (document_id)
        WHERE field = 'subject' AND withdrawn_at IS NULL AND value = %(holding)s
        UNION SELECT parcel_id FROM okf_parcels
        WHERE {ranking.LEAD} @@ websearch_to_tsquery('english', okf_prose(%(holding_names)s))
    )""",
}

# One step down the index for each source, where DISTINCT would read every parcel.
_SOURCES = """
WITH RECURSIVE found (source) AS (
    SELECT min(source) FROM okf_parcels UNION ALL
    SELECT (SELECT min(source) FROM okf_parcels WHERE source > found.source)
    FROM found WHERE source IS NOT NULL
) SELECT source FROM found WHERE source IS NOT NULL
"""
_SUBJECTS = """
SELECT DISTINCT value FROM research_corrections WHERE field = 'subject' AND withdrawn_at IS NULL
"""
_NEWEST = """
SELECT parcel_id FROM okf_parcels WHERE {wanted}
ORDER BY coalesce(published, report_date) DESC, parcel_id LIMIT %(depth)s
"""
_NEAREST = """
SELECT parcel_id, start, length FROM (
    SELECT parcel_id, start, length, {vector} <=> %(vector)s::real[]::halfvec AS distance
    FROM okf_chunks WHERE {rows} ORDER BY distance LIMIT {limit}
) AS nearest JOIN okf_parcels USING (parcel_id) WHERE distance < 1 AND {wanted}
ORDER BY distance, parcel_id, start
"""
_DESCRIBE = """
SELECT parcel_id, title, source, coalesce(published, report_date) AS day, truncated, description,
    CASE WHEN %s THEN body END AS body
FROM unnest(%s::text[]) WITH ORDINALITY AS hit (parcel_id, place)
JOIN okf_parcels USING (parcel_id) JOIN okf_bodies USING (parcel_id) ORDER BY place
"""
_MARK = """
SELECT ts_headline(
    'english', translate(okf_prose(passage), '*#[]<\\', ''), %s::tsquery,
    'StartSel=**, StopSel=**, HighlightAll=true'
) FROM unnest(%s::text[]) WITH ORDINALITY AS hit (passage, place) ORDER BY place
"""


@dataclass(frozen=True)
class Query:
    words: str = ""
    """Without any, the newest parcels are listed."""
    sources: Sequence[str] = ()
    """Names of brokers or publications, or the kinds `broker` and `substack`."""
    since: date | None = None
    until: date | None = None
    limit: int = 10
    offset: int = 0
    holding: str | None = None

    def __post_init__(self) -> None:
        if len(self.words) > MAX_QUERY_CHARACTERS:
            raise Refused(f"give at most {MAX_QUERY_CHARACTERS:,} characters to search for")
        if not 0 <= self.offset <= MAX_OFFSET:
            raise Refused(f"pages reach the first {MAX_OFFSET:,} parcels: narrow the search")

    @property
    def subject(self) -> str:
        """What to embed. A vector cannot say "not", and would lean towards an unwanted word."""
        return question.UNWANTED.sub("", self.words).strip() or self.words


@dataclass(frozen=True)
class Meaning:
    """The query's own embedding."""

    model: str
    vector: Sequence[float]


@dataclass(frozen=True)
class Hit:
    parcel_id: str
    title: str
    source: str
    day: date
    truncated: bool
    snippet: str
    """The words that matched stand between pairs of asterisks."""
    matched_by: list[str]
    page: int | None = None
    start: int | None = None
    """Where the passage stands in the body, in characters."""
    length: int | None = None


class Answer(NamedTuple):
    hits: list[Hit]
    has_more: bool
    understood: str
    """The publishers, companies and days that were read in the words."""
    caveat: str | None = None
    """Why meaning played no part, although it is set up."""


def fuse(rankings: Sequence[Sequence[str]]) -> list[str]:
    scores: defaultdict[str, float] = defaultdict(float)
    for ranked in rankings:
        for place, name in enumerate(ranked, start=1):
            scores[name] += 1 / (_FUSION + place)
    return sorted(scores, key=lambda name: -scores[name])


def list_sources(tx: Tx) -> list[str]:
    return [source for (source,) in tx.execute(_SOURCES)]


def mark_model(model: str) -> str:
    """A model's name in a form that can stand in SQL, as a partial index needs."""
    return hashlib.md5(model.encode(), usedforsecurity=False).hexdigest()


def _want(given: dict[str, Any]) -> str:
    conditions = [condition for name, condition in _CONDITIONS.items() if given.get(name)]
    # Each by itself, since a long body is indexed in several stretches.
    conditions += [
        _HAS.format(f"phraseto_tsquery('english', okf_prose((%(phrases)s::text[])[{at}]))")
        for at, _ in enumerate(given.get("phrases", ()), start=1)
    ]
    return " AND ".join(["status = 'stable'", *conditions])


def _any_of(phrases: Sequence[str]) -> str:
    return " or ".join('"' + phrase.replace('"', " ") + '"' for phrase in phrases)


def _list_newest(tx: Tx, given: dict[str, Any]) -> list[str]:
    found = tx.execute(_NEWEST.format(wanted=_want(given)), given, prepare=False)
    return [parcel_id for (parcel_id,) in found]


def _find_by_words(
    tx: Tx, asked: question.Question, given: dict[str, Any]
) -> tuple[list[str], list[ranking.Term]]:
    terms = ranking.make_terms(tx, asked.rest, list(asked.companies.values()))
    weighed = ranking.weigh(tx, terms) if terms else []
    if terms:
        found = ranking.rank(tx, weighed, _want(given), given)
    else:
        is_list = asked.sources or any(asked.period) or asked.unwanted or not asked.words
        found = _list_newest(tx, given) if is_list else []
    if asked.sources and len(found) < given["depth"]:
        # After a publisher's own notes come those of others that hold every word, its name too.
        others = _list_newest(tx, given | {"named": None, "every": asked.words})
        found = list(dict.fromkeys([*found, *others]))
    return found, [term for term, _ in weighed]


def _find_by_meaning(tx: Tx, meaning: Meaning, given: dict[str, Any]) -> dict[str, tuple[int, int]]:
    """The index knows nothing of filters, so a filtered search compares the passages it keeps."""
    wanted = _want(given)
    vector = f"embedding::halfvec({len(meaning.vector)})"
    chunks = f"md5(model) = '{mark_model(meaning.model)}'"
    if wanted != _want({}):
        vector = "embedding::halfvec"
        chunks = (
            f"model = %(model)s AND parcel_id IN (SELECT parcel_id FROM okf_parcels WHERE {wanted})"
        )
    query = _NEAREST.format(vector=vector, rows=chunks, limit=_NEAREST_PASSAGES, wanted=_want({}))
    given = given | {"model": meaning.model, "vector": list(map(float, meaning.vector))}
    found: dict[str, tuple[int, int]] = {}
    with tx.transaction():
        tx.execute("SELECT set_config('hnsw.ef_search', %s, true)", [str(_NEAREST_PASSAGES)])
        for parcel_id, start, length in tx.execute(query, given, prepare=False):
            found.setdefault(parcel_id, (start, length))
    return found


def _describe(
    tx: Tx,
    ids: list[str],
    terms: list[ranking.Term],
    by_words: set[str],
    by_meaning: dict[str, tuple[int, int]],
) -> list[Hit]:
    found = rows(tx, _DESCRIBE, [bool(terms), ids])
    passages = []
    for row in found:
        body, description, parcel_id = row.pop("body"), row.pop("description"), row["parcel_id"]
        ways = {"words": by_words, "meaning": by_meaning}
        row["matched_by"] = [way for way, its in ways.items() if parcel_id in its]
        if body is None:
            passages.append(description)
            continue
        offset, size = (0, len(body)) if parcel_id in by_words else by_meaning[parcel_id]
        start, length = find_passage(body[offset : offset + size], terms)
        start += offset
        row |= {"start": start, "length": length, "page": find_page(body, start)}
        passages.append(body[start : start + length])
    marked = tx.execute(_MARK, [" | ".join(term.query for term in terms) or "a", passages])
    return [
        Hit(**row, snippet=re.sub(r"(\s|\||!(?=\w))+", " ", snippet).strip())
        for row, (snippet,) in zip(found, marked, strict=True)
    ]


def _say(asked: question.Question) -> str:
    since, until = asked.period
    parts = {
        "from": " or ".join(map(houses.spell, dict.fromkeys(asked.sources))),
        "about": " or ".join(asked.companies),
        "since": since,
        "until": until,
    }
    return ", ".join(f"{word} {what}" for word, what in parts.items() if what)


def _filter(query: Query, asked: question.Question, names: question.Names) -> dict[str, Any]:
    since, until = overlap(Period(query.since, query.until), asked.period)
    holding = plain(query.holding or "").strip()
    holding = names.find_symbol(holding, in_any_case=True) or holding.upper()
    return {
        "sources": [s for one in query.sources for s in (slugify(one), *names.find_sources(one))],
        "named": asked.sources,
        "symbols": list(asked.companies),
        "since": since,
        "until": until,
        "phrases": asked.phrases,
        "unwanted": _any_of(asked.unwanted),
        "holding": holding,
        "holding_names": _any_of(names.companies.get(holding) or [holding]),
        # Pages of one search must be cut from one ranking.
        "depth": max(query.offset + query.limit + 1, 2 * _NEAREST_PASSAGES if query.words else 0),
    }


def answer(
    tx: Tx,
    query: Query,
    today: date,
    brokers: houses.Brokers,
    companies: question.Companies,
    meaning: Meaning | None,
) -> Answer:
    corrected = {subject: () for (subject,) in tx.execute(_SUBJECTS)}
    names = question.Names(list_sources(tx), brokers, {**corrected, **companies})
    note = ""
    # "Capex in 2030" names no day of publication. When nothing is of that date, it is a word.
    for day in (today, None):
        asked = question.read(plain(query.words), names, day)
        given = _filter(query, asked, names)
        by_words, terms = _find_by_words(tx, asked, given)
        if by_words or not any(asked.period) or not terms:
            break
        note = f"any date, as nothing matches {_say(asked)}"
    by_meaning = _find_by_meaning(tx, meaning, given) if meaning and terms else {}
    ranked = fuse([by_words, list(by_meaning)])
    end = query.offset + query.limit
    hits = _describe(tx, ranked[query.offset : end], terms, set(by_words), by_meaning)
    return Answer(hits, len(ranked) > end, note or _say(asked))
