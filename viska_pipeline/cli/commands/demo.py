"""`viska demo`."""

from pathlib import Path
from typing import Annotated

import typer

from viska_pipeline.cli.commands.serve import serve_home
from viska_pipeline.cli.tree import cli, fail
from viska_pipeline.core.faults import ViskaError


@cli.command()
def demo(
    serve: Annotated[bool, typer.Option(help="Afterwards, serve the UIs until stopped.")] = True,
    home: Annotated[
        Path | None, typer.Option(help="An empty folder, or an earlier demo's.", file_okay=False)
    ] = None,
) -> None:
    """Run a whole invented day against simulated vendors, in a home of its own."""
    from viska_pipeline.demo.play import performance

    try:
        with performance(home) as played:
            if serve:
                serve_home(played)
    except ViskaError as fault:
        fail(str(fault))
