"""Counter events: Viska's own, and those that outside emitters post to `/intake-event`."""

import os
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Annotated, Any
from uuid import NAMESPACE_URL, uuid5

import orjson
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.storage.spool import Record

MISSING = "(missing)"
MAX_EVENT_BYTES = 64 * 1024
"""Counters: one event. A longer one is stored, cut, as malformed."""

INSERT = """
INSERT INTO observability.intake_events
    (event_key, workflow, sensor, category, delta, occurred_at, reason, payload)
SELECT * FROM json_to_recordset(%s::json) AS event (
    key uuid, workflow text, sensor text, category text, delta numeric,
    occurred_at timestamptz, reason text, payload text
)
ON CONFLICT (event_key) DO NOTHING
RETURNING replace(event_key::text, '-', ''), id
"""

_Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
_BlankIsNone = BeforeValidator(lambda given: None if given == "" else given)


class IntakeEvent(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    workflow: _Name
    sensor: _Name
    category: Annotated[_Name | None, _BlankIsNone] = None
    delta: Annotated[Annotated[float, Field(gt=-1e15, lt=1e15)] | None, _BlankIsNone] = None
    occurred_at: Annotated[datetime | None, _BlankIsNone] = Field(
        None, description="ISO 8601 or Unix time; UTC unless it names an offset; now if absent."
    )


def read_event(body: bytes, now: datetime) -> Record:
    """The row for any body at all. A malformed one is stored too, as evidence of its emitter."""
    if len(body) > MAX_EVENT_BYTES:
        return _malformed(body, f"larger than {MAX_EVENT_BYTES // 1024} KB", now)
    try:
        event = IntakeEvent.model_validate_json(body)
    except ValidationError as fault:
        problems = {
            str(error["loc"][0]) if error["loc"] else "body": error for error in fault.errors()
        }
        reason = "; ".join(f"{name}: {error['msg']}" for name, error in problems.items())
        record = _malformed(body, reason, now)
        # The name that is there tells the operator which emitter is broken.
        if "body" not in problems and ("workflow" in problems) != ("sensor" in problems):
            name = "sensor" if "workflow" in problems else "workflow"
            record[name] = _given(body, name)
        return record
    moment = event.occurred_at or now
    return {
        "key": _new_key(),
        "workflow": event.workflow,
        "sensor": event.sensor,
        "category": event.category,
        "delta": event.delta,
        # Postgres takes offsets up to 16 hours, and Python up to 24.
        "occurred_at": moment.replace(tzinfo=UTC) if not moment.utcoffset() else _utc(moment, now),
    }


def _utc(moment: datetime, otherwise: datetime) -> datetime:
    return moment.astimezone(UTC) if 1 < moment.year < 9999 else otherwise


def _given(body: bytes, name: str) -> str:
    try:
        return str(orjson.loads(body)[name]).strip()
    except orjson.JSONDecodeError:
        return MISSING


def _malformed(body: bytes, reason: str, now: datetime) -> Record:
    return {
        "key": _new_key(),
        "workflow": MISSING,
        "sensor": MISSING,
        "occurred_at": now,
        "reason": reason,
        "payload": plain(body[:MAX_EVENT_BYTES].decode(errors="replace")),
    }


def _new_key() -> str:
    """Time first, so that new keys land at the end of their index."""
    return f"{time.time_ns():016x}{os.urandom(8).hex()}"


def parameters(records: Sequence[Record]) -> list[Any]:
    return [orjson.dumps(records, default=str).decode()]


def insert(tx: Tx, records: Sequence[Record]) -> None:
    tx.execute(INSERT, parameters(records))


def count(
    tx: Tx,
    workflow: str,
    counters: Mapping[str, int | float | Decimal],
    now: datetime,
    once: str = "",
) -> None:
    """Emit counters with the work that they count. Each name is the sensor and the category.

    With `once`, a name counts only the first time for that text.
    """
    shared = {"workflow": workflow, "occurred_at": now}

    def key(name: str) -> str:
        return uuid5(NAMESPACE_URL, f"{workflow} {name} {once}").hex if once else _new_key()

    insert(
        tx,
        [
            {"key": key(name), "sensor": name, "category": name, "delta": delta, **shared}
            for name, delta in counters.items()
            # Nothing counted is no event, but nothing spent is a reading.
            if delta or name.startswith("spend_")
        ],
    )
