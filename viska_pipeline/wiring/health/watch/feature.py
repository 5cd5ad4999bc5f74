"""The watchdog, the watch on the clock and the outside ping, as chores of the worker."""

from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Chore, Feature, Finding
from viska_pipeline.bootstrap.platform import alerts
from viska_pipeline.core.clock import system_clock
from viska_pipeline.core.database.db import value
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.sql_console.query import SqlSettings
from viska_pipeline.health.settings import HealthSettings

if TYPE_CHECKING:
    from viska_pipeline.health.watchdog import Watchdog

_STILL_SILENT = """SELECT message FROM obsidian_error_handler
    WHERE status = 'OPEN' AND workflow = 'watchdog' AND node IN ('worker', 'daemon')
        AND NOT EXISTS (SELECT FROM pulses WHERE process = node AND beat_at > last_at)"""


def watchdog(app: App) -> "Watchdog":
    from viska_pipeline.health.watchdog import Watchdog

    def send(text: str) -> None:
        if app.alert_channel("telegram") == "telegram":
            app.once(alerts.telegram).send(text)
        else:
            app.once(alerts.slack).send(text)

    settings = app.section(HealthSettings)
    return Watchdog(app.db, app.errors, settings, send, app.home / "logs" / "watchdog.json")


def recover_clock(app: App, step: timedelta | None = None) -> str | None:
    """Free the work that a step back would hold up. `step` is one that the caller saw happen."""
    from viska_pipeline.bootstrap.dagster_home import connect_storage
    from viska_pipeline.health import clock_steps, dagster_tables

    with app.db.connection() as connection:
        if not (step := step or clock_steps.find_step(connection, app.now())):
            return None
        # Dagster's first, because Viska's own times are the evidence that brings a retry here.
        with connect_storage(app) as storage:
            dagster_tables.pull_back(storage, app.now())
        message = (
            f"went back by {clock_steps.spell(step)} or more. Waiting work has been freed;"
            " check the machine's time, and what was sent or expired while it was ahead"
        )
        with connection.transaction():
            clock_steps.pull_back(connection, app.now())
            incident = errors.Incident("platform", "supervisor", "clock", message, "critical")
            errors.report(connection, incident, app.now())
    return message


def _ping(url: str) -> None:
    from viska_pipeline.adapters.http import Vendor

    with closing(Vendor("health.ping_url", timeout=10, follow_redirects=True)) as monitor:
        monitor.check(monitor.send("GET", url))


def _chores(app: App) -> Iterator[Chore]:
    yield Chore(
        "watchdog", timedelta(seconds=5), lambda: app.once(watchdog).look("worker", app.now())
    )
    yield Chore("clock", timedelta(minutes=1), partial(recover_clock, app))
    if url := app.section(HealthSettings).ping_url:
        yield Chore("ping", timedelta(minutes=5), partial(_ping, url.get_secret_value()))


def _doctor(app: App) -> Iterator[Finding]:
    ping, key = app.section(HealthSettings).ping_url, app.section(SqlSettings).key
    yield Finding.of_setting("Outside ping", ping, "health.ping_url", "notice of this host dying")
    yield Finding.of_setting("SQL endpoint", key, "sql.key", "/webhook/cipher-sql")
    yield _examine_clock(app)
    silent = app.db.rows(_STILL_SILENT)
    yield from (Finding("processes", "broken", row["message"]) for row in silent)


def _examine_clock(app: App) -> Finding:
    from viska_pipeline.health.clock_steps import TOLERANCE, find_step, spell

    with app.db.connection() as connection:
        step = find_step(connection, app.now())
        skew = value(connection, "SELECT clock_timestamp()") - system_clock()
    if step:
        advice = "work waits until `viska up` frees it"
        return Finding("clock", "broken", f"it has gone back by {spell(step)} or more; {advice}")
    if abs(skew) > TOLERANCE:
        return Finding("clock", "broken", f"it differs from the database's by {spell(skew)}")
    return Finding("clock", "ok", "nothing that has happened lies ahead of it")


FEATURE = Feature(sections=(HealthSettings, SqlSettings), chores=_chores, doctor=_doctor)
