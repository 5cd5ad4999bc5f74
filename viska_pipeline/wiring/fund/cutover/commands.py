"""`viska old-tables`."""

from pathlib import Path
from typing import Annotated

import typer

from viska_pipeline.cli.output import print_json, print_table
from viska_pipeline.cli.tree import AsJson, cli, fail
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import redact


@cli.command("old-tables")
def old_tables(
    url: Annotated[str, typer.Argument(help="The old database. Put its password in PGPASSWORD.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder for the files.")],
    parcel_schema: Annotated[str, typer.Option(help="Where okf_parcels is.")] = "public",
    book_schema: Annotated[str, typer.Option(help="Where positions and trades are.")] = "trading",
    as_json: AsJson = False,
) -> None:
    """Write the fund's old Postgres tables as parcels and Flex statements, for `viska ingest`."""

    import psycopg

    from viska_pipeline.fund.cutover.book import write_statements
    from viska_pipeline.fund.cutover.parcels import write_parcels

    try:
        if folder.exists() and any(folder.iterdir()):
            fail(f"{folder} is not empty; name a new folder")
        with psycopg.connect(url, connect_timeout=10) as old:
            old.read_only, old.isolation_level = True, psycopg.IsolationLevel.REPEATABLE_READ
            # A role that row security would show only some rows gets an error instead.
            old.execute("set local row_security = off")
            folder.mkdir(0o700, parents=True, exist_ok=True)
            moved = [
                *write_parcels(old, parcel_schema, folder / "parcels"),
                *write_statements(old, book_schema, folder / "flex"),
            ]
    except (psycopg.Error, OSError, Refused) as fault:
        fail(f"the old tables were not all written: {redact(str(fault).strip())}")
    if not moved:
        fail(f"it has no {parcel_schema}.okf_parcels, and no table in {book_schema}")
    if as_json:
        print_json([each._asdict() for each in moved])
        return
    print_table(("Table", "Rows", "Written", "Note"), moved)
    for each in sorted(folder.iterdir()):
        print(f"Next: viska ingest {each.name} {each}")
