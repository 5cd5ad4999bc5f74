"""`viska search`."""

from datetime import datetime
from typing import Annotated

import typer

from viska_pipeline.cli.tree import AsJson, cli, session

_DAY = ["%Y-%m-%d"]


@cli.command()
def search(
    words: Annotated[list[str], typer.Argument(help='Words, "a phrase", this or that, -not.')],
    source: Annotated[
        list[str] | None,
        typer.Option(help="A broker or publication, or `broker` or `substack`. May be repeated."),
    ] = None,
    since: Annotated[
        datetime | None,
        typer.Option("--since", "--from", formats=_DAY, help="First day published."),
    ] = None,
    until: Annotated[
        datetime | None, typer.Option("--until", "--to", formats=_DAY, help="Last day published.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 10,
    as_json: AsJson = False,
) -> None:
    """Search the research parcels, best match first."""
    from viska_pipeline.cli.output import print_json, printable
    from viska_pipeline.fund.research.search import Query
    from viska_pipeline.wiring.fund.research.feature import search_parcels

    with session("fund") as app:
        days = (since.date() if since else None, until.date() if until else None)
        hits, caveat = search_parcels(app, Query(" ".join(words), source or (), *days, limit))
    if caveat:
        typer.echo(f"viska: searched by words alone: {caveat}", err=True)
    if as_json:
        print_json(hits)
        return
    for hit in hits:
        preview = " (preview)" if hit.truncated else ""
        print(printable(f"{hit.day}  {hit.source}  {hit.title}{preview}  {hit.parcel_id}"))
        print(f"    {printable(hit.snippet)}")
    if not hits:
        print("No parcel matches.")
