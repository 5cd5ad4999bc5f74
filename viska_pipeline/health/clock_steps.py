"""Notices that the clock has gone back, and frees the work that would wait for it to catch up."""

from datetime import datetime, timedelta

from viska_pipeline.core.clock import system_clock
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.outgoing import outbox

# A smaller step only delays work by as much.
TOLERANCE = timedelta(seconds=30)

_AHEAD = """SELECT greatest(
    (SELECT max(beat_at) FROM pulses) - %(now)s,
    (SELECT max(received_at) FROM inbox WHERE status = 'pending') - %(now)s,
    max(attempted_at) - %(now)s, max(queued_at) - %(machine)s, interval '0'
) FROM outbox WHERE status IN ('queued', 'held', 'sending', 'unknown')"""


def find_step(tx: Tx, now: datetime) -> timedelta | None:
    """How far the clock is behind something that has already happened."""
    # The outbox stamps by the machine's clock, even while the demo plays at another time.
    step: timedelta = value(tx, _AHEAD, {"now": now, "machine": system_clock()})
    return step if step > TOLERANCE else None


def pull_back(tx: Tx, now: datetime) -> None:
    """What has happened did so by now. What was planned for a later time keeps it."""
    inbox.pull_back(tx, now)
    outbox.pull_back(tx, now)
    errors.pull_back(tx, now)
    tx.execute("DELETE FROM pulses WHERE beat_at > %s", [now])
    tx.execute("UPDATE section_health SET computed_at = %s WHERE computed_at > %s", [now, now])


def spell(step: timedelta) -> str:
    """Such as `2:00:05`, or `3 days, 0:00:00`."""
    return str(timedelta(seconds=round(abs(step.total_seconds()))))
