"""The platform's own upkeep and gates: the spools, the inbox and the outbox."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from functools import partial

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Chore, Feature, Finding
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.core.monitoring.redact import redact

_OVERDUE = timedelta(hours=1)
_MOST_NAMED = 10


def replay_spools(app: App) -> int:
    return app.event_spool.replay(app.db) + app.errors.replay()


def spools_are_empty(app: App) -> Verdict:
    waiting = [*app.event_spool.waiting(), *app.errors.spool.waiting()]
    reason = f"{len(waiting)} files in spool/ hold records that are not in the database"
    return Verdict(not waiting, reason, {"files": len(waiting)})


def arrivals_are_handled(app: App) -> Verdict:
    """Fails on work that has been due for an hour: nothing is handling its kind."""
    (facts,) = app.db.rows(
        "SELECT count(*) FILTER (WHERE status = 'parked') AS parked,"
        " count(*) FILTER (WHERE status = 'pending') AS pending,"
        " count(*) FILTER (WHERE status = 'pending' AND due_at < %s) AS overdue"
        " FROM inbox WHERE status IN ('pending', 'parked')",
        [app.now() - _OVERDUE],
    )
    reason = "{pending} pending, {overdue} of them overdue; {parked} parked".format(**facts)
    return Verdict(not facts["overdue"], reason, facts)


def sends_are_known(app: App) -> Verdict:
    (facts,) = app.db.rows(
        "SELECT count(*) FILTER (WHERE status = 'held') AS held,"
        " count(*) FILTER (WHERE status = 'unknown') AS unknown,"
        " count(*) FILTER (WHERE status = 'queued' AND next_at < %s) AS overdue"
        " FROM outbox WHERE status IN ('queued', 'held', 'unknown')",
        [app.now() - _OVERDUE],
    )
    reason = "{unknown} with an unknown outcome, {overdue} overdue, {held} held".format(**facts)
    return Verdict(not facts["unknown"] and not facts["overdue"], reason, facts)


def landing_is_tidy(app: App) -> Verdict:
    if strays := [f"landing/{path.name}" for path in app.landing.strays(app.file_kinds)]:
        where = ", ".join(app.file_kinds)
        return Verdict(False, f"nothing takes {_name(strays)}; use one of the folders {where}")
    return Verdict(True, "every dropped file is in the folder of a kind")


def nothing_is_refused(app: App, kinds: Sequence[str]) -> Verdict:
    refused = [
        f"{path.relative_to(app.home)}: too large, or not readable"
        for path in app.landing.refused(kinds)
    ]
    refused += app.db.call(inbox.list_refused, kinds)
    return Verdict(not refused, _name(refused) or "nothing is refused", {"refused": len(refused)})


def _name(faults: Sequence[str]) -> str:
    named = [redact(fault) for fault in faults[:_MOST_NAMED]]
    more = len(faults) - len(named)
    return "; ".join(named) + (f"; and {more:,} more" if more else "")


def _doctor(app: App) -> Iterator[Finding]:
    gates = {
        "inbox": arrivals_are_handled,
        "outbox": sends_are_known,
        "spool": spools_are_empty,
        "landing": landing_is_tidy,
    }
    with app.db.connection() as connection:
        # A channel that always needs arming is reported by its own feature.
        others = [each for each in app.channels.values() if not each.needs_arming]
        shut = [each.name for each in others if not each.is_open(connection)]
    if shut:
        yield Finding("channels", "missing", f"disarmed by a restore: {', '.join(shut)}")
    for name, gate in gates.items():
        verdict = gate(app)
        yield Finding(name, "ok" if verdict.ok else "broken", verdict.reason)


def _chores(app: App) -> Iterator[Chore]:
    yield Chore("spool", timedelta(seconds=2), lambda: replay_spools(app))
    for kind in app.kinds.values():
        if kind.live:
            # The worker also wakes a chore that is named after a kind, once an arrival is due.
            yield Chore(kind.name, timedelta(minutes=1), partial(app.inbox.drain, kind.name))


FEATURE = Feature(doctor=_doctor, chores=_chores)
