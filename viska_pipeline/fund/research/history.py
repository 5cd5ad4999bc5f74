"""Where a parcel came from, and what has happened to it, for `viska why`."""

from collections.abc import Iterator
from typing import Any

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.fund.research import corrections

_MAX_STORIES = 20

_PARCELS = """
SELECT *, (SELECT count(*) FROM okf_figures f WHERE f.parcel_id = p.parcel_id) AS figures,
       array(SELECT parcel_id FROM okf_parcels o WHERE o.superseded_by = p.parcel_id) AS replaces
FROM okf_parcels p
WHERE parcel_id IN (lower(%(q)s), 'sha1:' || lower(%(q)s))
   OR lower(%(q)s) IN (lower(title), lower(resource), lower(regexp_replace(origin, '.*/', '')))
   OR origin = %(q)s
ORDER BY stored_at LIMIT %(limit)s
"""

_INBOX = "SELECT id, kind, name, status, reason, received_at FROM inbox"
_ARRIVALS = f"""{_INBOX} WHERE kind IN ('pdf', 'email') AND (
    answer->>'parcel_id' = %(parcel_id)s OR status = 'parked' AND strpos(reason, %(parcel_id)s) > 0
) UNION ALL {_INBOX} WHERE kind = 'research_file' AND answer->>'blob' = %(source_sha256)s
ORDER BY id
"""
_UNMINTED = f"""{_INBOX} WHERE kind IN ('pdf', 'email', 'research_file') AND status <> 'done'
  AND lower(%(q)s) IN (lower(name), lower(regexp_replace(name, '.*/', '')))
ORDER BY id LIMIT %(limit)s
"""


def tell(tx: Tx, query: str) -> Iterator[tuple[str, list[str]]]:
    """By id, title, address or file name. A file that made no parcel has a story too."""
    given = {"q": plain(query), "limit": _MAX_STORIES}
    for parcel in rows(tx, _PARCELS, given):
        yield f"Parcel {parcel['parcel_id']}: {parcel['title']}", list(_tell_parcel(tx, parcel))
    for arrival in rows(tx, _UNMINTED, given):
        yield f"File {arrival['name']}", [_tell_arrival(arrival)]


def _tell_arrival(arrival: dict[str, Any]) -> str:
    verb = "listed as" if arrival["kind"] == "research_file" else "arrived as"
    end = "" if arrival["status"] == "done" else f": {arrival['status']}, {arrival['reason']}"
    when = f"{arrival['received_at']:%Y-%m-%d %H:%M} UTC"
    return f"{when} {verb} {arrival['name']} (arrival {arrival['id']}){end}"


def _tell_parcel(tx: Tx, parcel: dict[str, Any]) -> Iterator[str]:
    yield "From {source} ({source_kind}, {source_tier}) on {report_date}: {origin}".format(**parcel)
    yield from map(_tell_arrival, rows(tx, _ARRIVALS, parcel))
    yield "Stored in the batch of {batch_date} by {extraction_contract}".format(**parcel)
    yield from corrections.tell(tx, parcel["parcel_id"])
    if parcel["figures"]:
        yield f"Figures stored with it: {parcel['figures']}"
    if parcel["truncated"]:
        yield "Only the preview of a paywalled post"
    for earlier in parcel["replaces"]:
        yield f"Supersedes {earlier}"
    query = "SELECT status, reason, result FROM outbox WHERE key = %s"
    for export in rows(tx, query, [f"export:{parcel['parcel_id']}"]):
        result = export["result"]
        why_not = result.get("reason") or export["reason"] or export["status"]
        is_written = result.get("written")
        yield f"Exported to {result['path']}" if is_written else f"Not exported: {why_not}"
    if parcel["superseded_by"]:
        yield f"Deprecated on {parcel['superseded_date']}: superseded by {parcel['superseded_by']}"
