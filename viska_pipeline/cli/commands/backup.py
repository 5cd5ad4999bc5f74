"""`viska backup` and `viska restore`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from viska_pipeline.cli.output import printable, progress_bar
from viska_pipeline.cli.tree import cli, fail, session

_NOT_WHOLE = 3


@cli.command()
def backup(
    file: Annotated[
        Path | None,
        typer.Argument(
            help="An archive that stands alone. Without it, one joins the nightly ones."
        ),
    ] = None,
    drop_older: Annotated[
        bool, typer.Option("--drop-older", help="If it is whole, delete those before it.")
    ] = False,
) -> None:
    """Save and verify the database and stored files. Exits 3 if something had to be left out."""
    from viska_pipeline.bootstrap.backups import archive, rotation

    if file and drop_older:
        fail("--drop-older is for the nightly backups, so give no file", 2)
    with session() as app, progress_bar("Backing up"):
        if file:
            place, saved = str(file), archive.back_up(app, file)
        else:
            place, saved = rotation.take(app, drop_older=drop_older)
    print(f"Wrote and verified {place}: the database and {len(saved.files):,} stored files.")
    if saved.pooled:
        print(f"Its stored files are in {rotation.POOL}/ beside it: copy the whole folder.")
    print("viska.toml and browser profiles hold logins, and are not in it.")
    for line in saved.mended:
        print(printable(f"Mended: {line}."))
    _exit_on(saved.faults, "the backup holds all the rest; `viska ingest` of an original mends it")


@cli.command()
def restore(
    file: Annotated[
        str, typer.Argument(help="An archive, or a folder or s3:// URL of backups, for its last.")
    ],
) -> None:
    """Fill a new home from a backup, disarmed. Exits 3 if something could not be restored."""
    from viska_pipeline.bootstrap.backups import restoring
    from viska_pipeline.worker.stack import only_stack

    with session() as app, only_stack(app), progress_bar("Restoring"):
        done = restoring.restore(app, file)
    print(f"Restored the database and {done.files:,} stored files into {app.home}.")
    print(f"They came from {done.source}.")
    for remark in done.remarks:
        print(remark)
    print("Every channel is disarmed. Review `viska outbox`, then `viska arm` each one.")
    _exit_on(done.faults, "all the rest is restored")


def _exit_on(faults: Sequence[str], closing: str) -> None:
    for fault in faults:
        typer.echo(f"viska: {printable(fault)}", err=True)
    if faults:
        fail(f"{len(faults):,} fault(s): {closing}", _NOT_WHOLE)
