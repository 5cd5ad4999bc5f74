"""`viska buyers` and `viska deeds`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from viska_pipeline.cli.output import print_rows, tell
from viska_pipeline.cli.tree import AsJson, group, session

if TYPE_CHECKING:
    from viska_pipeline.bootstrap.app import App
    from viska_pipeline.realestate.geo.zips import County

buyers = group("buyers", "Follow the buyers: proposals, the ranking, buy boxes and drafts.")
deeds = group("deeds", "Review the pulls that add to or replace a ZIP's deeds.")

_NONE = "There are none."
_COUNTY_HELP = 'Such as Bell, or "Tulsa, OK".'
CountyName = Annotated[str, typer.Argument(help=_COUNTY_HELP)]
AnyCounty = Annotated[str | None, typer.Argument(help=_COUNTY_HELP)]
_RANKING = (
    *("zip", "county", "tier", "buyers_3_months", "buyers", "deeds", "status"),
    *("listsource_rank", "pull_next", "operator_score"),
)


def _submit(kind: str, **body: Any) -> None:
    from viska_pipeline.wiring.realestate.buyers.feature import submit

    with session("realestate") as app:
        receipt = submit(app, kind, **body)
    counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in receipt.rows.items())
    print(receipt.answer.get("summary") or counts or "Nothing to do.")


def _county(app: "App", name: str) -> "County":
    from viska_pipeline.realestate.buyers.settings import BuyerSettings
    from viska_pipeline.realestate.geo.zips import require_county

    return require_county(name, None, app.section(BuyerSettings).home_states)


@buyers.command()
def review(as_json: AsJson = False) -> None:
    """List the posts that need a location."""
    from viska_pipeline.realestate.buyers.capture.store import list_for_review

    with session("realestate") as app, app.db.connection() as connection:
        print_rows(as_json, list_for_review(connection), _NONE, ("post_id", "zip", "url", "text"))


@buyers.command()
def place(
    post_id: int, where: Annotated[str, typer.Argument(help="A ZIP, city or county.")]
) -> None:
    """Say where a post is."""
    _submit("post-location", post_id=post_id, where=where)


@buyers.command()
def propose() -> None:
    """Look for new counties that enough buyers want."""
    _submit("proposal")


@buyers.command()
def proposals(as_json: AsJson = False) -> None:
    """List the counties that were proposed or decided on."""
    from viska_pipeline.realestate.buyers.counties.store import list_proposals

    with session("realestate") as app, app.db.connection() as connection:
        print_rows(
            as_json,
            list_proposals(connection),
            _NONE,
            ("county", "state", "status", "buyers", "zips"),
        )


@buyers.command()
def approve(county: CountyName) -> None:
    """Approve a county, so that messages to its buyers can be drafted."""
    _submit("county-decision", county=county, action="approve")


@buyers.command()
def decline(county: CountyName) -> None:
    """Decline a county. It is not proposed again."""
    _submit("county-decision", county=county, action="decline")


@buyers.command()
def ranking(county: AnyCounty = None, as_json: AsJson = False) -> None:
    """Show ZIPs by recent activity, and which to pull deeds for next."""
    from viska_pipeline.realestate.buyers.ranking.handlers import serve_ranking

    with session("realestate") as app, app.db.connection() as connection:
        served = serve_ranking(connection, _county(app, county) if county else None, None)
    print_rows(as_json, served["zips"], _NONE, _RANKING)
    if served["stale"]:
        typer.echo("Newer deeds are not counted yet. Run `viska run derived`.", err=True)


@buyers.command()
def box(county: CountyName, as_json: AsJson = False) -> None:
    """Show a county's buy box."""
    from viska_pipeline.realestate.buyers.ranking.handlers import serve_box
    from viska_pipeline.realestate.buyers.ranking.served import describe_box

    with session("realestate") as app, app.db.connection() as connection:
        served = serve_box(connection, _county(app, county))
    tell(as_json, served, describe_box(served))


@buyers.command()
def draft(county: CountyName) -> None:
    """Draft a first message to each buyer of an approved county. Nothing is sent."""
    _submit("buyer-drafts", county=county)


@buyers.command()
def drafts(county: AnyCounty = None, as_json: AsJson = False) -> None:
    """List the drafts."""
    from viska_pipeline.realestate.buyers.counties.store import list_drafts

    with session("realestate") as app, app.db.connection() as connection:
        found = list_drafts(connection, _county(app, county) if county else None)
    print_rows(as_json, found, _NONE, ("draft_id", "status", "name", "profile_url", "message"))


@buyers.command()
def mark(
    draft_id: int, status: Annotated[str, typer.Argument(help="sent, replied or dropped.")]
) -> None:
    """Record what you did with a draft."""
    _submit("draft-status", draft_id=draft_id, status=status)


@deeds.command()
def pulls(zip: Annotated[str | None, typer.Argument()] = None, as_json: AsJson = False) -> None:
    """List pulls, the held ones first."""
    from viska_pipeline.realestate.buyers.deeds.store import describe_pulls

    with session("realestate") as app, app.db.connection() as connection:
        print_rows(as_json, describe_pulls(connection, zip), _NONE)


@deeds.command("approve")
def approve_pull(pull_id: int) -> None:
    """Let a pull that is held, or that only added, replace its ZIP; or restore a replaced one."""
    _submit("pull-decision", pull_id=pull_id, action="approve")


@deeds.command("decline")
def decline_pull(pull_id: int) -> None:
    """Keep the ZIP's deeds, and stop warning about this pull."""
    _submit("pull-decision", pull_id=pull_id, action="decline")
