"""The CRM, the channels that reach leads, and the handlers of what comes back."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding, Story
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.outgoing.courier import Channel
from viska_pipeline.realestate.outreach.settings import HighLevelSettings, OutreachSettings
from viska_pipeline.wiring.realestate.calendar.feature import free_starts
from viska_pipeline.wiring.realestate.lazy import in_one_step, lazy

if TYPE_CHECKING:
    from viska_pipeline.adapters.highlevel import HighLevel
    from viska_pipeline.realestate.outreach.services import Services

_CRM = "highlevel.token and highlevel.location_id"


def has_crm(app: App) -> bool:
    settings = app.section(HighLevelSettings)
    return bool(settings.token and settings.location_id)


def highlevel(app: App) -> "HighLevel":
    from viska_pipeline.adapters.highlevel import HighLevel

    settings = app.section(HighLevelSettings)
    if not (settings.token and settings.location_id):
        raise Waiting(f"set {_CRM}")
    token = settings.token.get_secret_value()
    return HighLevel(settings.url, token, settings.location_id, settings.timeout_seconds)


def services(app: App) -> "Services":
    from viska_pipeline.bootstrap.platform.llm import llm
    from viska_pipeline.core.vendors.prompts import Prompts
    from viska_pipeline.realestate.outreach.services import Services

    return Services(
        app.db,
        app.now,
        app.section(OutreachSettings),
        app.section(HighLevelSettings),
        lambda: app.once(highlevel),
        lambda: app.once(llm),
        Prompts(app.home),
        partial(free_starts, app),
        lambda: app.alert_channel("telegram"),
    )


def _step(app: App, target: str) -> Callable[..., Any]:
    return lazy(app, f"outreach.{target}", services)


def _kinds(app: App) -> Iterator[Kind]:
    def release(arrival: Arrival) -> Apply:
        app.require_gates("import_runs")
        return partial(_step(app, "importing:release"), arrival)

    for name, handle in (
        ("inbound-text", _step(app, "replies:handle")),
        ("couriernet", _step(app, "replies:handle")),
        ("crm-notice", in_one_step(_step(app, "receiving:handle_notice"))),
        ("outbound", _step(app, "touches:start_sequence")),
        ("followup-generator", _step(app, "touches:follow_up")),
    ):
        yield Kind(name, "realestate", handle, live=True, workers=4)
    later = _step(app, "touches:continue_sequence")
    yield Kind("outbound-attempt", "realestate", later, "outbound", workers=4)
    yield Kind("crm-import", "realestate", release, "ghl-import")


def _channels(app: App) -> Iterator[Channel]:
    crm, step = None if has_crm(app) else _CRM, partial(_step, app)

    def channel(name: str, module: str, **changes: Any) -> Channel:
        """The module admits, sends and records. Setting a tag, DND or an address twice is safe."""
        parts = {"send": "send", "gate": "admit", "changed": "record"}
        usual: dict[str, Any] = {part: step(f"{module}:{does}") for part, does in parts.items()}
        usual |= {"missing": crm, "reconcile": lambda _: None}
        return Channel(name, "realestate", **usual | changes)

    gated = partial(channel, module="delivery", gate=step("sending:admit"), needs_arming=True)
    for name in ("sms", "email"):
        missing = crm or app.section(OutreachSettings).find_missing(name)
        yield gated(name, missing=missing, reconcile=step("delivery:reconcile"))
    yield gated("crm-tags", send=step("delivery:send_tags"), changed=None)
    yield channel("crm-dnd", "blocking")
    yield channel("crm-hold", "blocking", send=step("blocking:send_hold"), gate=None, changed=None)
    yield channel("crm-email", "readdressing")
    yield channel("crm-import", "importing", reconcile=step("importing:reconcile"))


def _doctor(app: App) -> Iterator[Finding]:
    yield Finding.of_setting("GoHighLevel", has_crm(app), _CRM, "the import, texts and email")
    for name in ("sms", "email", "crm-tags") if has_crm(app) else ():
        armed = app.db.call(outbox.is_armed, name)
        if missing := app.channels[name].missing:
            yield Finding(f"Channel {name}", "missing", f"set {missing}")
        else:
            advice = f"arm it under Review, Messages (`viska arm {name}`)"
            detail = "armed" if armed else f"disarmed, so its messages are held: {advice}"
            yield Finding(f"Channel {name}", "ok" if armed else "missing", detail)


def _why(app: App, query: str) -> Iterator[Story]:
    from viska_pipeline.realestate.outreach.story import tell

    with app.db.connection() as connection:
        told = tell(connection, query, app.section(OutreachSettings), app.now())
        yield from (Story(*story) for story in told)


FEATURE = Feature((HighLevelSettings, OutreachSettings), _kinds, _channels, _doctor, _why)
