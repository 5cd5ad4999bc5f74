"""The heartbeats of enrichment's vendors."""

from collections.abc import Iterator
from functools import partial

from viska_pipeline.adapters.probes import send_nothing
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.probing import last_paid_call
from viska_pipeline.health.heartbeats import Probe
from viska_pipeline.wiring.realestate.enrichment import feature as vendors


def probes(app: App) -> Iterator[Probe]:
    if app.section(vendors.batchdata.section).is_set:
        vendor = app.once(vendors.batchdata).vendor
        yield Probe("batchdata", partial(send_nothing, vendor, "/v3/property/skip-trace"))
    paid = (vendors.rentcast, vendors.captainverify, vendors.trace_service, vendors.listing_service)
    for each in paid:
        if app.section(each.section).is_set:
            yield last_paid_call(app, each.section.table)
