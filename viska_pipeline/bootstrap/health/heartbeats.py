"""A probe for each credential and signed-in page that is set up."""

from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import timedelta
from functools import partial

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.alerts import SlackSettings
from viska_pipeline.core.db import value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.google import GoogleSettings
from viska_pipeline.core.llm import LlmSettings
from viska_pipeline.health.heartbeats import Probe, Untested, record, take
from viska_pipeline.health.readings import read_heartbeats
from viska_pipeline.health.settings import HealthSettings

_RECENT = timedelta(days=4)


def take_heartbeats(app: App) -> dict[str, str]:
    businesses = {"realestate": _realestate_probes, "fund": _fund_probes}
    probes = [*_platform_probes(app)]
    for name in app.settings.businesses:
        probes += businesses[name](app) if name in businesses else ()
    beats = [take(probe, app.section(HealthSettings).probe_seconds) for probe in probes]
    with app.db.transaction() as tx:
        failed = record(tx, beats, app.now())
    return {"detail": f"{failed} of {len(beats)} probes failed"}


def _page(app: App, name: str, url: str) -> Probe:
    from viska_pipeline.adapters.probes import open_page
    from viska_pipeline.bootstrap.platform.browser import browser

    return Probe(name, partial(open_page, app.once(browser), url), "it opened without a login")


def _last_use(app: App, name: str, query: str) -> Probe:
    """For a credential whose every call is paid or rationed. The query says if the last worked."""

    def check() -> None:
        with app.db.connection() as connection:
            worked = value(connection, query, [app.now() - _RECENT])
        if worked is None:
            raise Untested(f"it has no free probe, and was not used in {_RECENT.days} days")
        if not worked:
            raise Refused("its last real call failed")

    return Probe(name, check, "its last real call worked")


def _last_paid_call(app: App, vendor: str) -> Probe:
    return _last_use(
        app,
        vendor,
        f"SELECT status = 'answered' FROM paid_calls WHERE vendor = '{vendor}' AND called_at > %s"
        " ORDER BY called_at DESC, id DESC LIMIT 1",
    )


def _platform_probes(app: App) -> Iterator[Probe]:
    from viska_pipeline.adapters.model_catalogue import check_models
    from viska_pipeline.adapters.probes import check_slack
    from viska_pipeline.bootstrap.health.funding import accounts
    from viska_pipeline.bootstrap.platform.alerts import telegram

    if not app.channels["telegram"].missing:
        yield Probe("telegram", lambda: app.once(telegram).call("getMe"))
    if hook := app.section(SlackSettings).webhook_url:
        yield Probe("slack", partial(check_slack, hook.get_secret_value()))
    if (model := app.section(LlmSettings)).api_key:
        yield Probe("llm", partial(check_models, model, app.now().date()))
    for account in accounts(app):
        if account.vendor in ("openrouter", "openai", "twilio", "tracerfy"):
            yield Probe(account.vendor, account.read)
    for name, url in app.section(HealthSettings).signed_in_pages.items():
        yield _page(app, f"page:{name}", url)


def _realestate_probes(app: App) -> Iterator[Probe]:
    from viska_pipeline.adapters.probes import send_nothing
    from viska_pipeline.bootstrap.platform.google import google_api
    from viska_pipeline.bootstrap.realestate import enrichment, outreach
    from viska_pipeline.realestate.community.settings import CommunitySettings
    from viska_pipeline.realestate.enrichment import settings
    from viska_pipeline.realestate.filings.settings import FilingsSettings

    filings = app.section(FilingsSettings)

    def crm() -> None:
        client = app.once(outreach.highlevel)
        nobody = {"locationId": client.location_id, "email": "heartbeat@example.com"}
        client.call("GET", "/contacts/search/duplicate", params=nobody)

    def google() -> None:
        # With delegation, only a scope that is really used is granted.
        drive = "drive" if filings.drive_trash else "drive.readonly"
        scope = drive if filings.drive_folder else "calendar"
        with closing(google_api(app, "Google", scope)) as api:
            api.authorize()

    if outreach.has_crm(app):
        yield Probe("highlevel", crm)
    if app.section(GoogleSettings).key_file:
        yield Probe("google", google)
    if app.section(settings.BatchDataSettings).is_set:
        vendor = app.once(enrichment.batchdata).vendor
        yield Probe("batchdata", partial(send_nothing, vendor, "/v3/property/skip-trace"))
    for kind in (
        settings.RentCastSettings,
        settings.CaptainVerifySettings,
        settings.TraceServiceSettings,
        settings.ListingServiceSettings,
    ):
        if app.section(kind).is_set:
            yield _last_paid_call(app, kind.table)
    for name, recipe in filings.recipes.items():
        yield _page(app, f"portal:{name}", recipe.url.partition("{")[0])
    for number, url in enumerate(app.section(CommunitySettings).feeds, 1):
        yield _page(app, f"community:{number}", url)


def _fund_probes(app: App) -> Iterator[Probe]:
    from viska_pipeline.bootstrap.fund import research
    from viska_pipeline.fund.book.settings import FlexSettings
    from viska_pipeline.fund.research.settings import EmbeddingSettings
    from viska_pipeline.fund.research.sources import Gone, Mailbox

    def log_in(mailbox: Mailbox) -> None:
        # No message has this locator, which the server can say only after the login.
        with suppress(Gone):
            mailbox.fetch("0:0")

    if app.section(FlexSettings).token:
        yield _last_use(
            app,
            "flex",
            "SELECT status = 'success' FROM trading.pulls WHERE status IN ('success', 'failed')"
            " AND trigger <> 'file' AND finished_at > %s ORDER BY finished_at DESC LIMIT 1",
        )
    if folder := app.once(research.dropbox):
        yield Probe("dropbox", partial(folder.list_changes, None))
    if mailbox := app.once(research.mailbox):
        yield Probe("imap", partial(log_in, mailbox))
    if app.section(EmbeddingSettings).api_key:
        yield _last_paid_call(app, "embeddings")


def _doctor(app: App) -> Iterator[Finding]:
    with app.db.connection() as connection:
        beats = read_heartbeats(connection, app.now())
    for beat in beats:
        if beat["status"] in ("failed", "blocked"):
            yield Finding(f"Heartbeat of {beat['script_name']}", "broken", beat["detail"])


FEATURE = Feature(doctor=_doctor)
