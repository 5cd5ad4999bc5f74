"""A seller rings: the alert, the brief, a booking, both readings, the coach and the funnel."""

from datetime import datetime, time, timedelta
from typing import Any

from viska_pipeline.core.clock import CHICAGO, day_of
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.demo import call_samples
from viska_pipeline.demo.simulators import highlevel_calls
from viska_pipeline.demo.simulators.calendar import CalendarSimulator
from viska_pipeline.demo.simulators.highlevel import HighLevelSimulator
from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator
from viska_pipeline.demo.simulators.rentcast import RentCastSimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.health.brief.agenda import write_lines
from viska_pipeline.realestate.calls.rules.offer import dollars
from viska_pipeline.realestate.calls.settings import READING
from viska_pipeline.wiring.health.routines.feature import read_agenda

_PHONE = "+15125550171"


def _say_telegram(stage: Stage) -> None:
    stage.app.deliver()
    first, *rest = stage.vendor(TelegramSimulator).texts[-1].splitlines()
    stage.say(f"Telegram: {first}")
    for line in rest[:2]:
        stage.say(f"  {line}")


def _prepare(stage: Stage) -> int:
    stage.vendor(RentCastSimulator).values["218 heron"] = 281_000
    brief = stage.post("/due-diligence", {"phone": _PHONE})
    kinds = [each["kind"] for each in brief["comparables"]]
    stage.say(
        f"The brief has {len(brief['buyers'])} buyers, {kinds.count('sale')} sales,"
        f" {kinds.count('listing')} listings and {kinds.count('estimate')} estimate."
    )
    offer = brief["offer"]
    most = offer["max_offer_cents"]
    stage.say(f"{f'Offer at most {dollars(most)}' if most else 'No offer'}: {offer['reason']}.")
    return int(brief["lead_id"])


def _book(stage: Stage, lead_id: int) -> None:
    tomorrow = day_of(stage.app.now()) + timedelta(days=1)
    starts = [datetime.combine(tomorrow, time(hour), CHICAGO) for hour in (10, 13, 15)]
    highlevel_calls.offer_slots(stage.vendor(HighLevelSimulator), *starts)
    calendar = stage.vendor(CalendarSimulator)
    calendar.add(starts[0], starts[0] + timedelta(hours=1), summary="Dentist")
    slots = stage.post("/scheduling/free-slots", {})["slots"]
    stage.say(
        f"The CRM would book {len(starts)} times; the calendar has {len(slots)} of them free."
    )
    wanted = {"lead_id": lead_id, "start": slots[0]["start"]}
    booked, again = (stage.post("/scheduling/create-event", wanted) for _ in range(2))
    rival = stage.gateway.post("/scheduling/create-event", json={"start": wanted["start"]})
    if booked["event_id"] != again["event_id"] or rival.is_success:
        raise ViskaError("the demo's slot was booked twice")
    stage.say(
        f"Booked for {booked['label']}. A second press books nothing, and somebody else is told:"
        f" {rival.json()['reason']}."
    )


def _hang_up(stage: Stage, crm: HighLevelSimulator, call: dict[str, Any]) -> None:
    model = stage.vendor(OpenRouterSimulator)
    model.script("call_deal", call_samples.DEAL)
    model.script("call_coach", call_samples.COACHING)
    model.script("coach_primer", call_samples.PRIMER)
    call |= {"status": "completed", "meta": {"callStatus": "completed", "callDuration": 360}}
    highlevel_calls.transcribe(crm, call["id"], call_samples.CALL)
    stage.call("POST", "/ghl-call-ext", **crm.signed(crm.marketplace_webhook(call)))
    stage.app.apply_pending([READING])
    stage.app.deliver()
    deleted = len(stage.vendor(TelegramSimulator).deleted)
    stage.say(f"The call ends, {deleted} alert is deleted, and the transcript is read twice.")
    for found in stage.rows("SELECT * FROM call_findings WHERE lens = 'deal' ORDER BY field"):
        stage.say('  {field} {value}: "{quote}"'.format(**found))
    (coach,) = stage.rows("SELECT kept, dropped FROM call_readings WHERE lens = 'coach'")
    stage.say(
        f"The coach rates {coach['kept']} skills, and loses {', '.join(coach['dropped'])},"
        " whose quote nobody said."
    )


def _slip(stage: Stage, lead_id: int) -> None:
    slip = stage.post("/call-outcome", {"lead_id": lead_id, "outcome": "not_interested"})
    left = stage.post("/call-outcome/withdraw", {"outcome_id": slip["outcome_id"]})
    stage.say(f"A stray key says not interested. Withdrawn, the stage is {left['stage']} again.")
    others = stage.call("GET", "/call-list")["leads"]
    soon = datetime.combine(day_of(stage.app.now()) + timedelta(days=1), time(16), CHICAGO)
    promises: tuple[dict[str, Any], ...] = (
        {"outcome": "call_back", "at": soon.isoformat(), "note": "After her shift"},
        {"outcome": "offer", "amount": 185_000},
    )
    for lead, promise in zip(reversed(others), promises, strict=False):
        stage.post("/call-outcome", {"lead_id": lead["lead_id"], **promise})
    with stage.app.db.connection() as connection:
        items = read_agenda(stage.app, connection, stage.app.now())
    summary, *lines = write_lines(items, stage.app.now(), CHICAGO)
    stage.say(f"The agenda has {summary}.")
    for line in lines[:3]:
        stage.say(f"  {line}")


def _play(stage: Stage) -> None:
    crm = stage.vendor(HighLevelSimulator)
    (last,) = stage.rows("SELECT max(occurred_at) AS at FROM messages")
    stage.clock.set(last["at"] + timedelta(minutes=10))
    seller = crm.find("phone", _PHONE)
    assert seller
    call = crm.add_message(seller["id"], "", "Call", status="ringing")
    ring = crm.workflow_webhook(seller["id"], messageId=call["id"])
    stage.post("/inbound-call-notify", ring)
    _say_telegram(stage)
    lead_id = _prepare(stage)
    stage.clock.advance(minutes=5)
    _book(stage, lead_id)
    stage.clock.advance(minutes=1)
    _hang_up(stage, crm, call)
    stage.post("/coach-primer")
    _say_telegram(stage)

    _slip(stage, lead_id)
    stage.clock.set(None)
    total = stage.call("GET", "/funnel")["rows"][0]
    stage.say(
        "The funnel: {leads} leads, {contacts} contacted, {conversations} in conversation,"
        " {appointments} booked and {contracts} under contract,".format(**total)
        + f" at ${total['cost_per_appointment_cents'] / 100:.2f} for an appointment."
    )
    stage.say(f"Try `viska call brief {lead_id}` and `viska funnel`.")


CHAPTER = Chapter(
    55,
    "realestate",
    "A call, from ring to appointment",
    (
        CalendarSimulator,
        HighLevelSimulator,
        OpenRouterSimulator,
        RentCastSimulator,
        TelegramSimulator,
    ),
    {"calendar": {"highlevel_id": highlevel_calls.CALENDAR_ID}},
    after=_play,
)
