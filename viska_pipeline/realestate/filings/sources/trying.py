"""A trial of a connector, which fetches a little and stores nothing."""

from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Arrival
from viska_pipeline.realestate.filings import fields
from viska_pipeline.realestate.filings.reading.arrivals import ArrivalReader, Reading
from viska_pipeline.realestate.filings.records import LABELS
from viska_pipeline.realestate.filings.sources.pulling import KIND, Feed, Search, explain
from viska_pipeline.realestate.filings.sources.registry import Source
from viska_pipeline.realestate.filings.sources.store import Pull

_SHOWN_ROWS = 5
_SHOWN_FIELDS = ("owner_name", "stated_address", "amount_cents", "county")


class Trial(NamedTuple):
    outcome: str
    """ok, blocked or failed."""
    steps: list[str]
    """What went well, in order."""
    rows: list[dict[str, Any]]
    """The first that it would read."""
    reason: str | None
    """Which step failed, and why."""


def try_out(source: Source, feed: Feed, reader: ArrivalReader, now: datetime) -> Trial:
    steps: list[str] = []
    rows, result, today = [], Pull("ok"), day_of(now)
    search = Search(source, today - timedelta(days=7), today, is_trial=True, note=steps.append)
    try:
        for delivery in islice((each for each in feed.fetch(search) if each.content), 1):
            if isinstance(delivery.content, Path):
                meta, path = {"source": source.name}, delivery.content
                file = Arrival(
                    0, KIND, KIND, "", str(delivery.name), meta, now, 1, None, None, path
                )
                rows = _read_file(reader.read(file, now), steps)
            elif delivery.content:
                rows = orjson.loads(delivery.content)["rows"][:_SHOWN_ROWS]
    except Exception as fault:
        result = explain(source, fault)
    return Trial(result.outcome, steps, rows, result.reason)


def _read_file(reading: Reading, steps: list[str]) -> list[dict[str, Any]]:
    filings = [item.filing for item in reading.received]
    good = [filing for filing in filings if filing.status != "error"]
    if filings and not good:
        raise Refused(f"none of its rows can be read; the first: {filings[0].reason}")
    counts = {"Rows read": len(good), "unreadable": len(filings) - len(good), **reading.left_out}
    steps.append("; ".join(f"{what}: {count:,}" for what, count in counts.items()) + ".")
    return [
        {LABELS[name]: fields.write(filing, name) for name in _SHOWN_FIELDS}
        for filing in good[:_SHOWN_ROWS]
    ]
