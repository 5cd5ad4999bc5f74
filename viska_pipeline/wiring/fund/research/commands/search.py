"""`viska search` and `viska embeddings`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from viska_pipeline.cli.output import print_json, printable
from viska_pipeline.cli.tree import AsJson, cli, group, session

_DAY = ["%Y-%m-%d"]


@cli.command()
def search(
    words: Annotated[
        list[str] | None,
        typer.Argument(help='A question, words, "a phrase", -not. None lists the newest.'),
    ] = None,
    source: Annotated[
        list[str] | None,
        typer.Option(help="A broker or publication, or `broker` or `substack`. May be repeated."),
    ] = None,
    holding: Annotated[str | None, typer.Option(help="A symbol, name or alias.")] = None,
    since: Annotated[
        datetime | None,
        typer.Option("--since", "--from", formats=_DAY, help="First day published."),
    ] = None,
    until: Annotated[
        datetime | None, typer.Option("--until", "--to", formats=_DAY, help="Last day published.")
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=1000)] = 10,
    page: Annotated[int, typer.Option(min=1, help="Each page holds `--limit` parcels.")] = 1,
    as_json: AsJson = False,
) -> None:
    """Search the research parcels, best match first."""
    from viska_pipeline.fund.research.search import Query
    from viska_pipeline.wiring.fund.research.searching import search_parcels

    with session("fund") as app:
        days = (since.date() if since else None, until.date() if until else None)
        typed, offset = " ".join(words or ()), (page - 1) * limit
        query = Query(typed, source or (), *days, limit, offset, holding)
        hits, has_more, understood, caveat = search_parcels(app, query)
    if caveat:
        typer.echo(f"viska: searched by words alone: {caveat}", err=True)
    if as_json:
        print_json(hits)
        return
    if understood:
        print(printable(f"Read as: {understood}."))
    for hit in hits:
        preview = " (preview)" if hit.truncated else ""
        print(printable(f"{hit.day}  {hit.source}  {hit.title}{preview}  {hit.parcel_id}"))
        print(f"    {f'p. {hit.page}: ' if hit.page else ''}{printable(hit.snippet)}")
    if not hits:
        print("No parcel matches.")
    if has_more:
        print(f"There are more: add --page {page + 1}.")


embeddings = group("embeddings", "Set up search by meaning on this machine.")


@embeddings.command()
def fetch() -> None:
    """Download a small embedding model (23 MB) from Hugging Face. It needs no account."""
    from viska_pipeline.adapters import local_embeddings
    from viska_pipeline.fund.research.settings import EmbeddingSettings

    with session("fund") as app:
        chosen = app.section(EmbeddingSettings).folder
        folder = app.home / (chosen or Path("model")).expanduser()
    if (folder / "model.onnx").exists():
        print(f"{folder} holds a model already.")
    else:
        local_embeddings.fetch(folder)
        print(f"{local_embeddings.MODEL} is in {folder}.")
    if not chosen:
        print('To use it, set folder = "model" under [embeddings] in viska.toml.')
    print("`viska run research` embeds the parcels that are stored.")
