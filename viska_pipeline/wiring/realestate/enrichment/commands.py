"""`viska prep`, `viska listings` and `viska wrong-number`."""

from typing import Annotated, Any

import typer

from viska_pipeline.cli.output import progress_bar, tell
from viska_pipeline.cli.tree import AsJson, cli, fail, group, session

prep = group("prep", "Find contacts for the leads that await one.")

Leads = Annotated[
    list[str] | None, typer.Argument(metavar="[LEAD]...", help="Ids or quoted addresses.")
]
Limit = Annotated[int | None, typer.Option(min=1, help="The most leads to take.")]


def _work(kind: str, as_json: bool, leads: list[str] | None, **fields: Any) -> None:
    """Submit a request as its route would, and see it through here."""

    import orjson

    from viska_pipeline.realestate.enrichment import queue, requests

    model = requests.PrepRequest if kind == queue.KIND else requests.BatchRequest
    given = {name: each for name, each in (fields | {"addresses": leads}).items() if each}
    with session("realestate") as app, progress_bar("Leads") as progress:
        request = model.parse(orjson.dumps(given))
        inbox_id = app.db.call(queue.submit, kind, request, "a command", app.now())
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
