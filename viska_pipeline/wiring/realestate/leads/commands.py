"""`viska columns` and `viska mappings`."""

from pathlib import Path
from typing import Annotated

import typer

from viska_pipeline.cli.choices import Columns, HeaderRow, Sheets, choose
from viska_pipeline.cli.output import print_json, print_listing, print_table, printable
from viska_pipeline.cli.tree import AsJson, cli, session


@cli.command()
def columns(
    path: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A lead file.")],
    header_row: HeaderRow = None,
    sheets: Sheets = None,
    columns: Columns = None,
    as_json: AsJson = False,
) -> None:
    """Show how each column of a lead file would be read, without importing it."""
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.realestate.leads.layouts import preview
    from viska_pipeline.wiring.realestate.leads.feature import catalogue

    choice = choose(header_row, sheets, columns)
    with session() as app:
        known, today = catalogue(app), app.now().date()
        shown = [preview(t, known, today) for t in read_tables(path, path.name, known, choice)]
    if as_json:
        print_json(shown)
    for sheet in [] if as_json else shown:
        verdict = f"read as {sheet.layout}" if sheet.has_address else "no address column"
        header = f", header at line {sheet.header_line}" * bool(sheet.header_line)
        left = f"; {sheet.passed_over}, so read only with --sheet" * bool(sheet.passed_over)
        print(printable(f"{sheet.sheet or path.name}: {verdict}{header}{left}"))
        rows = [(each.header, each.meaning, each.example, each.note) for each in sheet.columns]
        print_table(("header", "meaning", "example", "note"), rows)


@cli.command()
def mappings(
    delete: Annotated[str | None, typer.Option(help="The name of a mapping to delete.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the saved column mappings of lead lists, or delete one."""
    from viska_pipeline.realestate.leads.mappings import delete_mapping, list_mappings
    from viska_pipeline.wiring.realestate.leads.feature import catalogue

    with session() as app, app.db.transaction() as tx:
        if delete:
            delete_mapping(tx, delete, catalogue(app))
        saved = list_mappings(tx)
    rows = [(each["name"], *column) for each in saved for column in each["columns"].items()]
    print_listing(as_json, saved, ("mapping", "header", "meaning"), rows)
