"""`viska ingest`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from viska_pipeline.cli.tree import AsJson, cli, fail, session

if TYPE_CHECKING:
    from viska_pipeline.bootstrap.app import App
    from viska_pipeline.core.incoming.arrivals import Kind
    from viska_pipeline.core.incoming.ingest import FileReceipt


@cli.command()
def ingest(
    kind: Annotated[
        str, typer.Argument(help="A folder name of landing/, such as leads, filings, flex or pdf.")
    ],
    paths: Annotated[list[Path], typer.Argument(help="Files or folders.", readable=False)],
    as_json: AsJson = False,
) -> None:
    """Land files and process them now. Exits 1 if any is refused."""
    from viska_pipeline.cli.output import print_json, printable
    from viska_pipeline.core.incoming.landing import files_under

    with session() as app:
        chosen = app.file_kind(kind)
        files: list[Path] = []
        for path in paths:
            files += files_under(path, chosen.ignored_suffixes) if path.is_dir() else [path]
        if not files:
            fail("there is no file in that folder")
        receipts = _ingest_all(app, chosen, files)
    if as_json:
        print_json(receipts)
    for receipt in [] if as_json else receipts:
        counts = ", ".join(f"{count:,} {name}" for name, count in receipt.rows.items() if count)
        details = (counts and f"{receipt.rows_in:,} in: {counts}", receipt.reason)
        print(printable("; ".join(filter(None, (f"{receipt.file}: {receipt.status}", *details)))))
    raise typer.Exit(any(receipt.status == "refused" for receipt in receipts))


def _ingest_all(app: "App", kind: "Kind", files: list[Path]) -> list["FileReceipt"]:
    from concurrent.futures import ThreadPoolExecutor
    from functools import partial

    from viska_pipeline.cli.output import progress_bar
    from viska_pipeline.core.incoming.ingest import ingest_file

    take = partial(ingest_file, app.db, app.inbox, kind.name)
    if len(files) == 1:
        with progress_bar(files[0].name) as progress:
            return [take(files[0], progress)]
    receipts = []
    with (
        progress_bar(f"{len(files):,} files") as progress,
        ThreadPoolExecutor(kind.workers) as pool,
    ):
        # On the main thread, Ctrl-C interrupts the file in hand.
        for receipt in (pool.map if kind.workers > 1 else map)(take, files):
            receipts.append(receipt)
            progress(len(receipts), len(files))
    return receipts
