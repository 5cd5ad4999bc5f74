"""The heartbeats of enrichment's vendors."""

from collections.abc import Iterator
from functools import partial

from viska_pipeline.adapters.probes import send_nothing
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.probing import last_paid_call
from viska_pipeline.health.heartbeats import Probe
from viska_pipeline.realestate.enrichment import settings
from viska_pipeline.wiring.realestate.enrichment.feature import batchdata


def probes(app: App) -> Iterator[Probe]:
    if app.section(settings.BatchDataSettings).is_set:
        vendor = app.once(batchdata).vendor
        yield Probe("batchdata", partial(send_nothing, vendor, "/v3/property/skip-trace"))
    for section in (
        settings.RentCastSettings,
        settings.CaptainVerifySettings,
        settings.TraceServiceSettings,
        settings.ListingServiceSettings,
    ):
        if app.section(section).is_set:
            yield last_paid_call(app, section.table)
