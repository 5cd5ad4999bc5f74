"""A table's columns as evidence of their meaning: their header's words, values and neighbours."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import islice

from viska_pipeline.core.parsing.cells import BadCell, header_key, read_flag, read_text
from viska_pipeline.core.parsing.tables import Table, is_street_line
from viska_pipeline.realestate.leads.contact_columns import recognise
from viska_pipeline.realestate.leads.header_words import (
    ADDRESS,
    ELSEWHERE,
    MAILING,
    NOT_A_NAME,
    PERSON,
    RELATIVE,
    STRANGER,
    split_header,
)
from viska_pipeline.realestate.leads.owners import has_given_name, parse_owner

_VALUES_JUDGED = 50
_FEWEST_TO_COMPARE = 4
_PEOPLE = ("person", "estate")

NAME = re.compile(r"[^\W\d_][^\d@]+")
PO_BOX = re.compile(r"(?:P\.? ?O\.? ?|Post Office )?Box \d", re.I)
WHOLE_NAME = re.compile(r"[A-Z][\w'-]+,?(?: (?:[A-Z&][\w'.-]*|and)){1,5}")
_NUMBERED = re.compile(r"\d+\w? (?:[A-Za-z]\w*\.? \w|[A-Za-z]{3})")


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.M)


@dataclass(eq=False)
class Column:
    table: Table
    at: int
    meaning: str | None
    is_open: bool
    """Nothing is yet decided of it."""
    may_move: bool
    """Only its header gave it its meaning, so its neighbours and values may overrule that."""
    rank: int = 0
    """Of the known headers with one meaning, the lowest is read first."""

    @cached_property
    def words(self) -> str:
        """Of the header, in lower case. Empty when it has no name."""
        return split_header(self.table.headers[self.at])

    @property
    def stem(self) -> str:
        """What `Line 1` and `Line 2` have in common."""
        return re.sub(r" ?(?:line )?\d+| line$", "", self.words)

    @cached_property
    def values(self) -> list[str]:
        cells = filter(None, (row.cells[self.at] for row in self.table.sample if not row.fault))
        return list(filter(None, map(read_text, islice(cells, _VALUES_JUDGED))))

    def says(self, pattern: str) -> bool:
        return bool(_compile(pattern).search(self.words))

    def holds(self, test: Callable[[str], object], share: float = 0.6) -> bool:
        needed, passed = max(1, share * len(self.values)), 0
        for judged, value in enumerate(self.values, 1):
            with suppress(BadCell):
                passed += bool(test(value))
            if passed >= needed or passed + len(self.values) - judged < needed:
                break
        return passed >= needed

    def pair_with(self, other: "Column") -> list[tuple[str, str]]:
        """The two columns' cells, in lower case, from the first rows that fill both."""
        rows = (row.cells for row in self.table.sample[:_VALUES_JUDGED] if not row.fault)
        pairs = ((cells[self.at].lower(), cells[other.at].lower()) for cells in rows)
        return list(filter(all, pairs))

    def overlaps(self, house: "Column") -> bool:
        """Some owners, but not all, get their mail at the house, whose number may stand apart."""
        same = [street.partition(",")[0] in mine for mine, street in self.pair_with(house)]
        return any(same) and not all(same)

    def yields_to(self, better: "Column", share: float = 0.3) -> bool:
        """It is no stand-in for the other's blanks, since it says something else beside it."""
        pairs = self.pair_with(better)
        differing = sum(mine[:5] != theirs[:5] for mine, theirs in pairs)
        is_beside = 2 * len(pairs) > len(self.values)
        return self.may_move and is_beside and differing > share * len(pairs)

    def spells(self, other: "Column") -> bool:
        """Whether the two name the same people, whole or in part and in any order."""
        pairs = ([set(re.findall(r"\w\w+", cell)) for cell in two] for two in self.pair_with(other))
        same = [len(one & two) >= min(len(one), len(two), 2) for one, two in pairs]
        return 3 * sum(same) >= len(same)

    @property
    def part(self) -> str | None:
        """`phone`, `email`, or the detail of a phone that it is read as."""
        contact = recognise(header_key(self.meaning)) if self.meaning else None
        return contact.part if contact else None

    @property
    def is_anothers(self) -> bool:
        return self.says(rf"{STRANGER}|{RELATIVE}|{ELSEWHERE}")

    @property
    def varies(self) -> bool:
        """Each lead has its own owner and phone, where staff and firms come again and again."""
        return len(set(self.values)) >= max(_FEWEST_TO_COMPARE, 0.75 * len(self.values))

    @property
    def repeats(self) -> bool:
        return len(self.values) >= max(_FEWEST_TO_COMPARE, 2 * len(set(self.values)))

    @cached_property
    def holds_flags(self) -> bool:
        return self.holds(lambda value: read_flag(value) is not None)

    @cached_property
    def holds_names(self) -> bool:
        """Of people, or of anything else."""
        is_worded = self.holds(lambda value: NAME.fullmatch(value) and value.count(" ") < 10)
        return is_worded and not self.holds_flags

    @cached_property
    def holds_people(self) -> bool:
        """Few given names are known, so names may also be told by their header and their shape."""
        if not self.holds_names:
            return False
        is_named = self.is_anothers or (self.says(PERSON) and self.varies)
        is_named = is_named and not self.says(NOT_A_NAME) and self.holds(WHOLE_NAME.fullmatch)
        return self.holds(has_given_name, 0.2) or (is_named and not self.holds_companies)

    @cached_property
    def holds_companies(self) -> bool:
        return self.holds(lambda v: v.count(" ") < 8 and parse_owner(v).kind not in _PEOPLE)

    @cached_property
    def holds_streets(self) -> bool:
        if self.says("legal|desc|size|type") or not self.says(rf"{ADDRESS}|{MAILING}"):
            return self.holds(lambda value: is_street_line(value) or PO_BOX.match(value), 0.5)
        # A mailing address is often typed as `same`.
        share = 0.2 if self.holds(re.compile("same", re.I).match, 0) else 0.5
        return self.holds(lambda value: _NUMBERED.match(value) or PO_BOX.match(value), share)


