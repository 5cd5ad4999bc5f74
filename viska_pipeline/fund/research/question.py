"""Finds the publisher or the corrected subject that a search names, and the words that remain."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from viska_pipeline.fund.research import houses
from viska_pipeline.fund.research.parcel import slugify

_QUESTION = re.compile(r"^\s*(?:what|how|why|who|when|which|did|does|has)\b|\?\s*$", re.I)
_SAYING = re.compile(r"\b(?:say(?:s|ing)?|said|thinks?|thought|writes?|wrote|written)\b", re.I)
_OPERATOR = re.compile(r'"|(?<!\S)(?:-\S|or\s)', re.I)
_LONGEST_NAME = 5


class Named(NamedTuple):
    sources: list[str]
    subjects: list[str]
    rest: str


def drop_saying(words: str) -> str:
    """A note does not hold the "say" of "What did Fenwick say?"."""
    return _SAYING.sub("", words) if _QUESTION.search(words) and '"' not in words else words


def index_sources(sources: Iterable[str]) -> dict[str, list[str]]:
    """Each source under its slug and its house's: `fenwick` finds `fenwick-securities`."""
    index = defaultdict(list)
    for source in sorted(set(sources) - {houses.UNKNOWN}):
        for key in {source, slugify(houses.trim(source.replace("-", " ")))} - {""}:
            index[key].append(source)
    return index


def find_named(words: str, sources: dict[str, list[str]], subjects: set[str]) -> Named | None:
    """None when nothing is named, or when the words are a formula to be taken as typed."""
    if _OPERATOR.search(words):
        return None
    left = [re.sub(r"['’]s$", "", word.strip("?,!")) for word in words.split()]
    named = Named([], [], "")
    rest: list[str] = []
    while left:
        for length in range(min(_LONGEST_NAME, len(left)), 0, -1):
            if found := sources.get(houses.name_source(" ".join(left[:length]), {})):
                named.sources.extend(found)
                break
        else:
            (named.subjects if left[0].upper() in subjects else rest).append(left[0].upper())
        del left[:length]
    return named._replace(rest=" ".join(rest)) if named.sources or named.subjects else None
