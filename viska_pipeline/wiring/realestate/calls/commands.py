"""The call brief, outcomes, the coach, booking and the funnel."""

from datetime import datetime
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from viska_pipeline.cli.output import print_listing, tell
from viska_pipeline.cli.tree import AsJson, cli, group, session

if TYPE_CHECKING:
    from viska_pipeline.core.parsing.bodies import Body

call = group("call", "Prepare for a call, record its outcome, book a visit, or get coaching.")

Asked = TypeVar("Asked", bound="Body")
Lead = Annotated[str, typer.Argument(help="A lead id, a phone number or an address.")]
_WHEN = 'Such as "2027-03-11 14:30", in calendar.time_zone.'
_OUTCOMES = (
    "no-answer, wrong-number, not-interested, do-not-contact, call-back, appointment, offer, "
    "contract or closed."
)


def _ask(model: type[Asked], lead: str, **fields: Any) -> Asked:

    import orjson

    from viska_pipeline.realestate.calls.naming import read_query

    given = {name: item for name, item in fields.items() if item is not None}
    return model.parse(orjson.dumps(read_query(lead) | given))


@call.command()
def brief(
    lead: Lead,
    arv: Annotated[str | None, typer.Option(help="After-repair value, in dollars.")] = None,
    repairs: Annotated[str | None, typer.Option(help="In dollars.")] = None,
    fee: Annotated[str | None, typer.Option(help="In dollars.")] = None,
    condition: Annotated[str | None, typer.Option(help="good, fair or poor.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show what is known of a lead, with comparables and the maximum offer."""
    from viska_pipeline.realestate.calls.requests import BriefRequest
    from viska_pipeline.realestate.calls.rules.wording import say_brief
    from viska_pipeline.wiring.realestate.calls.actions import read_brief

    with session("realestate") as app:
        asked = _ask(BriefRequest, lead, arv=arv, repairs=repairs, fee=fee, condition=condition)
        found = read_brief(app, asked)
    tell(as_json, found, say_brief(found))


@call.command()
def outcome(
    lead: Lead,
    outcome: Annotated[str, typer.Argument(help=_OUTCOMES)],
    at: Annotated[str | None, typer.Option(help=f"When to call back. {_WHEN}")] = None,
    phone: Annotated[str | None, typer.Option(help="The number dialled, if not the best.")] = None,
    amount: Annotated[str | None, typer.Option(help="In dollars.")] = None,
    note: str | None = None,
    as_json: AsJson = False,
) -> None:
    """Record how a call went."""

    from viska_pipeline.realestate.calls.requests import OutcomeRequest
    from viska_pipeline.wiring.realestate.calls.actions import record_outcome, say_recorded

    with session("realestate") as app:
        details = {"outcome": outcome, "at": at, "phone": phone, "amount": amount, "note": note}
        done = record_outcome(app, _ask(OutcomeRequest, lead, **details), "command")
    opening = f"{'Already recorded' if done.duplicate else 'Recorded'}. Lead {done.lead_id}"
    tell(as_json, done, [f"{opening} ({done.stage.replace('_', ' ')}) {say_recorded(app, done)}."])


@call.command()
def withdraw(
    lead: Lead,
    outcome: Annotated[str, typer.Argument(help="The lead's newest outcome of this kind goes.")],
    reason: Annotated[str | None, typer.Option(help="Needed to lift a bar.")] = None,
) -> None:
    """Take back an outcome that was recorded by mistake."""
    from viska_pipeline.realestate.calls.requests import OutcomeRequest, WithdrawalRequest
    from viska_pipeline.realestate.calls.withdrawal import find_newest
    from viska_pipeline.wiring.realestate.calls.actions import say_recorded, withdraw_outcome

    with session("realestate") as app:
        newest = app.db.call(find_newest, _ask(OutcomeRequest, lead, outcome=outcome))
        done = withdraw_outcome(app, _ask(WithdrawalRequest, "", outcome_id=newest, reason=reason))
    stage = done.stage.replace("_", " ")
    print(f"Withdrawn. Lead {done.lead_id} ({stage}) {say_recorded(app, done)}.")


@call.command()
def slots(days: int = 7, minutes: int | None = None, as_json: AsJson = False) -> None:
    """Show when the calendar is free."""

    from viska_pipeline.realestate.calls.calendar import ports, reading
    from viska_pipeline.wiring.realestate.calendar.feature import diary

    with session("realestate") as app:
        found, asked = app.once(diary), _ask(ports.WindowRequest, "", days=days, minutes=minutes)
        free = reading.find_free_slots(found, asked)
    shown = [reading.show_span(slot, found.settings.zone) for slot in free]
    by_day = groupby((slot["start"] for slot in shown), lambda start: f"{start:%a %Y-%m-%d}")
    lines = [" ".join([day, *(f"{start:%H:%M}" for start in starts)]) for day, starts in by_day]
    tell(as_json, shown, [*lines, f"{len(shown)} free slots, in {found.settings.time_zone}."])


@call.command()
def book(
    lead: Lead,
    start: Annotated[str, typer.Argument(help=_WHEN)],
    minutes: int | None = None,
    ignore_buffer: Annotated[bool, typer.Option("--ignore-buffer")] = False,
    as_json: AsJson = False,
) -> None:
    """Book an appointment with a lead."""

    from viska_pipeline.realestate.calls.calendar import booking, ports
    from viska_pipeline.wiring.realestate.calendar.feature import diary

    with session("realestate") as app:
        details = {"start": start, "minutes": minutes, "ignore_buffer": ignore_buffer}
        event = booking.create(app.once(diary), _ask(ports.BookingRequest, lead, **details))
    opening = "Already booked" if event["duplicate"] else "Booked"
    whose = f"lead {event['lead_id']}" if event["lead_id"] else "no known lead"
    tell(as_json, event, [f"{opening}: {event['label']}, {whose}."])


@call.command()
def coach(as_json: AsJson = False) -> None:
    """Write a primer from today's calls so far, and queue it for Telegram."""

    from viska_pipeline.wiring.realestate.calls.actions import press_coach

    with session("realestate") as app:
        primer = press_coach(app, "command")
    tell(as_json, primer, primer.text.splitlines())
    raise typer.Exit(primer.kind == "failure")


@cli.command()
def funnel(
    first: Annotated[datetime | None, typer.Option("--from", formats=["%Y-%m-%d"])] = None,
    last: Annotated[datetime | None, typer.Option("--to", formats=["%Y-%m-%d"])] = None,
    as_json: AsJson = False,
) -> None:
    """Show the way from leads to closings and fees, by county and list."""

    from viska_pipeline.realestate.calls.funnel import STEPS
    from viska_pipeline.wiring.realestate.calls.actions import read_funnel

    with session("realestate") as app:
        found = read_funnel(app, first.date() if first else None, last.date() if last else None)
    sums = ("fees_cents", "cost_cents", "cost_per_appointment_cents")

    def list_cells(row: dict[str, Any]) -> tuple[object, ...]:
        money = (None if row[name] is None else f"${row[name] / 100:,.2f}" for name in sums)
        where = row["county"] or "all", row["list"] or "all"
        return *where, *(row[step] for step in STEPS), *money, row["return_on_cost"]

    headers = ("county", "list", *STEPS, "fees", "cost", "per appointment", "return")
    print_listing(as_json, found, headers, map(list_cells, found))
