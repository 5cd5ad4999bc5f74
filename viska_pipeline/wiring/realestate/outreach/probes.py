"""The CRM's heartbeat."""

from collections.abc import Iterator

from viska_pipeline.bootstrap.app import App
from viska_pipeline.health.heartbeats import Probe
from viska_pipeline.wiring.realestate.outreach.feature import has_crm, highlevel


def probes(app: App) -> Iterator[Probe]:
    def crm() -> None:
        client = app.once(highlevel)
        nobody = {"locationId": client.location_id, "email": "heartbeat@example.com"}
        client.call("GET", "/contacts/search/duplicate", params=nobody)

    if has_crm(app):
        yield Probe("highlevel", crm)
