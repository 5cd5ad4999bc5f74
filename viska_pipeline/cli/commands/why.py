"""`viska why`."""

from typing import Annotated

import typer

from viska_pipeline.cli.output import print_json, printable
from viska_pipeline.cli.tree import AsJson, cli, fail, session


@cli.command()
def why(
    words: Annotated[list[str], typer.Argument(metavar="ID-OR-ADDRESS")],
    as_json: AsJson = False,
) -> None:
    """Show where a lead, parcel or signal came from, and each decision about it."""
    query = " ".join(words).strip()
    with session() as app:
        stories = [story for feature in app.features for story in feature.why(app, query)]
    if as_json:
        print_json(stories)
    for story in [] if as_json else stories:
        print(printable(story.title), *(f"  {printable(step)}" for step in story.steps), sep="\n")
    if not stories:
        fail(f"no lead, parcel or signal matches {query!r}")
