"""The one rule for whether new deeds, an appraisal roll or a tax roll may remove stored rows."""

from datetime import datetime
from typing import Literal, NamedTuple

HOLD_BELOW = 0.7
_STRAY_SHARE = 0.1


class Offered(NamedTuple):
    """What one pull has for one ZIP or county."""

    rows: int
    whole: bool
    began_at: datetime
    doubt: str | None = None
    """Why it may be a part, although it says that it is whole."""


class Stored(NamedTuple):
    """That ZIP or county at the moment of deciding, read under the writer's lock."""

    rows: int
    began_at: datetime | None
    """Of the newest pull that an older one must not overwrite."""


class Ruling(NamedTuple):
    """Only `replace` removes a row that the pull lacks, and `outdated` overwrites none."""

    action: Literal["add", "replace", "hold", "outdated"]
    reason: str | None = None


def find_doubt(left_out: int, rows: int = 0, largest: int = 0) -> str | None:
    """`largest` is the most rows that the same file has for any one ZIP or county."""
    if rows < _STRAY_SHARE * largest:
        return "they may be strays in a file about other places"
    return f"{left_out:,} of its rows could not be read" if left_out else None


def judge(offered: Offered, stored: Stored, hold_below: float = HOLD_BELOW) -> Ruling:
    if stored.began_at and stored.began_at > offered.began_at:
        return Ruling("outdated", "a pull that began later is already in use")
    if not offered.whole:
        return Ruling("add")
    if offered.doubt and offered.rows < hold_below * stored.rows:
        sizes = f"it has {offered.rows:,} rows against {stored.rows:,} stored"
        return Ruling("hold", f"{sizes}, and {offered.doubt}")
    return Ruling("replace")
