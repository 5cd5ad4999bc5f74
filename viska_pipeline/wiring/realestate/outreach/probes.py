"""The CRM's heartbeat."""

from collections.abc import Iterator

from viska_pipeline.bootstrap.app import App
from viska_pipeline.health.heartbeats import Probe
from viska_pipeline.realestate.calls.settings import CalendarSettings
from viska_pipeline.wiring.realestate.outreach.feature import has_crm, highlevel


def probes(app: App) -> Iterator[Probe]:
    def crm() -> None:
        app.once(highlevel).check_scopes(app.section(CalendarSettings).highlevel_id)

    if has_crm(app):
        yield Probe("highlevel", crm)
