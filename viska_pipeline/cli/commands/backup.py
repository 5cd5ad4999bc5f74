"""`viska backup` and `viska restore`."""

from pathlib import Path
from typing import Annotated

import typer

from viska_pipeline.cli.tree import cli, session


@cli.command()
def backup(file: Annotated[Path, typer.Argument(help="The archive to write.")]) -> None:
    """Save the database and stored files together. Viska may be running."""
    from viska_pipeline.bootstrap.backup import back_up
    from viska_pipeline.cli.output import progress_bar

    with session() as app, progress_bar("Backing up"):
        stored = back_up(app, file)
    print(f"Wrote {file}: the database and {stored:,} stored files.")
    print("viska.toml and browser profiles hold logins, and are not in it.")


@cli.command()
def restore(file: Annotated[Path, typer.Argument(help="An archive from `viska backup`.")]) -> None:
    """Fill a new home from a backup. It sends nothing until it is armed again."""
    from viska_pipeline.bootstrap import backup as archives
    from viska_pipeline.cli.output import progress_bar
    from viska_pipeline.worker.stack import only_stack

    with session() as app, only_stack(app), progress_bar("Restoring"):
        stored, remarks = archives.restore(app, file)
    print(f"Restored the database and {stored:,} stored files into {app.home}.")
    for remark in remarks:
        print(remark)
    print("Every channel is disarmed. Review `viska outbox`, then `viska arm` each one.")
