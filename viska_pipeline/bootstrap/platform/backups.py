"""When a nightly backup is due, and whether the last good one is recent."""

from collections.abc import Iterator
from datetime import datetime, time, timedelta

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups.settings import LOCK, BackupSettings
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.core.storage.files import locked
from viska_pipeline.health.timetable import Routine, show

NIGHTLY = Routine("backup", (time(2, 30),))
_MOST_NAMED = 3


def _read_last(app: App) -> tuple[datetime, str | None, list[str]]:
    """The last good backup's time, place and faults. With none, the database's own age."""
    from viska_pipeline.bootstrap.backups import rotation

    with app.db.connection() as connection:
        shelf, born = rotation.own_shelf(app, connection), rotation.read_birth(connection)
    # One that is dated ahead, by a clock that was wrong, must not stand for the nights between.
    soon = app.now() + timedelta(minutes=5)
    for backup in reversed(rotation.list_backups(shelf)):
        if backup.at <= soon and (manifest := rotation.read_manifest(shelf, backup)):
            return backup.at, f"{shelf}/{backup.name()}", manifest.faults
    return born, None, []


def is_due(app: App) -> bool:
    """Asked hourly, so that a failure is retried and a machine that was off catches up."""
    try:
        with locked(app.home / LOCK, wait=False):
            at = _read_last(app)[0]
    except BlockingIOError:
        return False
    except (ViskaError, OSError):
        return True  # The run fails too, and opens an incident.
    return not NIGHTLY.last_due(app.now()) <= at <= app.now() + timedelta(minutes=5)


def back_up_tonight(app: App) -> dict[str, str | int]:
    """A file may be lost for good, so only a fault that the last backup lacked is reported."""
    from viska_pipeline.bootstrap.backups import rotation

    known = _read_last(app)[2]
    place, manifest = rotation.take(app)
    if new := [each for each in (*manifest.faults, *manifest.mended) if each not in known]:
        message = f"the backup found that {_name(new)}"
        app.errors.report(Incident("platform", "backup-faults", "files", message))
    return {"detail": place, "stored files": len(manifest.files), "faults": len(manifest.faults)}


def backup_is_recent(app: App) -> Verdict:
    try:
        at, place, faults = _read_last(app)
    except (ViskaError, OSError) as fault:
        return Verdict(False, f"the backups cannot be read: {fault}")
    recent = app.now() - at < timedelta(hours=app.section(BackupSettings).stale_hours)
    if not place:
        then = "the first is taken at 02:30 while Viska is up" if recent else "run `viska backup`"
        return Verdict(recent, f"there is no backup yet; {then}")
    reason = f"the last good one is from {show(at)}: {place}"
    reason += f", but {_name(faults)}" if faults else ""
    return Verdict(
        recent, reason + ("" if recent else "; run `viska backup`"), {"faults": len(faults)}
    )


def _name(faults: list[str]) -> str:
    more = len(faults) - _MOST_NAMED
    rest = f"; and {more:,} more, which `viska backup` lists" if more > 0 else ""
    return "; ".join(faults[:_MOST_NAMED]) + rest


def _doctor(app: App) -> Iterator[Finding]:
    settings = app.section(BackupSettings)
    if not settings.nightly:
        yield Finding.of_setting("backup", None, "backup.nightly", "nightly backups")
        return
    verdict = backup_is_recent(app)
    if verdict.ok:
        yield Finding("backup", "missing" if verdict.facts.get("faults") else "ok", verdict.reason)
    else:
        yield Finding("backup", "broken", verdict.reason)
    yield Finding.of_setting("backup place", settings.to, "backup.to", "backups outside the home")


FEATURE = Feature(sections=(BackupSettings,), doctor=_doctor)
