"""The worker: delivers the outbox, retries live arrivals and replays the spools."""

import threading
from datetime import timedelta
from functools import partial

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Chore
from viska_pipeline.core.database.db import is_outage
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.redact import log_fault
from viska_pipeline.core.outgoing import outbox

_POLL = timedelta(seconds=2)
# One query for every channel and live kind. A poll of its own for each would cost forty times more.
_DUE = """
SELECT name FROM unnest(%(names)s::text[]) AS name
WHERE EXISTS (
    SELECT FROM outbox WHERE channel = name.name AND next_at <= %(now)s
    AND status IN ('queued', 'held', 'sending', 'unknown')
) OR EXISTS (SELECT FROM inbox WHERE kind = name.name AND status = 'pending' AND due_at <= %(now)s)
"""


def work(app: App, stop: threading.Event) -> None:
    """Run until `stop`. Each chore has a thread, so a vendor that hangs holds up only its own."""
    deliveries = [
        Chore(channel.name, timedelta(minutes=1), partial(app.courier.deliver, channel))
        for channel in app.channels.values()
    ]
    chores = [*deliveries, *(chore for feature in app.features for chore in feature.chores(app))]
    bells = [threading.Event() for _ in chores]
    named = [(chore.name, bell) for chore, bell in zip(chores, bells, strict=True)]
    listener = Chore("listen", _POLL, partial(_listen, app, stop, named))
    threads = [
        threading.Thread(target=_repeat, args=(app, chore, bell, stop), daemon=True)
        for chore, bell in [*zip(chores, bells, strict=True), (listener, stop)]
    ]
    for thread in threads:
        thread.start()
    stop.wait()
    for bell in bells:
        bell.set()
    # The listener, which is last, has nothing to finish.
    for thread in threads[:-1]:
        thread.join(timeout=15)


def _repeat(app: App, chore: Chore, bell: threading.Event, stop: threading.Event) -> None:
    failing = None
    while not stop.is_set():
        try:
            chore.do()
            failing = None
        except Exception as fault:
            # One report for each spell of a fault, however often it is retried.
            if type(fault) is not failing:
                _report(app, chore, fault)
            failing = type(fault)
        if bell.wait(chore.every.total_seconds()) and not stop.is_set():
            bell.clear()


def _report(app: App, chore: Chore, fault: Exception) -> None:
    if is_outage(fault):
        # Every chore meets the same outage, which is one incident.
        log_fault(f"worker/{chore.name}", fault)
        app.errors.report(Incident("platform", "worker", "postgres", "Postgres was unreachable"))
    else:
        app.errors.caught("platform", "worker", chore.name, fault)


def _listen(app: App, stop: threading.Event, bells: list[tuple[str, threading.Event]]) -> None:
    """Wakes the chores of the channels and kinds that have something due."""
    names = [name for name, _ in bells]
    with app.db.connect() as connection:
        connection.execute(f"LISTEN {outbox.WAKE}")
        while not stop.is_set():
            found = connection.execute(_DUE, {"names": names, "now": app.now()})
            due = {name for (name,) in found}
            for name, bell in bells:
                if name in due:
                    bell.set()
            list(connection.notifies(timeout=_POLL.total_seconds(), stop_after=1))
