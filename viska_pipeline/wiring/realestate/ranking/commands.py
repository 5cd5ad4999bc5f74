"""`viska call-list` and `viska export`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from viska_pipeline.cli.output import print_rows, progress_bar
from viska_pipeline.cli.tree import AsJson, cli, session

if TYPE_CHECKING:
    from viska_pipeline.core.incoming.arrivals import Progress

Limit = Annotated[int | None, typer.Option(min=1, help="The most leads to take.")]
County = Annotated[str | None, typer.Option(help="Only this county.")]
OnList = Annotated[str | None, typer.Option("--list", help="Only leads on this list.")]
Tier = Annotated[str | None, typer.Option(help="Only this call tier, T1 to T5.")]


@cli.command("call-list")
def call_list(
    search: Annotated[list[str] | None, typer.Argument(metavar="[SEARCH]...")] = None,
    county: County = None,
    on_list: OnList = None,
    tier: Tier = None,
    limit: Annotated[int, typer.Option(help="How many to show.")] = 25,
    as_json: AsJson = False,
) -> None:
    """Show the top of the ranked call list."""

    from viska_pipeline.realestate.ranking.call_list import Filters, read_page
    from viska_pipeline.realestate.ranking.numbers import describe_gaps
    from viska_pipeline.wiring.realestate.ranking.feature import rescore

    filters = Filters(county, on_list, tier, " ".join(search or ()))
    with session("realestate") as app, app.db.connection() as connection:
        rescore(app)
        leads = read_page(connection, filters, app.now(), limit=limit).leads
        gaps = [] if as_json else list(describe_gaps(connection, filters, app.now()))
    shown = ["lead_id", "call_tier", "score_tier", "buybox_fit", "owner_name", "phone"]
    shown += ["screening", "address", "city", "auction_date"]
    none = "No lead to call. A lead needs a scrubbed phone; `viska prep start` finds phones."
    print_rows(as_json, leads, none, shown)
    for gap in gaps:
        print(gap)


def _counted(rows: Iterable[Any], progress: "Progress", total: int | None) -> Iterator[Any]:
    for done, row in enumerate(rows):
        if done % 5000 == 0:
            progress(done, total)
        yield row


@cli.command()
def export(
    kind: Annotated[
        Literal["calls", "scrub", "mail", "ghl"], typer.Argument(metavar="calls|scrub|mail|ghl")
    ],
    out: Annotated[
        Path | None, typer.Option(help="A .csv or .xlsx file. Without it, CSV is printed.")
    ] = None,
    county: County = None,
    on_list: OnList = None,
    tier: Tier = None,
    limit: Limit = None,
) -> None:
    """Export the call list, the numbers to scrub, a mailing list or GoHighLevel contacts."""

    from viska_pipeline.adapters.sheets import write_csv, write_sheet
    from viska_pipeline.realestate.ranking.call_list import Filters
    from viska_pipeline.realestate.ranking.exports import EXPORTS
    from viska_pipeline.realestate.ranking.numbers import describe_gaps
    from viska_pipeline.wiring.realestate.ranking.feature import rescore

    chosen, filters = EXPORTS[kind], Filters(county, on_list, tier)
    with session("realestate") as app:
        filters.parameters()
        rescore(app)
        with app.db.transaction() as tx, closing(chosen.rows(tx, filters, app.now())) as every:
            rows = islice(every, limit)
            if out:
                with progress_bar(out.name) as progress:
                    count = write_sheet(out, chosen.headers, _counted(rows, progress, limit))
            else:
                count = write_csv(sys.stdout, chosen.headers, rows)
        # An export that stops at its limit holds its cursor until here.
        with app.db.connection() as tx:
            gaps = list(describe_gaps(tx, filters, app.now())) if kind in ("calls", "ghl") else []
    typer.echo(f"{count:,} row(s){f' written to {out}' if out else ''}.", err=not out)
    for gap in gaps:
        typer.echo(gap, err=True)
