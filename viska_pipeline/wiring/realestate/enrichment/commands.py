"""`viska prep`, `viska listings`, `viska wrong-number`, `viska call-list` and `viska export`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from viska_pipeline.cli.output import print_json, print_table, progress_bar, tell
from viska_pipeline.cli.tree import AsJson, cli, fail, group, session

if TYPE_CHECKING:
    from viska_pipeline.core.incoming.arrivals import Progress

prep = group("prep", "Find contacts for the leads that await one.")

Leads = Annotated[
    list[str] | None, typer.Argument(metavar="[LEAD]...", help="Ids or quoted addresses.")
]
Limit = Annotated[int | None, typer.Option(min=1, help="The most leads to take.")]
County = Annotated[str | None, typer.Option(help="Only this county.")]
OnList = Annotated[str | None, typer.Option("--list", help="Only leads on this list.")]
Tier = Annotated[str | None, typer.Option(help="Only this call tier, T1 to T5.")]


def _work(kind: str, as_json: bool, leads: list[str] | None, **fields: Any) -> None:
    """Submit a request as its route would, and see it through here."""
    import orjson

    from viska_pipeline.realestate.enrichment import queue, requests

    model = requests.PrepRequest if kind == queue.KIND else requests.BatchRequest
    given = {name: each for name, each in (fields | {"addresses": leads}).items() if each}
    with session("realestate") as app, progress_bar("Leads") as progress:
        request = model.parse(orjson.dumps(given))
        with app.db.connection() as connection:
            inbox_id = queue.submit(connection, kind, request, "a command", app.now())
        receipt = app.inbox.process(inbox_id, progress)
        while receipt.status == "pending" and receipt.reason == requests.CONTINUES:
            receipt = app.inbox.process(inbox_id, progress)
    lines = []
    if receipt.status not in ("pending", "parked"):
        counts = ", ".join(f"{count:,} {outcome}" for outcome, count in receipt.rows.items())
        lines = [f"{receipt.rows_in:,} lead(s){f': {counts}' if counts else ' were due'}"]
        lines += filter(None, [receipt.reason])
    tell(as_json, {key: getattr(receipt, key) for key in ("id", "status", "rows", "reason")}, lines)
    if receipt.status == "pending":
        fail(f"waiting: {receipt.reason}. The request is kept, and `viska up` carries it on.")
    if receipt.status == "parked":
        fail(str(receipt.reason))


@prep.command()
def start(leads: Leads = None, limit: Limit = None, as_json: AsJson = False) -> None:
    """Trace the leads in prep, best first, within each provider's budget."""
    _work("tps", as_json, leads, limit=limit)


@prep.command()
def retry(
    leads: Leads = None,
    outcome: Annotated[
        list[str] | None, typer.Option(help="Such as no_match. By default, errors and blocks.")
    ] = None,
    limit: Limit = None,
    as_json: AsJson = False,
) -> None:
    """Start, and ask again about earlier misses."""
    _work("tps", as_json, leads, action="retry", outcomes=outcome, limit=limit)


@prep.command()
def backfill(leads: Leads = None, limit: Limit = None, as_json: AsJson = False) -> None:
    """Fill the gaps in master: leads with no phone, and phones with no line type."""
    _work("tps", as_json, leads, action="backfill", limit=limit)


@prep.command()
def stop() -> None:
    """End the queue's runs after the lead that they are on."""
    from viska_pipeline.realestate.enrichment import queue

    with session("realestate") as app, app.db.connection() as connection:
        print("Stopped." if queue.stop(connection, app.now()) else "The queue was not running.")


@prep.command()
def status(as_json: AsJson = False) -> None:
    """Show whether the queue is running, and how its leads have fared."""

    from viska_pipeline.realestate.enrichment import queue

    with session("realestate") as app, app.db.connection() as connection:
        state = queue.describe(connection)
    waiting = f" ({state['reason']})" if state["reason"] else ""
    lines = [
        f"Running{waiting}." if state["running"] else "Not running.",
        f"{state['in_prep']:,} in prep, {state['wrong_number_trips']:,} back for a wrong number.",
    ]
    tell(as_json, state, lines + [f"  {n:,} {outcome}" for outcome, n in state["outcomes"].items()])


@cli.command()
def listings(leads: Leads = None, limit: Limit = None, as_json: AsJson = False) -> None:
    """Recheck the leads whose listing status is unknown or old."""
    _work("zillow-batch", as_json, leads, limit=limit)


@cli.command("wrong-number")
def wrong_number(
    phone: str,
    new: Annotated[str | None, typer.Option(help="The right number, if it is known.")] = None,
) -> None:
    """Poison a number for good."""
    from viska_pipeline.realestate.contacts import wrong_numbers
    from viska_pipeline.realestate.leads.contacts import require_phone

    with session("realestate") as app, app.db.transaction() as tx:
        number = require_phone(phone)
        doors = wrong_numbers.report(tx, number, "a command", app.now()).leads
        if new:
            resolution = wrong_numbers.Resolution(phone=number, new_phone=new)
            closed = wrong_numbers.resolve(tx, resolution, app.now())
            doors[closed["lead_id"]] = closed["state"]
    places = [f"Lead {lead_id} is in {state}." for lead_id, state in doors.items()]
    print(f"{number} is poisoned.", *places or ["No lead has it."])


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
    if as_json:
        print_json(leads)
    elif leads:
        print_table(shown, ([lead[name] for name in shown] for lead in leads))
    else:
        print("No lead to call. A lead needs a scrubbed phone; `viska prep start` finds phones.")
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
            gaps = list(describe_gaps(tx, filters, app.now())) if kind in ("calls", "ghl") else []
    typer.echo(f"{count:,} row(s){f' written to {out}' if out else ''}.", err=not out)
    for gap in gaps:
        typer.echo(gap, err=True)
