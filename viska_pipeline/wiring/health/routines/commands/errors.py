"""`viska errors`."""

from typing import Annotated

import typer

from viska_pipeline.cli.output import print_rows, printable
from viska_pipeline.cli.tree import AsJson, cli, session

errors = typer.Typer(rich_markup_mode=None)
cli.add_typer(errors, name="errors")

Ids = Annotated[list[int], typer.Argument(help="Ids from the list.", min=1, max=2**62)]


@errors.callback(invoke_without_command=True)
def list_errors(
    context: typer.Context,
    domain: Annotated[
        str | None, typer.Option(help="Such as realestate, fund, nimbus or couriernet.")
    ] = None,
    closed: Annotated[bool, typer.Option("--closed", help="List closed ones instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open incidents, or retry or close them."""
    if context.invoked_subcommand:
        return
    from viska_pipeline.bootstrap.platform.queues import replay_spools
    from viska_pipeline.health.incidents import read_incidents
    from viska_pipeline.health.timetable import show

    with session() as app, app.db.connection() as connection:
        replay_spools(app)
        found = read_incidents(connection, closed=closed, domain=domain)
    names = ["id", "severity", "occurrences", "last_at", "workflow", "node", "message"]
    names += ["resolution_notes"] * closed
    shown = found if as_json else [row | {"last_at": show(row["last_at"])} for row in found]
    print_rows(as_json, shown, f"No incident is {'closed' if closed else 'open'}.", names)


@errors.command()
def retry(ids: Ids) -> None:
    """Handle an incident's parked arrivals again now, and queue its failed messages."""
    from viska_pipeline.health import incidents

    with session() as app:
        with app.db.transaction() as tx:
            retried = [incidents.retry(tx, each, app.now()) for each in dict.fromkeys(ids)]
        receipts = [app.inbox.process(arrival) for each in retried for arrival in each.inbox_ids]
    for receipt in receipts:
        print(f"Arrival {receipt.id}: {receipt.status}. {printable(receipt.reason)}".rstrip())
    if messages := sum(each.messages for each in retried):
        print(f"{messages} messages are queued again.")
    raise typer.Exit(any(receipt.status in ("parked", "pending") for receipt in receipts))


@errors.command()
def close(
    ids: Ids, note: Annotated[str, typer.Option(help="What was wrong, and what changed.")]
) -> None:
    """Close incidents, with all their occurrences."""
    from viska_pipeline.health import incidents

    with session() as app, app.db.connection() as connection:
        print(f"{incidents.close(connection, ids, note, app.now())} closed.")
