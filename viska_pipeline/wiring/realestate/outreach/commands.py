"""The cap, consent, and the operator's hands on a conversation."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from viska_pipeline.cli.output import printable, tell
from viska_pipeline.cli.tree import AsJson, cli, fail, group, session
from viska_pipeline.core.clock import CHICAGO, day_of

if TYPE_CHECKING:
    from viska_pipeline.core.database.db import Tx

contact = group("contact", "Read a conversation, take it over, or record consent or an opt-out.")

_MEANINGS = "stop (opt-out), wrong (number), no (not interested) or clear."
Handle = Annotated[str, typer.Argument(help="A phone number or an email address.")]


@cli.command()
def cap(
    textable: Annotated[int | None, typer.Argument(help="Leads that may be texted.")] = None,
    landline: Annotated[
        int | None, typer.Argument(help="Leads that may only be called or emailed.")
    ] = None,
    day: Annotated[
        datetime | None, typer.Option("--date", formats=["%Y-%m-%d"], help="Today by default.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Agree how many leads go to the CRM today or, with no numbers, show the cap."""
    from viska_pipeline.realestate.outreach import caps

    if textable is not None and landline is None:
        fail("give both numbers, textable then landline, such as: viska cap 20 10")
    with session("realestate") as app, app.db.transaction() as tx:
        date = day.date() if day else day_of(app.now())
        if textable is not None and landline is not None:
            caps.agree_cap(tx, textable, landline, "command", app.now(), date)
        agreed = caps.find_cap(tx, date)
    lines = [f"No cap is agreed for {date}, so nothing is imported."]
    if agreed:
        when = "`viska up` imports them from 05:45 in Chicago; `viska run crm_import` does it now."
        lines = [f"Agreed: {agreed}.", when]
    tell(as_json, agreed or {"cap_date": date, "stale_cap": True}, lines)


@cli.command()
def reword(
    outbox_id: Annotated[int, typer.Argument(help="An id from `viska outbox`.")],
    body: str,
    subject: Annotated[str | None, typer.Option(help="For an email.")] = None,
) -> None:
    """Change a text or an email that has not gone out."""
    from viska_pipeline.realestate.outreach import sending
    from viska_pipeline.realestate.outreach.settings import OutreachSettings

    with session("realestate") as app, app.db.transaction() as tx:
        print(sending.edit_message(tx, app.section(OutreachSettings), outbox_id, body, subject))


@contact.command()
def show(handle: Handle, as_json: AsJson = False) -> None:
    """Show the texts, email and calls, and what the send gate would say now."""
    from viska_pipeline.realestate.contacts import people
    from viska_pipeline.realestate.outreach import story
    from viska_pipeline.realestate.outreach.settings import OutreachSettings

    with session("realestate") as app, app.db.connection() as connection:
        found = people.require(connection, handle)
        title, steps = story.tell_of(connection, found, app.section(OutreachSettings), app.now())
    tell(as_json, {"title": title, "steps": steps}, [title, *(f"  {step}" for step in steps)])


@contact.command()
def consent(
    phone: str,
    source: Annotated[str, typer.Option(help="Where it was given, such as a form's name.")],
    at: Annotated[datetime | None, typer.Option(help="When, in Chicago. Now by default.")] = None,
) -> None:
    """Record that a number's owner agreed to texts and calls."""
    from viska_pipeline.realestate.contacts.consent import record_consent
    from viska_pipeline.realestate.leads.contacts import require_phone

    with session("realestate") as app, app.db.transaction() as tx:
        given_at = at and at.replace(tzinfo=CHICAGO)
        standing = record_consent(tx, require_phone(phone), source, app.now(), given_at)
    print(f"Consent is recorded{f', but the number stays barred: {standing}' if standing else ''}.")


@contact.command("opt-out")
def opt_out(
    handle: Handle, source: Annotated[str, typer.Option(help="How they asked.")] = "the operator"
) -> None:
    """Suppress a person on every channel."""
    from viska_pipeline.realestate.contacts import consent, people

    with _telling_crm() as (tx, now):
        consent.opt_out(tx, people.identify(tx, people.read_handle(handle), now), source, now)
    print("Opted out of every channel. What was queued is cancelled.")


@contact.command("opt-in")
def opt_in(
    handles: Annotated[list[str], typer.Argument(help="Phone numbers and email addresses.")],
    source: Annotated[str, typer.Option(help="Why, such as: they texted START on 9 March.")],
) -> None:
    """Lift an opt-out that was a mistake, or that the person has taken back."""
    from viska_pipeline.realestate.contacts import consent

    with _telling_crm() as (tx, now):
        left = consent.opt_in(tx, handles, source, now)
    print("Lifted. Nothing that was cancelled is sent again.")
    if left:
        print(f"Nothing can reach them until these are lifted too: {' '.join(left)}")


@contact.command()
def held(as_json: AsJson = False) -> None:
    """List the words that may be a refusal, and hold their speaker until you decide."""
    from viska_pipeline.realestate.outreach import doubts
    from viska_pipeline.realestate.outreach.services import quote

    with session("realestate") as app, app.db.connection() as connection:
        waiting = doubts.list_waiting(connection)
    lines = []
    for each in waiting:
        who = " ".join(filter(None, (each["contact"], each["name"])))
        lines.append(f"{who}, in {each['source']}: {quote(each['words'], 300)}")
    how = f"Decide with: viska contact decide PHONE {'|'.join(doubts.MEANINGS)}"
    tell(as_json, waiting, [*lines, how if waiting else "Nobody is held."])


@contact.command()
def decide(handle: Handle, meaning: Annotated[str, typer.Argument(help=_MEANINGS)]) -> None:
    """Say what a doubtful reply meant, which ends its hold."""
    from viska_pipeline.realestate.outreach import doubts

    with _telling_crm() as (tx, now):
        result = doubts.decide(
            tx, doubts.find_contact(tx, handle), meaning.lower(), "by command", now
        )
    print(printable(result))


@contact.command()
def takeover(handle: Handle) -> None:
    """Keep automation out of a conversation."""
    from viska_pipeline.realestate.contacts import people

    with session("realestate") as app, app.db.transaction() as tx:
        print(people.take_by_hand(tx, handle, app.now()))


@contact.command()
def release(handle: Handle) -> None:
    """Give a conversation back to automation."""
    from viska_pipeline.realestate.contacts import people

    with session("realestate") as app, app.db.transaction() as tx:
        print(people.give_back(tx, handle))


@contextmanager
def _telling_crm() -> Iterator[tuple["Tx", datetime]]:
    """A transaction whose DND reaches the CRM at once, since no worker may be running."""
    with session("realestate") as app:
        with app.db.transaction() as tx:
            yield tx, app.now()
        for name in ("crm-dnd", "crm-hold"):
            app.courier.deliver(app.channels[name])
