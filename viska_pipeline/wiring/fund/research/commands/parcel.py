"""`viska parcel`."""

from pathlib import Path
from typing import Annotated, NoReturn

import typer

from viska_pipeline.cli.output import print_answer, print_json, printable, progress_bar
from viska_pipeline.cli.tree import AsJson, fail, group, session
from viska_pipeline.core.monitoring.redact import plain

parcel = group("parcel", "Check, export and revise research parcels.")


def _report(faults: dict[str, list[str]], subject: str, passed: str, as_json: bool) -> NoReturn:

    if as_json:
        print_json([{subject: name, "ok": not its, "faults": its} for name, its in faults.items()])
    else:
        for name, found in faults.items():
            for fault in found:
                print(printable(f"{name}: {fault}"))
        print(f"{sum(not found for found in faults.values()):,} of {len(faults):,} {passed}")
    raise typer.Exit(any(faults.values()))


@parcel.command()
def check(
    paths: Annotated[
        list[Path], typer.Argument(help="Parcels, or folders of them.", readable=False)
    ],
    as_json: AsJson = False,
) -> None:
    """Check files against the parcel profile. Exits 1, naming each fault, unless all conform."""
    from viska_pipeline.fund.research.export import check_file

    files = [f for path in paths for f in (sorted(path.rglob("*.md")) if path.is_dir() else [path])]
    if not files:
        fail("there is no .md file in that folder")
    _report({plain(str(file)): check_file(file) for file in files}, "file", "conform", as_json)


@parcel.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    figures: Annotated[bool, typer.Option(help="Also write their images, to figures/.")] = False,
    as_json: AsJson = False,
) -> None:
    """Write the current parcels as *.okf.md."""
    from viska_pipeline.fund.research.export import export_all

    with session("fund") as app, app.db.connection() as connection:
        written = export_all(connection, folder, app.blobs if figures else None)
    print_answer(as_json, {"parcels": written}, f"{written:,} parcels are in {folder}")


@parcel.command()
def verify(
    parcel_ids: Annotated[list[str] | None, typer.Argument(metavar="[PARCEL-ID]...")] = None,
    as_json: AsJson = False,
) -> None:
    """Extract parcels again, all by default, and name any extractor drift. Stores nothing."""
    from viska_pipeline.fund.research import revising, store
    from viska_pipeline.wiring.fund.research.feature import library

    with session("fund") as app, app.db.connection() as connection:
        named = [store.read_one(connection, parcel_id) for parcel_id in parcel_ids or ()]
        faults = {
            stored.parcel_id: revising.verify(app.once(library), stored)
            for stored in named or store.read_current(connection)
        }
    _report(faults, "parcel_id", "show no drift", as_json)


@parcel.command()
def revise(
    parcel_id: Annotated[str | None, typer.Argument(metavar="[PARCEL-ID]")] = None,
    every: Annotated[
        bool, typer.Option("--all", help="Every PDF's parcel that an older converter made.")
    ] = False,
    arrival: Annotated[
        int | None, typer.Option(help="The refused arrival that holds an edited copy of the post.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Extract a parcel again, and store the result as a new revision if it differs."""
    from viska_pipeline.fund.research import revising
    from viska_pipeline.wiring.fund.research.feature import count_threads, library

    if every == bool(parcel_id) or (every and arrival is not None):
        raise typer.BadParameter("give a parcel's id, or else --all by itself")
    if not parcel_id:
        with session("fund") as app, progress_bar("Revising parcels") as progress:
            faults = revising.revise_due(app.once(library), count_threads(app), progress)
        _report(faults, "parcel_id", "parcels that were due are revised", as_json)
    with session("fund") as app:
        loaded = revising.revise(app.once(library), parcel_id, arrival)
    print_answer(as_json, loaded, f"{loaded.decision}: the current parcel is {loaded.parcel_id}")


@parcel.command()
def supersede(old: str, new: str) -> None:
    """Deprecate parcel OLD in favour of parcel NEW, such as a broker's corrected PDF."""
    from viska_pipeline.fund.research import loader

    with session("fund") as app, app.db.connection() as connection:
        loader.supersede(connection, old, new, app.now().date())
    print(f"{old} is deprecated, and superseded by {new}")
