"""Enrichment: its vendors and its arrivals."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from viska_pipeline.bootstrap.app import App, Make
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.realestate.enrichment import settings as sections
from viska_pipeline.wiring.realestate.ranking.feature import rescore

if TYPE_CHECKING:
    from viska_pipeline.adapters.batchdata import BatchData
    from viska_pipeline.adapters.captainverify import CaptainVerify
    from viska_pipeline.adapters.own_lookups import OwnService
    from viska_pipeline.adapters.rentcast import RentCast
    from viska_pipeline.adapters.tracerfy import Tracerfy
    from viska_pipeline.adapters.twilio import Twilio
    from viska_pipeline.realestate.enrichment.listings import Listings
    from viska_pipeline.realestate.enrichment.providers import Provider, Services

M = TypeVar("M", bound=sections.Metered)


def _require(app: App, section: type[M]) -> M:
    if not (settings := app.section(section)).is_set:
        raise Waiting(f"set {settings.wanted()}")
    return settings


def tracerfy(app: App) -> "Tracerfy":
    from viska_pipeline.adapters.tracerfy import Tracerfy

    return Tracerfy(_require(app, sections.TracerfySettings))


def batchdata(app: App) -> "BatchData":
    from viska_pipeline.adapters.batchdata import BatchData

    return BatchData(_require(app, sections.BatchDataSettings))


def trace_service(app: App) -> "OwnService":
    from viska_pipeline.adapters.own_lookups import OwnService

    return OwnService(_require(app, sections.TraceServiceSettings))


def listing_service(app: App) -> "OwnService":
    from viska_pipeline.adapters.own_lookups import OwnService

    return OwnService(_require(app, sections.ListingServiceSettings))


def rentcast(app: App) -> "RentCast":
    from viska_pipeline.adapters.rentcast import RentCast

    return RentCast(_require(app, sections.RentCastSettings))


def twilio(app: App) -> "Twilio":
    from viska_pipeline.adapters.twilio import Twilio

    return Twilio(_require(app, sections.TwilioSettings))


def captainverify(app: App) -> "CaptainVerify":
    from viska_pipeline.adapters.captainverify import CaptainVerify

    return CaptainVerify(_require(app, sections.CaptainVerifySettings))


# Each vendor's section, its adapter, its name and what it turns on.
_VENDORS: dict[type[sections.Metered], tuple[Make[Any], str, str]] = {
    sections.TracerfySettings: (tracerfy, "Tracerfy", "skip tracing"),
    sections.BatchDataSettings: (batchdata, "BatchData", "skip tracing"),
    sections.TraceServiceSettings: (trace_service, "Own trace service", "skip tracing"),
    sections.ListingServiceSettings: (listing_service, "Own listing service", "listing checks"),
    sections.RentCastSettings: (rentcast, "RentCast", "listing checks and comparables"),
    sections.TwilioSettings: (twilio, "Twilio Lookup", "line types"),
    sections.CaptainVerifySettings: (captainverify, "CaptainVerify", "email verification"),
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
        for section, (vendor, _, _) in _VENDORS.items()
        if section.table == name and (settings := app.section(section)).is_set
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

    def wrong_number(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.contacts.wrong_numbers import handle_report

        return partial(handle_report, arrival)

    def resolution(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.contacts.wrong_numbers import handle_resolution

        return partial(handle_resolution, arrival)

    return [
        Kind("tps", "realestate", prep),
        Kind("zillow-batch", "realestate", batch),
        Kind("wrong-number", "realestate", wrong_number, live=True),
        Kind("wrong-number-resolved", "realestate", resolution, "wrong-number", live=True),
        Kind("emailverify", "realestate", email),
        Kind("dnc", "realestate", dnc, files=True),
    ]


def _doctor(app: App) -> Iterator[Finding]:
    for section, (_, name, turns_on) in _VENDORS.items():
        settings = app.section(section)
        yield Finding.of_setting(name, settings.is_set, settings.wanted(), turns_on)


FEATURE = Feature(
    [sections.PrepSettings, sections.ListingSettings, *_VENDORS], _kinds, doctor=_doctor
)
