"""Enrichment: its vendors and its arrivals."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.realestate.enrichment import settings as sections
from viska_pipeline.wiring.realestate.lazy import in_one_step, lazy
from viska_pipeline.wiring.realestate.ranking.feature import rescore

if TYPE_CHECKING:
    from viska_pipeline.realestate.enrichment.listings import Listings
    from viska_pipeline.realestate.enrichment.providers import Provider, Services


@dataclass(frozen=True)
class _Vendor:
    """`app.once(vendor)` is its adapter, which is imported only then."""

    name: str
    section: type[sections.Metered]
    adapter: str

    def __call__(self, app: App) -> Any:
        if not (settings := app.section(self.section)).is_set:
            raise Waiting(f"set {settings.wanted()}")
        return resolve_name(f"viska_pipeline.adapters.{self.adapter}")(settings)


_OWN, _VERIFIER = "own_lookups:OwnService", "captainverify:CaptainVerify"
tracerfy = _Vendor("Tracerfy", sections.TracerfySettings, "tracerfy:Tracerfy")
batchdata = _Vendor("BatchData", sections.BatchDataSettings, "batchdata:BatchData")
trace_service = _Vendor("Own trace service", sections.TraceServiceSettings, _OWN)
listing_service = _Vendor("Own listing service", sections.ListingServiceSettings, _OWN)
rentcast = _Vendor("RentCast", sections.RentCastSettings, "rentcast:RentCast")
twilio = _Vendor("Twilio Lookup", sections.TwilioSettings, "twilio:Twilio")
captainverify = _Vendor("CaptainVerify", sections.CaptainVerifySettings, _VERIFIER)
# With what each turns on.
_VENDORS = {
    **dict.fromkeys((tracerfy, batchdata, trace_service), "skip tracing"),
    listing_service: "listing checks",
    rentcast: "listing checks and comparables",
    twilio: "line types",
    captainverify: "email verification",
}


def _services(app: App) -> "Services":
    from viska_pipeline.bootstrap.platform.llm import paid_calls
    from viska_pipeline.realestate.enrichment.providers import Services

    return Services(app.db, app.once(paid_calls), app.now)


def _providers(app: App, workflow: str, *names: str) -> "list[Provider[Any]]":
    """Those that are set up. They are made for one run, because they remember its failures."""
    from viska_pipeline.realestate.enrichment.providers import Provider

    return [
        Provider(app.once(vendor), settings, _services(app), workflow)
        for name in dict.fromkeys(names)
        for vendor in _VENDORS
        if (settings := app.section(vendor.section)).table == name and settings.is_set
    ]


def listings(app: App) -> "Listings":
    from viska_pipeline.realestate.enrichment.listings import WORKFLOW, Listings

    sources = _providers(app, WORKFLOW, "listing_service", "rentcast")
    return Listings(_services(app), app.section(sections.ListingSettings), sources)


def _kinds(app: App) -> list[Kind]:
    def prep(arrival: Arrival) -> Apply:
        from viska_pipeline.adapters.sheets import write_sheet
        from viska_pipeline.realestate.enrichment.tracing import Prep

        settings = app.section(sections.PrepSettings)
        tracers = _providers(app, "tps", *settings.providers)
        lookup = next(iter(_providers(app, "tps", "twilio")), None)
        folder = app.home / "exports"
        rescore(app)
        parts = Prep(_services(app), settings, tracers, lookup, listings(app), folder, write_sheet)
        return parts.handle(arrival)

    def batch(arrival: Arrival) -> Apply:
        rescore(app)
        return listings(app).handle(arrival)

    def email(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.enrichment.emails import EmailRepair

        settings = app.section(sections.CaptainVerifySettings)
        verifier = app.once(captainverify) if settings.is_set else None
        return EmailRepair(_services(app), settings, verifier).handle(arrival)

    def dnc(arrival: Arrival) -> Apply:
        from viska_pipeline.adapters.dnc_downloads import read_lists
        from viska_pipeline.realestate.contacts.dnc import handle

        return partial(handle, arrival, read_lists, app.now())

    wrong_number = in_one_step(lazy(app, "contacts.wrong_numbers:handle_report"))
    resolution = in_one_step(lazy(app, "contacts.wrong_numbers:handle_resolution"))
    return [
        Kind("tps", "realestate", prep),
        Kind("zillow-batch", "realestate", batch),
        Kind("wrong-number", "realestate", wrong_number, live=True),
        Kind("wrong-number-resolved", "realestate", resolution, "wrong-number", live=True),
        Kind("emailverify", "realestate", email),
        Kind("dnc", "realestate", dnc, files=True),
    ]


def _doctor(app: App) -> Iterator[Finding]:
    for vendor, turns_on in _VENDORS.items():
        settings = app.section(vendor.section)
        yield Finding.of_setting(vendor.name, settings.is_set, settings.wanted(), turns_on)


_OWN_SECTIONS = (sections.PrepSettings, sections.ListingSettings)
FEATURE = Feature((*_OWN_SECTIONS, *(each.section for each in _VENDORS)), _kinds, doctor=_doctor)
