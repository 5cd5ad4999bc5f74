"""`viska undo`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from viska_pipeline.cli.output import print_json, printable
from viska_pipeline.cli.tree import AsJson, cli, fail, session

if TYPE_CHECKING:
    from viska_pipeline.core.incoming.arrivals import Undone


@cli.command()
def undo(
    receipt_id: Annotated[int, typer.Argument(metavar="ID", min=0, max=2**62, help="A receipt.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what an import of leads, deeds, filings or a roll changed, and take it back."""
    from viska_pipeline.core.incoming import inbox, undoing

    with session() as app, app.db.connection() as tx:
        if not yes:
            changes = undoing.preview(tx, app.kinds, receipt_id, app.now())
            name = printable(inbox.receipt(tx, receipt_id).name)
            typer.echo(_tell(f"Undoing receipt {receipt_id} ({name}) means:", changes), err=as_json)
            typer.echo("Take it back? [y/N] ", nl=False, err=True)
            if sys.stdin.readline().strip().lower() not in ("y", "yes"):
                fail("nothing was changed; --yes takes it back without asking")
        changes = undoing.undo(tx, app.kinds, receipt_id, app.now())
    if as_json:
        print_json({"id": receipt_id, "counts": changes.counts, "notes": changes.notes})
    else:
        print(_tell(f"Receipt {receipt_id} is undone, and its file can be sent again.", changes))


def _tell(title: str, changes: "Undone") -> str:
    counts = [f"{count:>9,}  {name}" for name, count in changes.counts.items()]
    return "\n".join([title, *(counts or ["  No row changes."]), *changes.notes])
