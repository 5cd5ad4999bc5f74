"""Enrichment: its vendors and its arrivals."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

from pydantic import SecretStr

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.realestate.enrichment.settings import (
    BatchDataSettings,
    CaptainVerifySettings,
    ListingServiceSettings,
    ListingSettings,
    Metered,
    PrepSettings,
    RentCastSettings,
    TracerfySettings,
    TraceServiceSettings,
    TwilioSettings,
)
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

M = TypeVar("M", bound=Metered)


def _require(app: App, section: type[M]) -> M:
    if not (settings := app.section(section)).is_set:
        raise Waiting(f"set {section.wanted()}")
    return settings


def _reveal(secret: SecretStr | None) -> str:
    return secret.get_secret_value() if secret else ""


def tracerfy(app: App) -> "Tracerfy":
    from viska_pipeline.adapters.tracerfy import Tracerfy

    settings = _require(app, TracerfySettings)
    return Tracerfy(settings.url, _reveal(settings.token))


def batchdata(app: App) -> "BatchData":
    from viska_pipeline.adapters.batchdata import BatchData

    settings = _require(app, BatchDataSettings)
    return BatchData(settings.url, _reveal(settings.token))


def rentcast(app: App) -> "RentCast":
    from viska_pipeline.adapters.rentcast import RentCast

    settings = _require(app, RentCastSettings)
    return RentCast(settings.url, _reveal(settings.api_key))


def twilio(app: App) -> "Twilio":
    from viska_pipeline.adapters.twilio import Twilio

    settings = _require(app, TwilioSettings)
    token = _reveal(settings.auth_token)
    return Twilio(settings.url, settings.lookup_url, str(settings.account_sid), token)


def captainverify(app: App) -> "CaptainVerify":
    from viska_pipeline.adapters.captainverify import CaptainVerify

    settings = _require(app, CaptainVerifySettings)
    return CaptainVerify(settings.url, _reveal(settings.api_key))


def _own_service(name: str, own: TraceServiceSettings | ListingServiceSettings) -> "OwnService":
    from viska_pipeline.adapters.own_lookups import OwnService

    return OwnService(name, str(own.url), _reveal(own.token), own.timeout_seconds)


def trace_service(app: App) -> "OwnService":
    return _own_service("The trace service", _require(app, TraceServiceSettings))


def listing_service(app: App) -> "OwnService":
    return _own_service("The listing service", _require(app, ListingServiceSettings))


# By settings table: each vendor's section, its adapter, and what it turns on.
_VENDORS: dict[str, tuple[type[Metered], Callable[[App], Any], str, str]] = {
    vendor[0].table: vendor
    for vendor in (
        (TracerfySettings, tracerfy, "Tracerfy", "skip tracing"),
        (BatchDataSettings, batchdata, "BatchData", "skip tracing"),
        (TraceServiceSettings, trace_service, "Own trace service", "skip tracing"),
        (ListingServiceSettings, listing_service, "Own listing service", "listing checks"),
        (RentCastSettings, rentcast, "RentCast", "listing checks and comparables"),
        (TwilioSettings, twilio, "Twilio Lookup", "line types"),
        (CaptainVerifySettings, captainverify, "CaptainVerify", "email verification"),
    )
}


def _services(app: App) -> "Services":
    from viska_pipeline.bootstrap.platform.llm import paid_calls
    from viska_pipeline.realestate.enrichment.providers import Services

    return Services(app.db, app.once(paid_calls), app.now)


def _providers(app: App, workflow: str, *names: str) -> "list[Provider[Any]]":
    """Those that are set up. They are made for one run, because they remember its failures."""
    from viska_pipeline.realestate.enrichment.providers import Provider

    chosen = (_VENDORS[name][:2] for name in dict.fromkeys(names) if name in _VENDORS)
    return [
        Provider(app.once(adapter), app.section(section), _services(app), workflow)
        for section, adapter in chosen
        if app.section(section).is_set
    ]


def listings(app: App) -> "Listings":
    from viska_pipeline.realestate.enrichment.listings import WORKFLOW, Listings

    sources = _providers(app, WORKFLOW, "listing_service", "rentcast")
    return Listings(_services(app), app.section(ListingSettings), sources)


def _kinds(app: App) -> list[Kind]:
    def prep(arrival: Arrival) -> Apply:
        from viska_pipeline.adapters.sheets import write_sheet
        from viska_pipeline.realestate.enrichment.tracing import Prep

        settings = app.section(PrepSettings)
        tracers = _providers(app, "tps", *settings.providers)
        lookup = next(iter(_providers(app, "tps", "twilio")), None)
        folder = app.home / "exports"
        rescore(app)
        parts = Prep(_services(app), settings, tracers, lookup, listings(app), folder, write_sheet)
        return parts.handle(arrival)

    def batch(arrival: Arrival) -> Apply:
        rescore(app)
        return listings(app).handle(arrival)

    def wrong_number(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.contacts.wrong_numbers import handle_report

        return handle_report(arrival)

    def resolution(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.contacts.wrong_numbers import handle_resolution

        return handle_resolution(arrival)

    def email(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.enrichment.emails import EmailRepair

        settings = app.section(CaptainVerifySettings)
        verifier = app.once(captainverify) if settings.is_set else None
        return EmailRepair(_services(app), settings, verifier).handle(arrival)

    def dnc(arrival: Arrival) -> Apply:
        from viska_pipeline.adapters.dnc_downloads import read_lists
        from viska_pipeline.realestate.contacts.dnc import handle

        return handle(arrival, read_lists, app.now())

    return [
        Kind("tps", "realestate", prep),
        Kind("zillow-batch", "realestate", batch),
        Kind("wrong-number", "realestate", wrong_number, live=True),
        Kind("wrong-number-resolved", "realestate", resolution, "wrong-number", live=True),
        Kind("emailverify", "realestate", email),
        Kind("dnc", "realestate", dnc, files=True),
    ]


def _doctor(app: App) -> Iterator[Finding]:
    for section, _, name, turns_on in _VENDORS.values():
        yield Finding.of_setting(name, app.section(section).is_set, section.wanted(), turns_on)


FEATURE = Feature(
    sections=(PrepSettings, ListingSettings, *(v[0] for v in _VENDORS.values())),
    kinds=_kinds,
    doctor=_doctor,
)
