"""A trial of a connector, which fetches a little and stores nothing."""

from datetime import date, timedelta
from itertools import islice
from typing import Any, NamedTuple

import orjson

from viska_pipeline.realestate.filings.sources.pulling import Feed, Pull, Search, explain
from viska_pipeline.realestate.filings.sources.registry import Source

_SHOWN_ROWS = 5


class Trial(NamedTuple):
    outcome: str
    """ok, blocked or failed."""
    steps: list[str]
    """What went well, in order."""
    rows: list[dict[str, Any]]
    """The first that it would read, for a source that gives rows."""
    reason: str | None
    """Which step failed, and why."""


def try_out(source: Source, feed: Feed, today: date) -> Trial:
    steps: list[str] = []
    rows, result = [], Pull("ok")
    search = Search(source, today - timedelta(days=7), today, is_trial=True, note=steps.append)
    try:
        for delivery in islice(feed.fetch(search), 1):
            if isinstance(delivery.content, bytes):
                rows = orjson.loads(delivery.content)["rows"][:_SHOWN_ROWS]
    except Exception as fault:
        result = explain(source, fault)
    return Trial(result.outcome, steps, rows, result.reason)
