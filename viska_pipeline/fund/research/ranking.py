"""Ranks parcels by words, of which not all need match.

The indexes choose a short list, because reading a parcel's words is what costs time. That list is
then scored by BM25, with more for words that stand early or together.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from viska_pipeline.core.database.db import Tx, value

_SHORT_LIST = 100
_MAX_TERMS = 24
# The rarest terms choose the short list, until they have matched this many stretches.
_MAX_MATCHES = 12_000
# Positions, in words. A note makes its point on its first page, and its small print comes last.
_LEAD, _NEAR, _USUAL_DISTINCT = 400, 12, 900
_COMPANY_WEIGHT = 1.5

LEAD = "to_tsvector('english', okf_prose(title || ' ' || description))"
_ABOUT = """
SELECT parcel_id FROM signal_calls WHERE subject = ANY(%(symbols)s::text[]) UNION
SELECT parcel_id FROM research_corrections JOIN okf_parcels USING (document_id)
WHERE field = 'subject' AND withdrawn_at IS NULL AND value = ANY(%(symbols)s::text[])
"""
_STEMS = """
SELECT tsvector_to_array(to_tsvector('english', okf_prose(text)))
FROM unnest(%s::text[]) WITH ORDINALITY AS typed (text, place) ORDER BY place
"""
_COUNT = """
SELECT (SELECT count(*) FROM okf_search WHERE words @@ query::tsquery)
FROM unnest(%s::text[]) WITH ORDINALITY AS term (query, place) ORDER BY place
"""
_CHOOSE = f"""
WITH matches AS (
    SELECT parcel_id, weight, false AS leads
    FROM unnest(%(queries)s::text[], %(weights)s::float8[]) AS term (query, weight),
    LATERAL (SELECT DISTINCT parcel_id FROM okf_search WHERE words @@ query::tsquery) AS its
    UNION ALL SELECT parcel_id, weight, true
    FROM unnest(%(queries)s::text[], %(weights)s::float8[]) AS term (query, weight),
    LATERAL (SELECT parcel_id FROM okf_parcels WHERE {LEAD} @@ query::tsquery OFFSET 0) AS its
    UNION ALL SELECT parcel_id, %(about)s, true FROM ({_ABOUT}) AS about
)
SELECT parcel_id, lead FROM (
    SELECT parcel_id, sum(weight) AS score, coalesce(sum(weight) FILTER (WHERE leads), 0) AS lead
    FROM matches GROUP BY parcel_id
) AS scored JOIN okf_parcels USING (parcel_id) WHERE {{wanted}}
ORDER BY score DESC, coalesce(published, report_date) DESC, parcel_id LIMIT %(depth)s
"""
_POSITIONS = """
SELECT parcel_id, start, length(words), (
    SELECT json_object_agg(lexeme, positions)
    FROM unnest(ts_filter(setweight(words, 'B', %s::text[]), '{b}'))
) FROM okf_search WHERE parcel_id = ANY(%s)
"""


class Term(NamedTuple):
    """A word, or a company in any of its spellings, each as its stems."""

    spellings: Sequence[Sequence[str]]
    weight: float = 1

    @property
    def query(self) -> str:
        return " | ".join(" & ".join(map(_quote, stems)) for stems in self.spellings)

    def locate(self, positions: Mapping[str, list[int]]) -> list[int]:
        found = (min((positions.get(s, []) for s in stems), key=len) for stems in self.spellings)
        return sorted({place for places in found for place in places})


def _quote(stem: str) -> str:
    return "'" + stem.replace("\\", "\\\\").replace("'", "''") + "'"


def make_terms(tx: Tx, words: str, companies: Sequence[Sequence[str]]) -> list[Term]:
    texts = [words, *(name for names in companies for name in names)]
    stems = (each for (each,) in tx.execute(_STEMS, [texts]).fetchall())
    plain = [Term([[stem]]) for stem in next(stems)]
    named = [Term([s for _ in names if (s := next(stems))], _COMPANY_WEIGHT) for names in companies]
    return [term for term in (*named, *plain) if term.spellings][:_MAX_TERMS]


def weigh(tx: Tx, terms: Sequence[Term]) -> list[tuple[Term, int]]:
    """Each term weighted by its rarity, with its number of matches, rarest first."""
    total = value(tx, "SELECT count(*) FROM okf_search")
    counts = [n for (n,) in tx.execute(_COUNT, [[term.query for term in terms]], prepare=False)]
    weighed = [
        (term._replace(weight=term.weight * math.log(1 + (total + 1) / (count + 0.5))), count)
        for term, count in zip(terms, counts, strict=True)
    ]
    return sorted(weighed, key=lambda pair: pair[1])


def _score(
    terms: Sequence[Term], positions: Mapping[str, list[int]], size: int, is_first: bool
) -> float:
    damping = 1.2 * (0.5 + 0.5 * size / _USUAL_DISTINCT)
    score = 0.0
    together: dict[int, dict[int, float]] = defaultdict(dict)
    for number, term in enumerate(terms):
        if places := term.locate(positions):
            early = _LEAD / (_LEAD + places[0]) if is_first else 0
            score += term.weight * (2 * len(places) / (len(places) + damping) + early)
            for window in {place // _NEAR for place in places}:
                together[window][number] = together[window + 1][number] = term.weight
    near = (sum(its.values()) - max(its.values()) for its in together.values() if len(its) > 1)
    return score + max(near, default=0)


def rank(
    tx: Tx, weighed: Sequence[tuple[Term, int]], wanted: str, given: Mapping[str, Any]
) -> list[str]:
    """The ids of the parcels that match a term and the condition `wanted`, best first."""
    terms = [term for term, count in weighed if count]
    totals = accumulate(count for _, count in weighed if count)
    rare = terms[: max(1, sum(total <= _MAX_MATCHES for total in totals))]
    about = max((term.weight for term, _ in weighed), default=1)
    depth = max(given["depth"], _SHORT_LIST)

    def choose(queries: list[str], weights: list[float]) -> dict[str, float]:
        its = {**given, "queries": queries, "weights": weights, "about": about, "depth": depth}
        return dict(tx.execute(_CHOOSE.replace("{wanted}", wanted), its, prepare=False).fetchall())

    leads = choose([term.query for term in rare], [term.weight for term in rare])
    if (common := terms[len(rare) :]) and len(leads) < depth:
        more = choose([" | ".join(term.query for term in common)], [0.0])
        leads |= {each: 0 for each in more if each not in leads}
    short, rest = list(leads)[:_SHORT_LIST], list(leads)[_SHORT_LIST:]
    stems = [stem for term in terms for spelling in term.spellings for stem in spelling]
    scores = dict.fromkeys(short, 0.0)
    for parcel_id, start, size, positions in tx.execute(_POSITIONS, [stems, short]):
        scores[parcel_id] = max(scores[parcel_id], _score(terms, positions or {}, size, not start))
    return sorted(short, key=lambda each: -scores[each] - leads[each] / 2) + rest
