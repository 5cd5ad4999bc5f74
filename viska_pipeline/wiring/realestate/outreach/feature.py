"""The CRM, the channels that reach leads, and the handlers of what comes back."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Concatenate, ParamSpec, TypeVar

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding, Story
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.outgoing.courier import Channel
from viska_pipeline.realestate.outreach.settings import HighLevelSettings, OutreachSettings
from viska_pipeline.wiring.realestate.calendar.feature import free_starts

if TYPE_CHECKING:
    from viska_pipeline.adapters.highlevel import HighLevel
    from viska_pipeline.realestate.outreach.services import Services

P = ParamSpec("P")
T = TypeVar("T")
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


def _kinds(app: App) -> Iterator[Kind]:
    def handle(arrival: Arrival) -> Apply:
        from viska_pipeline.realestate.outreach import importing, receiving, replies, touches

        office = app.once(services)
        match arrival.kind:
            case "crm-import":
                app.require_gates("import_runs")
                return partial(importing.release, office, arrival)
            case "crm-notice":
                return partial(receiving.handle_notice, office, arrival)
            case "outbound":
                return touches.start_sequence(office, arrival)
            case "outbound-attempt":
                return touches.continue_sequence(office, arrival)
            case "followup-generator":
                return touches.follow_up(office, arrival)
        return replies.handle(office, arrival)

    for name in ("inbound-text", "couriernet", "crm-notice", "outbound", "followup-generator"):
        yield Kind(name, "realestate", handle, live=True, workers=4)
    yield Kind("outbound-attempt", "realestate", handle, "outbound", workers=4)
    yield Kind("crm-import", "realestate", handle, "ghl-import")


def _channels(app: App) -> Iterator[Channel]:
    from viska_pipeline.realestate.outreach import (
        blocking,
        delivery,
        importing,
        readdressing,
        sending,
    )

    def served(step: Callable[Concatenate["Services", P], T]) -> Callable[P, T]:
        return lambda *given, **named: step(app.once(services), *given, **named)

    crm = None if has_crm(app) else _CRM
    # Setting a tag, DND or an address twice is safe.
    channel = partial(Channel, domain="realestate", missing=crm, reconcile=lambda _: None)
    gated = partial(channel, gate=served(sending.admit), needs_arming=True)
    for name in ("sms", "email"):
        yield gated(
            name,
            send=served(delivery.send),
            changed=served(delivery.record),
            reconcile=served(delivery.reconcile),
            missing=crm or app.section(OutreachSettings).find_missing(name),
        )
    yield gated("crm-tags", send=served(delivery.send_tags))
    yield channel("crm-hold", send=served(blocking.send_hold))
    for name, part in (("crm-dnd", blocking), ("crm-email", readdressing)):
        yield channel(
            name, send=served(part.send), gate=served(part.admit), changed=served(part.record)
        )
    yield channel(
        "crm-import",
        send=served(importing.send),
        gate=served(importing.admit),
        changed=served(importing.record),
        reconcile=served(importing.reconcile),
    )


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
