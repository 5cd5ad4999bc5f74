"""`viska sql`."""

import csv
import sys
from typing import Annotated

import typer

from viska_pipeline.cli.output import print_json, print_table
from viska_pipeline.cli.tree import AsJson, cli, fail, session
from viska_pipeline.core.parsing.spreadsheet import inert


def _warn(reason: str) -> None:
    typer.echo(f"viska: running with Viska's own database privileges, because {reason}", err=True)


@cli.command()
def sql(
    query: Annotated[str, typer.Argument(help="One statement.")],
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    write: Annotated[bool, typer.Option("--write", help="Allow INSERT, UPDATE, DELETE.")] = False,
    params: Annotated[
        list[str] | None, typer.Option("--param", help="A value for $1, then $2, and so on.")
    ] = None,
) -> None:
    """Run one SQL statement, read-only unless --write."""

    from orjson import Fragment

    from viska_pipeline.core.sql_console.json_text import to_json
    from viska_pipeline.core.sql_console.query import ReadOnly, Statement, run_statement

    if as_json and as_csv:
        fail("choose --json or --csv")
    with session() as app:
        statement = Statement(query, "command", params or (), may_write=write)
        try:
            answer = run_statement(app.db, statement, app.now(), _warn)
        except ReadOnly as fault:
            fail(f"{fault}; only INSERT, UPDATE and DELETE change data, with --write")
    if as_json:
        print_json(answer.records())
        return
    nested = (Fragment, list)
    cells = ([to_json(c) if isinstance(c, nested) else c for c in row] for row in answer.rows)
    if not answer.columns:
        print(answer.status)
    elif as_csv:
        csv.writer(sys.stdout, lineterminator="\n").writerows(
            map(inert, row) for row in (answer.columns, *cells)
        )
    else:
        print_table(answer.columns, cells)
