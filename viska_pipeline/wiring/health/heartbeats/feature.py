"""A probe for each credential and signed-in page that is set up."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.bootstrap.probing import signed_in
from viska_pipeline.core.discover import wired
from viska_pipeline.core.outgoing.alerts import SlackSettings
from viska_pipeline.core.vendors.llm import LlmSettings
from viska_pipeline.health.heartbeats import Probe, record, take
from viska_pipeline.health.readings import read_heartbeats
from viska_pipeline.health.settings import HealthSettings


def take_heartbeats(app: App) -> dict[str, str]:
    features = (module.probes(app) for module in wired("probes", app.settings.businesses))
    probes = chain(_platform_probes(app), *features)
    beats = [take(probe, app.section(HealthSettings).probe_seconds) for probe in probes]
    failed = app.db.transact(record, beats, app.now())
    return {"detail": f"{failed} of {len(beats)} probes failed"}


def _platform_probes(app: App) -> Iterator[Probe]:
    from viska_pipeline.adapters.model_catalogue import check_models
    from viska_pipeline.adapters.probes import check_slack
    from viska_pipeline.bootstrap.platform.alerts import telegram
    from viska_pipeline.wiring.health.funding.feature import accounts

    if not app.channels["telegram"].missing:
        yield Probe("telegram", lambda: app.once(telegram).call("getMe"))
    if hook := app.section(SlackSettings).webhook_url:
        yield Probe("slack", partial(check_slack, hook.get_secret_value()))
    if (model := app.section(LlmSettings)).api_key:
        yield Probe("llm", partial(check_models, model, app.now().date()))
    for account in app.once(accounts):
        if account.vendor in ("openrouter", "openai", "twilio", "tracerfy"):
            yield Probe(account.vendor, account.read)
    for name, url in app.section(HealthSettings).signed_in_pages.items():
        yield signed_in(app, f"page:{name}", url)


def _doctor(app: App) -> Iterator[Finding]:
    beats = app.db.call(read_heartbeats, app.now())
    for beat in beats:
        if beat["status"] in ("failed", "blocked"):
            yield Finding(f"Heartbeat of {beat['script_name']}", "broken", beat["detail"])


FEATURE = Feature(doctor=_doctor)
