"""A registry's change list: the numbers added and deleted since the last download."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import BadCell, find_day_first, read_date

Change = Literal["added", "deleted"]

_MARKS: dict[str, Change] = {
    **dict.fromkeys(("a", "add", "added", "addition"), "added"),
    **dict.fromkeys(("d", "del", "delete", "deleted", "deletion", "remove", "removed"), "deleted"),
}
_NAMED = re.compile(r"\b(change(s|list)?|delta|deletes|deletions?)\b")
_DATE = re.compile(r"\b20\d\d[-./]\d\d?[-./]|\d[-./]\d\d?[-./]20\d\d")
# An area code changes daily, so a list whose first change is later has a missing one before it.
_LONGEST_LULL = timedelta(days=3)


def read_change(cell: str) -> Change | None:
    return _MARKS.get(cell.lower())


def find_column(sample: Sequence[list[str]], name: str, words: str, *, is_own: bool) -> int | None:
    """The column of a change list's marks. `words` are those of the file's name and title."""
    named = bool(_NAMED.search(words)) and not is_own
    is_dated = any(map(_DATE.search, sample[0] if sample else ()))
    for at in range(max(map(len, sample), default=0)):
        marks = [row[at].lower() for row in sample if at < len(row) and read_change(row[at])]
        if len(marks) < (0.5 if named else 0.9) * len(sample):
            continue
        kinds = set(map(read_change, marks))
        # `Remove` asks to be taken off our list, and a scrub's `D` may mean do not call.
        if named or (is_dated and not is_own and ("a" in marks or len(kinds) == 2)):
            return at
        if len(kinds) == 2 or (not is_own and {"a", "d"}.intersection(marks)):
            raise Refused(
                f"{name} may be a registry's change list, whose deletions bar nobody; name it "
                "`national changes`, or take out its column of marks to bar every number in it"
            )
    if named:
        raise Refused(f"{name} is named as a change list, but no column says A (added) or D")
    return None


def read_days(texts: Collection[str], today: date) -> dict[str, date] | None:
    """`date.max` for a date that cannot be trusted. None if the day or the month may come first.

    A day over 12 decides for the whole file, and so does a reading that would lie in the future.
    """

    def read(text: str, day_first: bool) -> date:
        with suppress(BadCell):
            if (day := read_date(text, day_first)) and day <= today:
                return day
        return date.max

    readings = [{text: read(text, first) for text in texts} for first in (False, True)]
    if (day_first := find_day_first(texts)) is not None:
        return readings[day_first]
    doubts = [list(each.values()).count(date.max) for each in readings]
    if doubts[0] == doubts[1] and readings[0] != readings[1]:
        return None
    return readings[doubts[1] < doubts[0]]


def find_continued(tx: Tx, registry: str, first_days: dict[str, date]) -> set[str]:
    """The area codes whose whole list is loaded, up to about their first change."""
    query = "select covers, scrub_date from dnc_scrubs where registry = %s and covers = any(%s)"
    loaded = tx.execute(query, [registry, list(first_days)])
    return {area for area, day in loaded if first_days[area] <= day + _LONGEST_LULL}
