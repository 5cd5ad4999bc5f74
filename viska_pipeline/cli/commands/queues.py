"""The operator's hands on the inbox and the outbox."""

from typing import Annotated

import typer

from viska_pipeline.cli.output import print_rows, printable
from viska_pipeline.cli.tree import AsJson, cli, fail, session

inbox = typer.Typer(rich_markup_mode=None)
outbox = typer.Typer(rich_markup_mode=None)
cli.add_typer(inbox, name="inbox")
cli.add_typer(outbox, name="outbox")

Ids = Annotated[list[int], typer.Argument(help="Ids from the list.")]


def _show(query: str, as_json: bool) -> None:
    with session() as app:
        found = app.db.rows(query)
    print_rows(as_json, found, "Nothing is waiting.")


def _confirm(changed: int, asked: list[int], verb: str) -> None:
    print(f"{changed} {verb}.")
    if changed < len(set(asked)):
        fail(f"{len(set(asked)) - changed} could not be {verb}: not found, or past that stage")


@inbox.callback(invoke_without_command=True)
def list_inbox(context: typer.Context, as_json: AsJson = False) -> None:
    """List the arrivals that are pending or parked, or retry or dismiss them."""
    if not context.invoked_subcommand:
        _show(
            "SELECT id, kind, status, date_trunc('second', received_at) AS received_at, name,"
            " reason FROM inbox WHERE status IN ('pending', 'parked') ORDER BY id",
            as_json,
        )


@inbox.command("retry")
def retry_arrivals(ids: Ids) -> None:
    """Handle parked arrivals again, now."""
    from viska_pipeline.core.incoming.inbox import retry

    with session() as app, app.db.connection() as connection:
        again = [each for each in ids if retry(connection, [each], app.now())]
        receipts = [app.inbox.process(each) for each in again]
    for receipt in receipts:
        reason = f"; {printable(receipt.reason)}" if receipt.reason else ""
        print(f"{receipt.id}: {receipt.status}{reason}")
    _confirm(len(again), ids, "retried")
    raise typer.Exit(any(receipt.status in ("parked", "pending") for receipt in receipts))


@inbox.command()
def dismiss(ids: Ids) -> None:
    """Give up on parked arrivals. They stay stored, and can still be retried."""
    from viska_pipeline.core.incoming import inbox as arrivals

    with session() as app, app.db.transaction() as tx:
        changed = arrivals.dismiss(tx, ids)
    _confirm(changed, ids, "dismissed")


@outbox.callback(invoke_without_command=True)
def list_outbox(context: typer.Context, as_json: AsJson = False) -> None:
    """List the messages that have not gone out, or approve, cancel or resolve them."""
    if not context.invoked_subcommand:
        _show(
            "SELECT id, channel, status, date_trunc('second', due_at) AS due_at, reason, payload"
            " FROM outbox WHERE status NOT IN ('sent', 'expired', 'cancelled') ORDER BY id",
            as_json,
        )


@outbox.command()
def approve(ids: Ids) -> None:
    """Let held messages go although their channel is disarmed."""
    from viska_pipeline.core.outgoing import outbox as messages

    with session() as app, app.db.transaction() as tx:
        changed = messages.approve(tx, ids, app.now())
    _confirm(changed, ids, "approved")


@outbox.command()
def cancel(ids: Ids) -> None:
    """Cancel messages that have not been sent."""
    from viska_pipeline.core.outgoing import outbox as messages

    with session() as app, app.db.transaction() as tx:
        changed = messages.withdraw(tx, ids, app.now())
    _confirm(changed, ids, "cancelled")


@outbox.command()
def resolve(
    ids: Ids,
    sent: Annotated[bool, typer.Option("--sent/--not-sent", help="What you found at the vendor.")],
) -> None:
    """Settle messages whose outcome is unknown. One that was not sent is queued again."""
    from viska_pipeline.core.outgoing import outbox as messages

    with session() as app, app.db.transaction() as tx:
        changed = messages.resolve(tx, ids, sent, app.now())
    _confirm(changed, ids, "resolved")


def _switch(channel: str, armed: bool) -> None:
    from viska_pipeline.core.outgoing import outbox as messages

    with session() as app, app.db.transaction() as tx:
        names = [each.name for each in app.channels.values() if each.has_switch(tx)]
        if channel not in names:
            fail(f"the channels that can be armed are: {', '.join(names) or 'none'}")
        if armed:
            messages.arm(tx, channel, app.now())
        else:
            messages.disarm(tx, channel)
    print(f"{channel} is {'armed' if armed else 'disarmed'}.")


@cli.command()
def arm(channel: str) -> None:
    """Let a channel send. Held messages go out, unless they have expired."""
    _switch(channel, True)


@cli.command()
def disarm(channel: str) -> None:
    """Hold a channel's messages until each is approved."""
    _switch(channel, False)
