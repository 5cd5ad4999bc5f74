"""The scheduled work on metrics, errors and the brief, with what each needs."""

from collections.abc import Sequence
from datetime import datetime, timedelta, tzinfo
from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature
from viska_pipeline.core.clock import CHICAGO, day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.discover import wired
from viska_pipeline.health.metrics.rules import Metric, load_metrics
from viska_pipeline.health.settings import HealthSettings

if TYPE_CHECKING:
    from viska_pipeline.health.brief.agenda import Item

# The day's pull, at 13:30 UTC, comes after the brief. Until it is due, the last one's book counts.
_UNTIL_PULLED = timedelta(hours=14)


def metrics(app: App) -> dict[str, Metric]:
    return load_metrics(app.settings.businesses, app.section(HealthSettings).metrics)


def fill_section_health(app: App) -> dict[str, int]:
    from viska_pipeline.health.metrics import store

    return {"metrics": app.db.transact(store.rebuild, app.once(metrics), app.now())}


def close_days(app: App) -> dict[str, int]:
    from viska_pipeline.health.metrics import store

    return {"days closed": app.db.transact(store.close_days, app.once(metrics), app.now())}


def read_agenda(app: App, tx: Tx, now: datetime) -> list["Item"]:
    from viska_pipeline.health.brief.agenda import DAYS_AHEAD
    from viska_pipeline.health.timetable import at

    until = at(day_of(now) + timedelta(days=DAYS_AHEAD + 1))
    features = wired("agenda", app.settings.businesses)
    return [item for module in features for item in module.agenda(tx, now, until)]


def find_zone(app: App) -> tzinfo:
    """The operator's own, in which they type and read times."""
    from viska_pipeline.realestate.calls.settings import CalendarSettings

    return app.section(CalendarSettings).zone if app.settings.platform.realestate else CHICAGO


def build_brief(app: App) -> dict[str, str]:
    from viska_pipeline.bootstrap.platform.llm import llm
    from viska_pipeline.health.brief.agenda import write_lines
    from viska_pipeline.health.brief.compose import Composer

    businesses, channel = app.settings.businesses, app.alert_channel("telegram")
    composer = Composer(
        app.db,
        app.once(llm) if app.section(HealthSettings).phrase_brief else None,
        None if app.channels[channel].missing else channel,
        "realestate" in businesses,
        lambda tx, now: write_lines(read_agenda(app, tx, now), now, find_zone(app)),
        {"The book": partial(_read_book, app)} if "fund" in businesses else {},
    )
    close_days(app)
    return {"detail": composer.build(app.now())}


def _read_book(app: App, tx: Tx, now: datetime) -> Sequence[str]:
    from viska_pipeline.fund.book import gate
    from viska_pipeline.fund.book.settings import FlexSettings

    settings = app.section(FlexSettings)
    if not gate.has_broker(tx, settings):
        return ["no broker is set up"]
    verdict = gate.judge_now(tx, now - _UNTIL_PULLED, settings.calendar)
    summary = f"{verdict.gate.replace('_', ' ')}, at {verdict.actual_book or 'no date'}"
    return [summary] if verdict.ok else [summary, verdict.reason]


FEATURE = Feature()
