"""The CRM, the channels that reach leads, and the handlers of what comes back."""

from collections.abc import Callable, Iterator
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding, Story
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.outgoing.courier import Channel, Message, Result, Stop
from viska_pipeline.realestate.outreach.settings import HighLevelSettings, OutreachSettings
from viska_pipeline.wiring.realestate.calendar.feature import free_starts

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


# These import what they call when first called, so that a command which needs none starts quickly.
def _handle(app: App, arrival: Arrival) -> Apply:
    from viska_pipeline.realestate.outreach import importing, receiving, replies, touches

    handlers = {
        "inbound-text": replies.handle,
        "couriernet": replies.handle,
        "crm-notice": receiving.handle_notice,
        "outbound": touches.start_sequence,
        "followup-generator": touches.follow_up,
        "outbound-attempt": touches.continue_sequence,
        "crm-import": importing.release,
    }
    if arrival.kind == "crm-import":
        app.require_gates("import_runs")
    return handlers[arrival.kind](app.once(services), arrival)


def _admit(app: App, tx: Tx, message: Message, now: datetime) -> Stop | None:
    from viska_pipeline.realestate.outreach import (
        blocking,
        importing,
        readdressing,
        sending,
    )

    gates = {
        "crm-import": importing.admit,
        "crm-email": readdressing.admit,
        "crm-dnd": blocking.admit,
    }
    return gates.get(message.channel, sending.admit)(app.once(services), tx, message, now)


def _send(app: App, message: Message) -> Result | Stop:
    from viska_pipeline.realestate.outreach import blocking, delivery, importing, readdressing

    senders: dict[str, Callable[[Services, Message], Result | Stop]] = {
        "crm-tags": delivery.send_tags,
        "crm-dnd": blocking.send,
        "crm-hold": blocking.send_hold,
        "crm-email": readdressing.send,
        "crm-import": importing.send,
    }
    return senders.get(message.channel, delivery.send)(app.once(services), message)


def _reconcile(app: App, message: Message) -> Result | None:
    from viska_pipeline.realestate.outreach import delivery, importing

    look = importing.reconcile if message.channel == "crm-import" else delivery.reconcile
    return look(app.once(services), message)


def _record(app: App, tx: Tx, message: Message, status: str, result: Result) -> None:
    from viska_pipeline.realestate.outreach import blocking, delivery, importing, readdressing

    recorders: dict[str, Callable[[Services, Tx, Message, str, Result], None]] = {
        "crm-dnd": blocking.record,
        "crm-email": readdressing.record,
        "crm-import": importing.record,
    }
    recorders.get(message.channel, delivery.record)(app.once(services), tx, message, status, result)


def _kinds(app: App) -> Iterator[Kind]:
    handle = partial(_handle, app)
    for name in ("inbound-text", "couriernet", "crm-notice", "outbound", "followup-generator"):
        yield Kind(name, "realestate", handle, live=True, workers=4)
    yield Kind("outbound-attempt", "realestate", handle, "outbound", workers=4)
    yield Kind("crm-import", "realestate", handle, "ghl-import")


def _channels(app: App) -> Iterator[Channel]:
    crm = None if has_crm(app) else _CRM
    channel = partial(
        Channel,
        domain="realestate",
        send=partial(_send, app),
        missing=crm,
        gate=partial(_admit, app),
        reconcile=partial(_reconcile, app),
        changed=partial(_record, app),
    )
    for name in ("sms", "email"):
        missing = crm or app.section(OutreachSettings).find_missing(name)
        yield channel(name, missing=missing, needs_arming=True)
    # Setting a tag, DND or an address that is already there changes nothing.
    repeatable = partial(channel, reconcile=lambda _: None)
    yield repeatable("crm-tags", needs_arming=True, changed=None)
    yield repeatable("crm-dnd")
    yield repeatable("crm-hold", gate=None, changed=None)
    yield repeatable("crm-email")
    yield channel("crm-import")


def _doctor(app: App) -> Iterator[Finding]:
    yield Finding.of_setting("GoHighLevel", has_crm(app), _CRM, "the import, texts and email")
    for name in ("sms", "email", "crm-tags") if has_crm(app) else ():
        with app.db.connection() as connection:
            armed = outbox.is_armed(connection, name)
        if missing := app.channels[name].missing:
            yield Finding(f"Channel {name}", "missing", f"set {missing}")
        else:
            advice = f"arm it under Review, Messages (`viska arm {name}`)"
            detail = "armed" if armed else f"disarmed, so its messages are held: {advice}"
            yield Finding(f"Channel {name}", "ok" if armed else "missing", detail)


def _why(app: App, query: str) -> Iterator[Story]:
    from viska_pipeline.realestate.outreach.story import tell

    with app.db.connection() as connection:
        for title, steps in tell(connection, query, app.section(OutreachSettings), app.now()):
            yield Story(title, steps)


FEATURE = Feature(
    sections=(HighLevelSettings, OutreachSettings),
    kinds=_kinds,
    channels=_channels,
    doctor=_doctor,
    why=_why,
)
