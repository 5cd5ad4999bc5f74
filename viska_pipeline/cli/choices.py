"""The options that say how a lead list is read, shared by `viska ingest` and `viska columns`."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from viska_pipeline.core.parsing.tables import Choice

HeaderRow = Annotated[
    int | None, typer.Option(min=0, help="The line of a lead list's header, or 0 if it has none.")
]
Sheets = Annotated[
    list[str] | None,
    typer.Option("--sheet", help="Read only this sheet of a lead list, hidden or not. Repeatable."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        help="Read a lead list's column, by header or position, as in 3=phone. Repeatable.",
    ),
]


def choose(header_row: int | None, sheets: list[str] | None, columns: list[str] | None) -> "Choice":
    from viska_pipeline.core.parsing.tables import Choice

    meanings = {}
    for given in columns or ():
        column, _, meaning = map(str.strip, given.rpartition("="))
        if not (column and meaning):
            raise typer.BadParameter(f"write {given!r} as HEADER=MEANING", param_hint="--column")
        meanings[column] = meaning
    lines = {} if header_row is None else {"": header_row}
    return Choice(sheets or (), lines, {"": meanings} if meanings else {})