@dataclass
class Columns:
    """`read` gives columns a meaning, and `unread` says what others look like."""

    each: Sequence[Column]
    read: dict[int, str] = field(default_factory=dict)
    unread: dict[int, str] = field(default_factory=dict)

    def __iter__(self) -> Iterator[Column]:
        return iter(self.each)

    def undecided(self) -> Iterator[Column]:
        return (column for column in self.each if column.is_open)

    def after(self, column: Column, most: int) -> Sequence[Column]:
        return self.each[column.at + 1 : column.at + 1 + most]

    def beside(self, column: Column) -> list[Column]:
        return [*self.after(column, 1), *self.each[max(column.at - 1, 0) : column.at]]

    def find(self, *meanings: str) -> Column | None:
        return next((column for column in self.each if column.meaning in meanings), None)

    def lacks(self, *meanings: str) -> bool:
        return self.find(*meanings) is None

    def any_says(self, pattern: str) -> bool:
        return any(column.says(pattern) for column in self.each)

    def mention(self, pattern: str) -> bool:
        """Whether a header or an early cell tells that this is a list of a kind."""
        return bool(_compile(pattern).search(self._text))

    @cached_property
    def _text(self) -> str:
        kinds = (c for c in self.each if c.says("type|court|desc|nature|doc|action"))
        cells = (value.lower().replace("'", "") for column in kinds for value in column.values[:5])
        return "\n".join([*(column.words for column in self.each), *cells])

    def give(self, column: Column, meaning: str) -> None:
        if meaning != column.meaning:
            self.read[column.at] = column.meaning = meaning
        column.is_open = False

    def reopen(self, column: Column) -> None:
        """Take back the meaning that its header gave it."""
        if column.meaning:
            self.read[column.at] = "extra"
        column.meaning, column.is_open = None, True

    def ask(self, column: Column, looks_like: str) -> None:
        self.reopen(column)
        if column.values:
            self.unread[column.at] = looks_like
        column.is_open = False
