"""A statement as the reader hands it over, and the rules that date and rank its rows."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

from viska_pipeline.fund.book.sections import CASH, NAV, Section


@dataclass
class Contents:
    """What one statement holds in one section. A section that is present but empty has one too."""

    rows_in: int = 0
    ranks: set[int] = field(default_factory=set)
    columns: set[str] = field(default_factory=set)
    last_date: date | None = None


@dataclass
class Statement:
    ordinal: int
    account_id: str
    query_name: str
    from_date: date
    to_date: date
    generated_at: datetime | None
    is_activity: bool
    base_currency: str | None = None
    base_cash: Decimal | None = None
    contents: dict[Section, Contents] = field(default_factory=dict)

    @property
    def book_date(self) -> date | None:
        """The period's last day, as far as the latest NAV row confirms it."""
        nav_date = self.contents[NAV].last_date if NAV in self.contents else None
        return min(self.to_date, nav_date or self.to_date) if self.is_activity else None

    def find_span(self, section: Section) -> tuple[date, date] | tuple[None, None]:
        """The days on which the section's having no row means that there is none."""
        if section.shape == "series":
            return None, None
        if section.shape == "flow":
            return self.from_date, self.to_date
        day = self.contents[section].last_date or self.book_date or self.to_date
        return day, day


@dataclass(frozen=True)
class Batch:
    """Typed rows of one section, held by column. A column that the query left out is absent."""

    section: Section
    size: int
    columns: dict[str, Sequence[Any]]


@lru_cache(maxsize=1024)
def find_level(
    section: Section, element: str, stated: str | None, account_id: str | None
) -> tuple[str, int]:
    """Name a row's level of detail, and rank it: 0 is the finest."""
    level = (stated or "").strip().upper()
    if level == "BASECURRENCY":
        level = "BASE_SUMMARY"
    if account_id == "-" and "SUMMARY" in section.coarser:
        level = "SUMMARY"
    level = level or section.elements[element]
    # An Order stays a summary whatever level it names.
    return level, max(section.coarser.get(name, 0) for name in (level, section.elements[element]))


def place_rows(
    owners: Sequence[tuple[Statement, int]],
    section: Section,
    columns: dict[str, Sequence[Any]],
    levels: list[tuple[str, int]],
    stated_dates: Sequence[date | None],
) -> Batch:
    """Give each row its account, level and days, and note the rows in their statements.

    `owners` gives each statement with the number of rows, in turn, that are its own.
    """
    statements = [statement for statement, size in owners for _ in range(size)]
    filled = frozenset(columns)
    if section is CASH:
        _note_base_cash(statements, columns, levels)
    columns["level_of_detail"], ranks = zip(*levels, strict=True)
    columns["detail_rank"] = ranks
    columns["ordinal"] = [statement.ordinal for statement in statements]
    columns["account_id"] = [statement.account_id for statement in statements]
    days = columns["period_date"] = _date_rows(statements, section, columns, stated_dates)
    start = 0
    for statement, size in owners:
        contents, own = statement.contents[section], slice(start, start + size)
        contents.columns.update(filled)
        contents.rows_in += size
        contents.ranks.update(ranks[own])
        contents.last_date = max(max(days[own]), contents.last_date or date.min)
        start += size
    return Batch(section, len(levels), columns)


def _date_rows(
    statements: Sequence[Statement],
    section: Section,
    columns: dict[str, Sequence[Any]],
    stated_dates: Sequence[date | None],
) -> list[date]:
    """Fill in each row's report date, and give the day under which it is filed."""
    events = columns.get("event_date") or [None] * len(statements)
    days = [
        stated or event or statement.to_date
        for statement, stated, event in zip(statements, stated_dates, events, strict=True)
    ]
    if section.shape == "series":
        columns["report_date"] = days
        return days
    # A row dated outside the period is filed under the nearest day in it, so that restating
    # the period replaces the row, and the row replaces nothing outside.
    days = [
        one.from_date if day < one.from_date else one.to_date if day > one.to_date else day
        for one, day in zip(statements, days, strict=True)
    ]
    columns["report_date"] = [stated or day for stated, day in zip(stated_dates, days, strict=True)]
    if section.shape == "flow":
        columns["is_dated"] = [
            stated == day or one.from_date == one.to_date
            for one, stated, day in zip(statements, stated_dates, days, strict=True)
        ]
    return days


def _note_base_cash(
    statements: Sequence[Statement],
    columns: dict[str, Sequence[Any]],
    levels: list[tuple[str, int]],
) -> None:
    """Keep the cash report's total, which older statements mark only by its currency."""
    total = ("BASE_SUMMARY", CASH.coarser["BASE_SUMMARY"])
    for index, currency in enumerate(columns.get("currency", ())):
        if currency == "BASE_SUMMARY":
            levels[index] = total
    amounts = columns.get("ending_cash", ())
    for statement, level, amount in zip(statements, levels, amounts, strict=False):
        if level == total and amount is not None:
            statement.base_cash = (statement.base_cash or 0) + amount
