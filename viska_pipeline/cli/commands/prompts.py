"""`viska prompts`."""

from typing import Annotated

import typer

from viska_pipeline.cli.output import print_table
from viska_pipeline.cli.tree import cli, session


@cli.command()
def prompts(
    name: Annotated[str | None, typer.Argument(help="A prompt to copy into the home.")] = None,
) -> None:
    """List the language model's prompts, or print the path of your own copy of one."""
    from viska_pipeline.core.vendors.prompts import Prompts

    with session() as app:
        files = Prompts(app.home)
        if name:
            print(files.copy_out(name))
        else:
            print_table(["prompt", "file in use"], ([n, files.find(n)] for n in files.names()))
