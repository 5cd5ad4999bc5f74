"""The watchdog and the outside ping, as chores of the worker."""

from collections.abc import Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Chore, Feature, Finding
from viska_pipeline.bootstrap.platform import alerts
from viska_pipeline.core.sql_console.query import SqlSettings
from viska_pipeline.health.settings import HealthSettings

if TYPE_CHECKING:
    from viska_pipeline.health.watchdog import Watchdog


def watchdog(app: App) -> "Watchdog":
    from viska_pipeline.health.watchdog import Watchdog

    def send(text: str) -> None:
        if app.alert_channel("telegram") == "telegram":
            app.once(alerts.telegram).send(text)
        else:
            app.once(alerts.slack).send(text)

    settings = app.section(HealthSettings)
    return Watchdog(app.db, app.errors, settings, send, app.home / "logs" / "watchdog.json")


def _ping(url: str) -> None:
    from viska_pipeline.adapters.http import Vendor

    with closing(Vendor("health.ping_url", timeout=10, follow_redirects=True)) as monitor:
        monitor.check(monitor.send("GET", url))


def _chores(app: App) -> Iterator[Chore]:
    yield Chore(
        "watchdog", timedelta(seconds=5), lambda: app.once(watchdog).look("worker", app.now())
    )
    if url := app.section(HealthSettings).ping_url:
        yield Chore("ping", timedelta(minutes=5), partial(_ping, url.get_secret_value()))


def _doctor(app: App) -> Iterator[Finding]:
    ping, key = app.section(HealthSettings).ping_url, app.section(SqlSettings).key
    yield Finding.of_setting("Outside ping", ping, "health.ping_url", "notice of this host dying")
    yield Finding.of_setting("SQL endpoint", key, "sql.key", "/webhook/cipher-sql")


FEATURE = Feature(sections=(HealthSettings, SqlSettings), chores=_chores, doctor=_doctor)
