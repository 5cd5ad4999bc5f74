"""Wires the daily signal report."""

from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Story
from viska_pipeline.fund.book.settings import FlexSettings
from viska_pipeline.fund.research.settings import ResearchSettings
from viska_pipeline.fund.signals.settings import SignalSettings

if TYPE_CHECKING:
    from viska_pipeline.fund.signals.correcting import Corrector
    from viska_pipeline.fund.signals.run import Run

FIRST_DAY = date(2020, 1, 1)


def open_run(app: App, first: date, last: date) -> "Run":
    from viska_pipeline.fund.signals.model import Policy
    from viska_pipeline.fund.signals.run import Run

    policy = Policy(**app.section(SignalSettings).model_dump(exclude={"channel"}))
    folder = app.home / "reports" / "signals"
    flex, span = app.section(FlexSettings), (first, last)
    return Run(app.db, app.blobs, folder, app.now, policy, flex, span, console_url(app))


def find_first_day(app: App) -> date | None:
    """The day of the oldest research or statement."""
    query = (
        "SELECT least((SELECT min(batch_date) FROM okf_parcels), min(report_date)) FROM trading.nav"
    )
    first: date | None = app.db.value(query)
    return first


def console_url(app: App) -> str:
    return f"http://127.0.0.1:{app.settings.platform.console_port}"


def corrector(app: App) -> "Corrector":
    from viska_pipeline.fund.signals.correcting import Corrector

    return Corrector(app.db, app.now, app.section(ResearchSettings).brokers, partial(open_run, app))


def _due_days(app: App) -> Iterator[date]:
    from viska_pipeline.fund.signals import store

    first = app.db.call(store.find_first_due)
    if first:
        yield max(first, FIRST_DAY)


def _why(app: App, query: str) -> Iterator[Story]:
    if query.lower().startswith("sig-"):
        from viska_pipeline.fund.signals.why import explain

        story = app.db.call(explain, query.lower())
        if story:
            yield Story(*story)


FEATURE = Feature(sections=(SignalSettings,), why=_why, due_days=_due_days)
