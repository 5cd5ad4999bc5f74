"""`viska cutover`."""

from pathlib import Path
from typing import Annotated

import typer

from viska_pipeline.cli.output import print_json, print_table, printable
from viska_pipeline.cli.tree import AsJson, group, session

commands = group("cutover", "Check the old system's exports, for `viska ingest cutover`.")


@commands.command()
def preview(
    paths: Annotated[list[Path], typer.Argument(exists=True, dir_okay=False, help="Exports.")],
    as_json: AsJson = False,
) -> None:
    """Show which export each file is and how its columns would be read, importing nothing."""
    from viska_pipeline.realestate.cutover.handlers import UNNAMED
    from viska_pipeline.wiring.realestate.cutover.feature import handlers

    with session("realestate") as app:
        sheets = [sheet for path in paths for sheet in handlers(app).preview(path)]
    if as_json:
        print_json(sheets)
    for sheet in [] if as_json else sheets:
        print(printable(f"{sheet.sheet}: {f'read as {sheet.export}' if sheet.export else UNNAMED}"))
        if sheet.columns:
            rows = [(column.header, column.meaning, column.example) for column in sheet.columns]
            print_table(("Header", "Read as", "Example"), rows)
        print()
