"""`viska gates`."""

from typing import Annotated

import typer

from viska_pipeline.cli.output import print_listing
from viska_pipeline.cli.tree import AsJson, cli, fail, session

gates = typer.Typer(rich_markup_mode=None)
cli.add_typer(gates, name="gates")


@gates.callback(invoke_without_command=True)
def ask(context: typer.Context, as_json: AsJson = False) -> None:
    """Ask every gate now, and list those that fail. Exits 1 if any does."""
    if context.invoked_subcommand:
        return
    from viska_pipeline.definitions.gates import list_gates

    with session() as app:
        verdicts = {str(gate): gate.judge(app) for gate in list_gates(app)}
    failing = {name: verdict.reason for name, verdict in verdicts.items() if not verdict.ok}
    listed = [{"gate": name, "ok": v.ok, "reason": v.reason} for name, v in verdicts.items()]
    if as_json or failing:
        print_listing(as_json, listed, ["gate", "reason"], failing.items())
    else:
        print(f"All {len(verdicts)} gates pass.")
    raise typer.Exit(bool(failing))


@gates.command()
def accept(
    tables: Annotated[list[str], typer.Argument(help="Tables whose rows_landed fails.")],
    note: Annotated[str, typer.Option(help="What happened to the rows.")],
) -> None:
    """Accept that rows are gone for good. Any further loss fails the gate again."""
    from viska_pipeline.core.monitoring.gates import ROWS_LANDED, accept_loss
    from viska_pipeline.definitions.gates import list_gates

    with session() as app, app.db.transaction() as tx:
        known = {str(gate): gate for gate in list_gates(app) if gate.check.name == ROWS_LANDED}
        for table in tables:
            gate = known.get(
                f"{table.removesuffix(f':{ROWS_LANDED}')}:{ROWS_LANDED}".replace(".", "/")
            )
            if not gate:
                fail(f"{table} has no {ROWS_LANDED} gate, and any other gate must be mended")
            accept_loss(tx, gate.table, gate.check.judge(app), note, app.now())
    print(f"Accepted the loss in {', '.join(tables)}.")
