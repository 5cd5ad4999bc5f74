"""Finds forgotten people in the text of what arrives later, from the hashes that stand for them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.realestate.filings.forgotten import name_lot
from viska_pipeline.realestate.leads import forgotten
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.forgotten import ForgottenHouses, Mark
from viska_pipeline.realestate.leads.identity import make_parcel_key
from viska_pipeline.realestate.privacy.rules import Terms

_WORD = re.compile(r"[\w'’/#-]+")
_CELL = re.compile(r'"([^"]+)"|([^",;\t|]+)')
_LOT = re.compile(r"(?i)\b(?:lots?|lt|unit)\b")
_MOST_IN_A_STREET, _MOST_IN_A_NAME = 7, 5


@dataclass(frozen=True, kw_only=True)
class Traces(Terms):
    """A record is theirs if it has their surname, and one of their places, phones or emails."""

    houses: ForgottenHouses
    marks: list[Mark]
    counties: list[str]
    """Those of their filings. A lot or a parcel is a place only within its county."""

    @classmethod
    def load(cls, tx: Tx) -> "Traces":
        handles = "select array(select contact from suppressions where source = %s)"
        counties = """select array(
            select distinct county from lis_pendens where reason = %s and county is not null)"""
        return cls(
            value(tx, handles, [forgotten.REASON]),
            houses=ForgottenHouses(tx),
            marks=[mark for _, mark in forgotten.list_marks(tx)],
            counties=value(tx, counties, [forgotten.REASON]),
        )

    @cached_property
    def _handles(self) -> Terms:
        return Terms(self.handles)

    def might_be_in(self, text: str) -> bool:
        """A registry's millions of bare numbers hold no surname."""
        return bool(re.search("[A-Za-z]", text))

    def _only_mentions(self, record: str) -> bool:
        return False

    def is_theirs(self, record: str) -> bool:
        return any(
            forgotten.is_named(mark, None, _list_names(rest))
            for marks, rest in self._list_places(record)
            for mark in marks
        )

    def _list_places(self, record: str) -> Iterator[tuple[list[Mark], list[str]]]:
        """The marks that it touches, each time with the words that could name their owner."""
        words = _WORD.findall(record)
        if self._handles.is_theirs(record):
            yield self.marks, words
        for at, word in enumerate(words[:-1]):
            number = word.lstrip("0").rstrip("ABCDEFGHabcdefgh-")
            if (
                number.isdecimal()
                and not words[at + 1].isdecimal()
                and self.houses.may_have(number)
            ):
                for end in range(at + 2, min(at + _MOST_IN_A_STREET, len(words)) + 1):
                    key = parse_address(" ".join(words[at:end])).key
                    yield self.houses.list_at(key), words[:at] + words[end:]
        for county in self.counties:
            for cell in map("".join, _CELL.findall(record)):
                is_lot = _LOT.search(cell)
                key = name_lot(cell, county) if is_lot else make_parcel_key(county, cell)
                yield self.houses.list_at(key), words


def _list_names(words: list[str]) -> Iterator[str]:
    for size in range(1, _MOST_IN_A_NAME + 1):
        yield from (" ".join(words[at : at + size]) for at in range(len(words) - size + 1))
