"""Whether each source still works, and what it has brought."""

from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from typing import Any, Literal

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.realestate.filings.sources import days, store
from viska_pipeline.realestate.filings.sources.days import Days
from viska_pipeline.realestate.filings.sources.registry import CONNECTOR, TAX, Registry, Source

Problem = Literal["down", "unread", "quiet", "unchanged", "capped"]


@dataclass(frozen=True)
class Standing:
    source: Source
    """Its `feed` is `connector` while that is switched on."""
    filings: int
    last_new_at: datetime | None
    in_use: bool
    """It has been pulled, or has delivered. One that never has cannot go quiet."""
    problems: dict[Problem, str]
    state: str
    """off, unused, waiting, empty, ok, blocked, failed, unreachable or another of `Problem`."""
    last_pull_at: datetime | None
    last_delivery_at: datetime | None
    covered: Days | None
    gaps: list[Days]
    """The days of the last 90 that were not delivered."""

    @property
    def is_on(self) -> bool:
        return self.source.feed == CONNECTOR

    @property
    def reason(self) -> str:
        return "; ".join(self.problems.values())


def survey(tx: Tx, registry: Registry, now: datetime) -> list[Standing]:
    standings = []
    today = day_of(now)
    delivered = store.load_days(tx, today - days.LONGEST_CATCH_UP)
    for row in store.load_activity(tx, list(registry.sources)):
        source = registry.sources[row["name"]]
        # What a connector met before it was switched off is no longer a problem.
        is_fetched = source.feed != "files" or row["is_on"] or not source.connector
        if source.connector and row["is_on"]:
            source = replace(source, feed=CONNECTOR)
        problems: dict[Problem, str] = {}
        if is_fetched and row["outcome"] not in (None, "ok"):
            problems["down"] = f"{row['outcome']}: {row['reason']}"
        if is_fetched and row["unread"]:
            problems["unread"] = f"what it last sent could not all be read: {row['unread']}"
        last_new = row["last_fetched_at"] if source.is_roll else row["last_new_at"]
        since = last_new or row["first_at"]
        fetched_at = row["last_fetched_at"]
        is_fed_by_hand = row["last_at"] and not (fetched_at and fetched_at >= row["last_at"])
        is_off = not (is_fetched or is_fed_by_hand)
        if since and not is_off and now - since > timedelta(days=source.quiet_days):
            problems["quiet"] = f"nothing new for {(now - since).days} days"
        if row["unchanged"]:
            problems["unchanged"] = "its last file was one that it had sent before"
        if row["capped"]:
            problems["capped"] = row["capped"]
        covered, gaps = _find_cover(source, row, delivered.get(source.name, []), today)
        last_delivery = max(filter(None, (row["last_at"], fetched_at)), default=None)
        state = "off" if is_off else _name_state(source, row, problems, gaps)
        told = (bool(since), problems, state, row["pulled_at"], last_delivery, covered, gaps)
        standings.append(Standing(source, row["filings"], last_new, *told))
    return standings


def _name_state(
    source: Source, row: dict[str, Any], problems: dict[Problem, str], gaps: list[Days]
) -> str:
    if problems:
        return str(row["outcome"]) if "down" in problems else next(iter(problems))
    if not row["first_at"]:
        return "unused"
    if row["is_unread_yet"] or (source.searches and gaps and gaps[-1][1] == row["last_asked"]):
        return "waiting"
    return "ok" if row["rows_in"] or (source.is_roll and row["last_fetched_at"]) else "empty"


def _find_cover(
    source: Source, row: dict[str, Any], delivered: list[Days], today: date
) -> tuple[Days | None, list[Days]]:
    if source.feed == CONNECTOR and not source.searches:
        # A page of files shows all that is current, so one look covers the days since the last.
        if not row["first_ok_at"]:
            return None, []
        seen = (day_of(row["first_ok_at"]), day_of(row["last_ok_at"]))
        return seen, days.find_gaps((seen[0], day_of(row["pulled_at"])), [seen])
    covered = (row["first_day"], row["last_day"]) if row["first_day"] else None
    wanted = covered
    if source.searches and row["first_asked"]:
        wanted = (row["first_asked"], row["last_asked"])
    # A tax roll is a list of what is owed today, and has no days to miss.
    if not wanted or source.doc_type == TAX:
        return covered, []
    gaps = days.find_gaps((max(wanted[0], today - days.LONGEST_CATCH_UP), wanted[1]), delivered)
    return covered, gaps if source.searches else list(filter(days.has_weekday, gaps))


def judge(standings: list[Standing], problem: Problem) -> Verdict:
    named = [f"{s.source.name} ({s.problems[problem]})" for s in standings if problem in s.problems]
    facts = {"sources in use": sum(s.in_use for s in standings), problem: len(named)}
    return Verdict(not named, "; ".join(named), facts)
