"""The vendors' accounts that are set up."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.vendors.llm import LlmSettings
from viska_pipeline.health.settings import FundingSettings

if TYPE_CHECKING:
    from viska_pipeline.health.funding.rules import Reading
    from viska_pipeline.health.funding.tracker import Account


def accounts(app: App) -> list["Account"]:
    lookups = _lookup_accounts(app) if "realestate" in app.settings.businesses else ()
    return [*_model_accounts(app), *lookups]


def track(app: App) -> dict[str, str]:
    from viska_pipeline.health.funding import tracker

    listed, settings = app.once(accounts), app.section(FundingSettings)
    unread = tracker.track(app.db, listed, settings, app.alert_channel("telegram"), app.now())
    return {"detail": f"{unread} of {len(listed)} accounts could not be read"}


def _model_accounts(app: App) -> Iterator["Account"]:
    from viska_pipeline.adapters import balances
    from viska_pipeline.health.funding.tracker import Account, read_first_at

    settings, model_url = app.section(FundingSettings), app.section(LlmSettings).url

    def openrouter(key: str) -> "Reading":
        with balances.bearer("OpenRouter", settings.openrouter_url, key) as vendor:
            return balances.read_openrouter(vendor)

    def openai(key: str) -> "Reading":
        since = (app.db.call(read_first_at, "openai") or app.now()).date()
        with balances.bearer("OpenAI", settings.openai_url, key) as vendor:
            return balances.read_openai(vendor, since, settings.openai_credit)

    for name, read, key, url in (
        ("openrouter", openrouter, settings.openrouter_key, settings.openrouter_url),
        ("openai", openai, settings.openai_key, settings.openai_url),
    ):
        if key:
            billed_as = "llm" if url.rstrip("/") == model_url.rstrip("/") else None
            yield Account(name, "USD", partial(read, key.get_secret_value()), billed_as)


def _lookup_accounts(app: App) -> Iterator["Account"]:
    from viska_pipeline.adapters.balances import read_tracerfy, read_twilio
    from viska_pipeline.health.funding.tracker import Account, read_last_credits, read_ledger
    from viska_pipeline.realestate.enrichment import settings
    from viska_pipeline.wiring.realestate.enrichment.feature import tracerfy, twilio

    def from_calls(vendor: str) -> "Reading":
        read = read_last_credits if vendor == "captainverify" else read_ledger
        return app.db.call(read, vendor)

    if app.section(settings.TwilioSettings).is_set:
        yield Account("twilio", "USD", lambda: read_twilio(app.once(twilio).vendor), "twilio")
    if app.section(settings.TracerfySettings).is_set:
        yield Account(
            "tracerfy", "credits", lambda: read_tracerfy(app.once(tracerfy).vendor), "tracerfy"
        )
    if app.section(settings.CaptainVerifySettings).is_set:
        yield Account("captainverify", "credits", partial(from_calls, "captainverify"))
    for kind in (settings.BatchDataSettings, settings.TraceServiceSettings):
        if app.section(kind).is_set:
            yield Account(kind.table, "USD", partial(from_calls, kind.table))


def _doctor(app: App) -> Iterator[Finding]:
    settings = app.section(FundingSettings)
    yield Finding.of_setting(
        "Model funding",
        settings.openrouter_key or settings.openai_key,
        "funding.openrouter_key or funding.openai_key",
        "the model account's balance",
    )


FEATURE = Feature(sections=(FundingSettings,), doctor=_doctor)
