"""The broker's heartbeat."""

from collections.abc import Iterator

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.probing import last_use
from viska_pipeline.fund.book.settings import FlexSettings
from viska_pipeline.health.heartbeats import Probe


def probes(app: App) -> Iterator[Probe]:
    if app.section(FlexSettings).token:
        yield last_use(
            app,
            "flex",
            "SELECT status = 'success' FROM trading.pulls WHERE status IN ('success', 'failed')"
            " AND trigger <> 'file' AND finished_at > %s ORDER BY finished_at DESC LIMIT 1",
        )
