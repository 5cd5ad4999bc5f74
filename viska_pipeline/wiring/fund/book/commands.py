"""`viska gate flex` and `viska book`."""

from datetime import date, datetime
from typing import Annotated

import typer

from viska_pipeline.cli import output
from viska_pipeline.cli.tree import AsJson, fail, group, session

gate = group("gate", "Judge a gate, and exit with its code.")
book = group("book", "The broker's book: pull it, and look after its accounts.")

# A fault must never exit 2, which callers read as a stale book.
INDETERMINATE = 4
PULL_FAILED = 3

HeldId = Annotated[int, typer.Argument(min=1, max=2**62, help="Its number in `viska book held`.")]


@gate.command("flex")
def judge_book(
    expected: Annotated[
        str | None,
        typer.Option(metavar="YYYY-MM-DD", help="By default, the prior trading day."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = True,
) -> None:
    """Print the book's receipt. Exit 0 fresh, 2 stale, 3 pull failed, 4 indeterminate."""
    from viska_pipeline.fund.book.gate import judge_now
    from viska_pipeline.fund.book.settings import FlexSettings

    try:
        day = None if expected is None else date.fromisoformat(expected)
    except ValueError:
        fail(f"--expected must be a date such as 2026-08-14, not {expected!r}", INDETERMINATE)
    with session("fund", fault_code=INDETERMINATE) as app, app.db.connection() as connection:
        verdict = judge_now(connection, app.now(), app.section(FlexSettings).calendar, day)
    output.print_json(verdict.receipt())
    raise typer.Exit(verdict.code)


@book.command()
def pull(as_json: AsJson = False) -> None:
    """Pull the latest statement now. Exits 3 if none came."""
    from viska_pipeline.wiring.fund.book.feature import puller

    with session("fund") as app, output.progress_bar("Waiting for the broker") as progress:
        progress(0, None)
        outcome = puller(app).pull("on_demand")
        # With no worker running, this is what sends the alert.
        app.deliver()
    words = f"Pull {outcome.pull_id}: {outcome.status}. {outcome.reason or ''}"
    output.print_answer(as_json, outcome, words)
    raise typer.Exit(0 if outcome.status == "success" else PULL_FAILED)


@book.command()
def accounts(as_json: AsJson = False) -> None:
    """List each account with the date of its latest positions."""
    from viska_pipeline.fund.book.store import list_accounts

    with session("fund") as app, app.db.connection() as connection:
        found = list_accounts(connection)
    lines = (list(row.values()) for row in found)
    output.print_listing(as_json, found, ("account", "positions of", "retired after"), lines)


@book.command()
def held(as_json: AsJson = False) -> None:
    """List the statements that wait for a person, with the rows that each would remove."""
    from viska_pipeline.fund.book.held import list_held

    with session("fund") as app, app.db.connection() as connection:
        found = list_held(connection)
    headers, none = ("statement", "file", "would remove"), "No statement is held."
    output.print_listing(
        as_json, found, headers, ([e.inbox_id, e.name, e.removes] for e in found), none
    )


@book.command()
def accept(statement: HeldId) -> None:
    """Apply a held statement as a true restatement, and remove the rows that it lacks."""
    from viska_pipeline.wiring.fund.book.feature import accept_statement

    with session("fund") as app, output.progress_bar("Applying the statement") as progress:
        receipt = accept_statement(app, statement, progress)
    print(output.printable(f"Statement {statement} is applied. {receipt.reason or ''}").strip())


@book.command()
def reject(statement: HeldId) -> None:
    """Set a held statement aside. The book stays as it is, and the file is kept."""
    from viska_pipeline.fund.book import held

    with session("fund") as app, app.db.transaction() as tx:
        held.reject(tx, statement)
    print(f"Statement {statement} is rejected, and the book is unchanged.")


@book.command()
def retire(
    account: str,
    after: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="By default, the day of its last statement."),
    ] = None,
) -> None:
    """Stop expecting statements for a closed account. Its history stays."""
    from viska_pipeline.fund.book.store import retire_account

    with session("fund") as app, app.db.connection() as connection:
        last_day = retire_account(connection, account, after.date() if after else None)
    print(f"{account} no longer counts after {last_day}.")


@book.command()
def reinstate(account: str) -> None:
    """Count a retired account again."""
    from viska_pipeline.fund.book.store import set_retired_date

    with session("fund") as app, app.db.connection() as connection:
        set_retired_date(connection, account, None)
    print(f"{account} counts again.")
