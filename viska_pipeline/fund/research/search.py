"""Search over the current parcels: by words, and by meaning too when passages are embedded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.fund.research import question
from viska_pipeline.fund.research.parcel import slugify

MAX_QUERY_CHARACTERS = 1000
# Reciprocal rank fusion's usual constant: it keeps one list's first place from swamping the other.
_FUSION = 60

_UNWANTED = re.compile(r'(?<!\S)-(["“][^"”]*["”]|[^\W\d]\S*)')

_WANTED = """
status = 'stable'
AND (cardinality(%(sources)s::text[]) = 0 OR ARRAY[source, source_kind] && %(sources)s::text[])
AND (%(since)s::date IS NULL OR coalesce(published, report_date) >= %(since)s::date)
AND (%(until)s::date IS NULL OR coalesce(published, report_date) <= %(until)s::date)
"""

_NAMED = """
(cardinality(%(named)s::text[]) = 0 OR source = ANY(%(named)s::text[]))
AND (cardinality(%(subjects)s::text[]) = 0 OR document_id IN (
    SELECT document_id FROM research_corrections
    WHERE field = 'subject' AND withdrawn_at IS NULL AND value = ANY(%(subjects)s::text[])
))
"""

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

_BY_NAME_ALONE = f"""
SELECT parcel_id, 0, 2000 FROM okf_parcels
WHERE numnode(websearch_to_tsquery('english', %(words)s)) = 0 AND {_WANTED} AND {_NAMED}
ORDER BY coalesce(published, report_date) DESC, parcel_id LIMIT %(depth)s
"""

_BY_WORDS = f"""
SELECT parcel_id, start, length FROM (
    SELECT DISTINCT ON (parcel_id) parcel_id, start, length,
           ts_rank(words, query, 1) AS score, coalesce(published, report_date) AS day
    FROM okf_search JOIN okf_parcels USING (parcel_id),
         websearch_to_tsquery('english', %(words)s) AS query
    WHERE words @@ query AND {_WANTED} AND {_NAMED}
    ORDER BY parcel_id, score DESC, start
) AS best ORDER BY score DESC, day DESC, parcel_id LIMIT %(depth)s
"""

_BY_MEANING = f"""
SELECT parcel_id, start, length FROM (
    SELECT DISTINCT ON (parcel_id) parcel_id, start, length,
           embedding::halfvec <=> %(vector)s::real[]::halfvec AS distance
    FROM okf_chunks JOIN okf_parcels USING (parcel_id)
    WHERE model = %(model)s AND {_WANTED} AND parcel_id NOT IN (
        SELECT parcel_id FROM okf_search, unnest(%(unwanted)s::text[]) AS unwanted
        WHERE words @@ phraseto_tsquery('english', unwanted)
    )
    ORDER BY parcel_id, distance, start
) AS best WHERE distance < 1 ORDER BY distance, parcel_id LIMIT %(depth)s
"""

_DESCRIBE = """
SELECT parcel_id, title, source, coalesce(published, report_date) AS day, truncated, ts_headline(
    'english', translate(okf_prose(substr(body, start + 1, length)), '*#[]<\\', ''),
    websearch_to_tsquery('english', %(words)s),
    'StartSel=**, StopSel=**, MaxFragments=2, MaxWords=24, MinWords=12, FragmentDelimiter=" … "'
) AS snippet
FROM unnest(%(ids)s::text[], %(starts)s::int[], %(lengths)s::int[])
    WITH ORDINALITY AS hit (parcel_id, start, length, place)
JOIN okf_parcels USING (parcel_id) JOIN okf_bodies USING (parcel_id) ORDER BY place
"""


@dataclass(frozen=True)
class Query:
    words: str
    sources: Sequence[str] = ()
    """Names of brokers or publications, or the kinds `broker` and `substack`."""
    since: date | None = None
    until: date | None = None
    limit: int = 10

    def __post_init__(self) -> None:
        if not self.words.strip() or len(self.words) > MAX_QUERY_CHARACTERS:
            raise Refused(f"give from 1 to {MAX_QUERY_CHARACTERS:,} characters to search for")

    @property
    def subject(self) -> str:
        """What to embed. A vector cannot say "not", and would lean towards an unwanted word."""
        return _UNWANTED.sub("", self.words).strip() or self.words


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


def fuse(rankings: Sequence[Sequence[str]]) -> list[str]:
    scores: dict[str, float] = {}
    for ranking in rankings:
        for place, name in enumerate(ranking, start=1):
            scores[name] = scores.get(name, 0) + 1 / (_FUSION + place)
    return sorted(scores, key=lambda name: -scores[name])


def list_sources(tx: Tx) -> list[str]:
    return [source for (source,) in tx.execute(_SOURCES)]


def _find_by_words(
    tx: Tx, given: dict[str, Any], named: question.Named | None
) -> dict[str, tuple[int, ...]]:
    """The notes of a publisher that the words name come first, though they never spell it."""
    found = []
    if named:
        its = given | {"words": named.rest, "named": named.sources, "subjects": named.subjects}
        found = tx.execute(_BY_WORDS, its).fetchall() or tx.execute(_BY_NAME_ALONE, its).fetchall()
    stretches: dict[str, tuple[int, ...]] = {}
    for row in (*found, *tx.execute(_BY_WORDS, given | {"named": [], "subjects": []})):
        stretches.setdefault(row[0], row[1:])
    return stretches


def search(tx: Tx, query: Query, meaning: Meaning | None = None) -> list[Hit]:
    words = question.drop_saying(re.sub("[“”]", '"', plain(query.words)))
    known = question.index_sources(list_sources(tx))
    named = question.find_named(words, known, {subject for (subject,) in tx.execute(_SUBJECTS)})
    slugs = [slugify(source) for source in query.sources]
    given: dict[str, Any] = {
        "words": words,
        "sources": [each for slug in slugs for each in known.get(slug, [slug])],
        "since": query.since,
        "until": query.until,
        "depth": max(query.limit, 50),
    }
    found = {"words": _find_by_words(tx, given, named)}
    if meaning:
        given |= {"model": meaning.model, "vector": list(map(float, meaning.vector))}
        given["unwanted"] = _UNWANTED.findall(given["words"])
        found["meaning"] = {row[0]: row[1:] for row in tx.execute(_BY_MEANING, given)}
    best = fuse([list(ranking) for ranking in found.values()])[: query.limit]
    stretches = found.get("meaning", {}) | found["words"]
    given |= {
        "words": named.rest if named and named.rest else words,
        "ids": best,
        "starts": [stretches[parcel_id][0] for parcel_id in best],
        "lengths": [stretches[parcel_id][1] for parcel_id in best],
    }
    return [
        Hit(
            **row | {"snippet": re.sub(r"(\s|\||!(?=\w))+", " ", row["snippet"]).strip()},
            matched_by=[way for way in found if row["parcel_id"] in found[way]],
        )
        for row in rows(tx, _DESCRIBE, given)
    ]
