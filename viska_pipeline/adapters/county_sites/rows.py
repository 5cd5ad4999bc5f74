"""Index rows, as the report that `/write` takes."""

import hashlib

import orjson

from viska_pipeline.realestate.filings.sources.days import Days
from viska_pipeline.realestate.filings.sources.pulling import Delivery, Search
from viska_pipeline.realestate.filings.sources.store import Version


def deliver(
    search: Search, rows: list[dict[str, str]], days: Days | None, capped: bool = False
) -> Delivery:
    """The days are part of the content, so the same rows for other days are news."""
    dated = {"from": days[0], "to": days[1]} if days else {}
    content = orjson.dumps({"rows": rows, "capped": capped} | dated)
    sha = hashlib.sha256(content).hexdigest()
    return Delivery(content, key=f"{search.source.name}:{sha}", version=Version(sha), days=days)
