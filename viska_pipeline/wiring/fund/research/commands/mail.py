"""`viska mail`."""

from collections import Counter
from typing import Annotated

import typer

from viska_pipeline.cli import output
from viska_pipeline.cli.tree import AsJson, group, session

mail = group("mail", "List the research mail that was skipped, and take its senders in.")

_SENDER = "An address, or a whole domain."


@mail.command()
def skipped(
    sender: Annotated[str | None, typer.Argument(help="List this sender's messages.")] = None,
    as_json: AsJson = False,
) -> None:
    """List skipped mail by sender, with the reasons."""
    from viska_pipeline.fund.research.mail import store

    with session("fund") as app, app.db.connection() as tx:
        one = sender and store.parse_sender(sender)
        found = store.list_skipped(tx, one) if one else store.count_skipped(tx)
    if as_json:
        output.print_json(found)
    elif not found:
        print("No mail has been skipped" + (" from that sender" if sender else ""))
    elif sender:
        lines = ([e["id"], e["sent_at"].date(), e["subject"], e["reason"]] for e in found)
        output.print_table(["arrival", "sent", "subject", "why"], lines)
    else:
        why = store.say_reasons
        lines = (
            [e["sender"], e["latest_at"].date(), e["subject"], why(e["reasons"])] for e in found
        )
        output.print_table(["sender", "latest", "subject", "skipped"], lines)
        print("`viska mail take SENDER` takes a sender in, past mail included.")


@mail.command()
def take(
    sender: Annotated[str, typer.Argument(help=_SENDER)],
    publisher: Annotated[
        str | None, typer.Option(help="Its house, if its domain does not say.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make parcels of the text of a sender's mail, past and future."""
    from viska_pipeline.fund.research.mail import store

    ended: Counter[str] = Counter()
    with session("fund") as app, output.progress_bar("Reading past mail") as progress:
        past = app.db.call(store.add_sender, sender, publisher, app.now())
        for inbox_id in past:
            ended[app.inbox.process(inbox_id).status] += 1
            progress(ended.total(), len(past))
    named, refused = store.parse_sender(sender), ended["parked"] + ended["pending"]
    counts = {"parcels": ended["done"], "repeats": ended["duplicate"], "refused": refused}
    told = ", ".join(f"{name} {count:,}" for name, count in counts.items() if count)
    words = f"{named} is taken in. Of its past mail: {told or 'nothing to take'}."
    output.print_answer(as_json, {"sender": named, **counts, "skipped": ended["skipped"]}, words)
    raise typer.Exit(bool(refused))


@mail.command()
def drop(sender: Annotated[str, typer.Argument(help=_SENDER)]) -> None:
    """Stop taking the text of a sender's mail. Its parcels stay, and its PDFs are still taken."""
    from viska_pipeline.fund.research.mail import store

    with session("fund") as app, app.db.connection() as tx:
        store.remove_sender(tx, sender)
    print(f"{store.parse_sender(sender)} is no longer a named sender")


@mail.command()
def senders(as_json: AsJson = False) -> None:
    """List the senders that have been taken in."""
    from viska_pipeline.fund.research.mail import store

    with session("fund") as app, app.db.connection() as tx:
        named = store.list_named(tx)
    lines = ([each["sender"], each["publisher"], each["named_at"].date()] for each in named)
    output.print_listing(as_json, named, ["sender", "publisher", "since"], lines)
