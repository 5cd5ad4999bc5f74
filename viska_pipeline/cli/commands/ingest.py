"""`viska ingest`."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from viska_pipeline.cli.choices import Columns, HeaderRow, Sheets, choose
from viska_pipeline.cli.output import print_json, printable, progress_bar
from viska_pipeline.cli.starting import starting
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
    header_row: HeaderRow = None,
    sheets: Sheets = None,
    columns: Columns = None,
    as_json: AsJson = False,
) -> None:
    """Land files and process them now. Exits 1 if any is refused."""
    with ExitStack() as stack:
        with starting():
            from viska_pipeline.core.incoming.landing import files_under

            meta = choose(header_row, sheets, columns).as_meta()
            if meta and kind != "leads":
                fail("--header-row, --sheet and --column are for lead lists")
            app = stack.enter_context(session())
            chosen = app.file_kind(kind)
            files: list[Path] = []
            for path in paths:
                files += files_under(path, chosen.ignored_suffixes) if path.is_dir() else [path]
        if not files:
            fail("there is no file in that folder")
        receipts: list[FileReceipt] = []
        cancelled = None
        try:
            _ingest_all(app, chosen, files, meta, receipts)
        except KeyboardInterrupt as interrupt:
            receipts = _cancel_unfinished(app, receipts)
            left = f"{len(files) - len(receipts):,} of {len(files):,} file(s)"
            cancelled = str(interrupt) or f"{left} were not imported, and will not be"
        # Before the database stops, which another Ctrl-C could cut short.
        _show(receipts, as_json, has_options=bool(meta))
    if cancelled:
        fail(f"cancelled: {cancelled}", 130)
    raise typer.Exit(any(receipt.status == "refused" for receipt in receipts))


def _show(receipts: list["FileReceipt"], as_json: bool, *, has_options: bool) -> None:
    if as_json:
        print_json(receipts)
    for receipt in [] if as_json else receipts:
        counts = ", ".join(f"{count:,} {name}" for name, count in receipt.rows.items() if count)
        number = f"receipt {receipt.id}" if receipt.id else None
        details = (counts and f"{receipt.rows_in:,} in: {counts}", receipt.reason, number)
        print(printable("; ".join(filter(None, (f"{receipt.file}: {receipt.status}", *details)))))
        if has_options and receipt.status == "duplicate":
            print(f"To read it with these options, run `viska undo {receipt.id}` first.")


def _ingest_all(
    app: "App", kind: "Kind", files: list[Path], meta: dict[str, Any], receipts: list["FileReceipt"]
) -> None:
    """Adds to `receipts` as it goes, so that they outlast a Ctrl-C."""

    from viska_pipeline.core.incoming.ingest import ingest_file

    take = partial(ingest_file, app.db, app.inbox, kind.name, meta=meta)
    if len(files) == 1:
        with progress_bar(files[0].name) as progress:
            return receipts.append(take(files[0], progress))
    with progress_bar(f"{len(files):,} files") as progress:
        if kind.workers == 1:
            # On the main thread, Ctrl-C interrupts the file in hand.
            for file in files:
                receipts.append(take(file))
                progress(len(receipts), len(files))
            return None
        pool = ThreadPoolExecutor(kind.workers)
        tasks = [pool.submit(take, file) for file in files]
        try:
            for number, task in enumerate(tasks, 1):
                task.result()
                progress(number, len(files))
        finally:
            pool.shutdown(cancel_futures=True)
            receipts += (task.result() for task in tasks if not task.cancelled())


def _cancel_unfinished(app: "App", receipts: list["FileReceipt"]) -> list["FileReceipt"]:
    """Ctrl-C also ends the programs that read scans, and such a file would be tried again."""
    from viska_pipeline.core.incoming.inbox import cancel

    with app.db.connection() as connection:
        return [each for each in receipts if not (each.id and cancel(connection, each.id))]
