"""Whether each source still works."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.realestate.filings.sources import store
from viska_pipeline.realestate.filings.sources.registry import Registry, Source

Problem = Literal["down", "quiet", "unchanged", "capped"]


@dataclass(frozen=True)
class Standing:
    source: Source
    filings: int
    last_new_at: datetime | None
    in_use: bool
    """It has been pulled, or has delivered. One that never has cannot go quiet."""
    problems: dict[Problem, str]


def survey(tx: Tx, registry: Registry, now: datetime) -> list[Standing]:
    standings = []
    for row in store.load_activity(tx, list(registry.sources)):
        source = registry.sources[row["name"]]
        problems: dict[Problem, str] = {}
        if row["outcome"] not in (None, "ok"):
            problems["down"] = f"{row['outcome']}: {row['reason']}"
        since = row["last_new_at"] or row["first_at"]
        if since and now - since > timedelta(days=source.quiet_days):
            problems["quiet"] = f"nothing new for {(now - since).days} days"
        if row["unchanged"]:
            problems["unchanged"] = "its last file was one that it had sent before"
        if row["capped"]:
            problems["capped"] = row["capped"]
        standings.append(
            Standing(source, row["filings"], row["last_new_at"], bool(since), problems)
        )
    return standings


def judge(standings: list[Standing], problem: Problem) -> Verdict:
    named = [f"{s.source.name} ({s.problems[problem]})" for s in standings if problem in s.problems]
    facts = {"sources in use": sum(s.in_use for s in standings), problem: len(named)}
    return Verdict(not named, "; ".join(named), facts)
