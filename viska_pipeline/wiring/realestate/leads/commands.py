"""`viska columns`."""

from pathlib import Path
from typing import Annotated

import typer

from viska_pipeline.cli.tree import AsJson, cli, session


@cli.command()
def columns(
    path: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A lead file.")],
    as_json: AsJson = False,
) -> None:
    """Show how each column of a lead file would be read, without importing it."""
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.cli.output import print_json, print_table, printable
    from viska_pipeline.realestate.leads.layouts import preview
    from viska_pipeline.wiring.realestate.leads.feature import catalogue

    with session() as app:
        known = catalogue(app)
        sheets = [preview(table, known) for table in read_tables(path, path.name, known)]
    if as_json:
        print_json(sheets)
    for sheet in [] if as_json else sheets:
        verdict = f"read as {sheet.layout}" if sheet.has_address else "no address column"
        print(printable(f"{sheet.sheet or path.name}: {verdict}"))
        rows = [(column.header, column.meaning, column.example) for column in sheet.columns]
        print_table(("header", "meaning", "example"), rows)
