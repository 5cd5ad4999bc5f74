"""`viska filings`, `viska sources`, `viska login` and `viska candidates`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from viska_pipeline.cli import output
from viska_pipeline.cli.tree import AsJson, cli, fail, group, session
from viska_pipeline.core.clock import day_of

if TYPE_CHECKING:
    from viska_pipeline.realestate.filings.settings import Connector


sources = group("sources", "List the filing sources, and switch on or try their connectors.")
_Source = Annotated[str, typer.Argument(help="Such as hays-trustee-sale.")]


@sources.callback(invoke_without_command=True, no_args_is_help=False)
def list_sources(context: typer.Context, as_json: AsJson = False) -> None:
    """List the filing sources: each one's feed, connector, schedule and problems."""
    if context.invoked_subcommand:
        return

    from viska_pipeline.wiring.realestate.filings.feature import survey_sources
    from viska_pipeline.wiring.realestate.filings.sources import count_leads

    with session("realestate") as app:
        leads = count_leads(app)
        listed = [
            {
                "source": each.source.name,
                "feed": each.source.feed,
                "connector": (entry := each.source.connector) and entry.kind,
                "cron": each.source.cron,
                "filings": each.filings,
                "leads": leads.get(each.source.name, 0),
                "last_new": each.last_new_at and each.last_new_at.date(),
                "state": each.reason or each.state,
                "on": each.is_on,
                "address": entry and entry.url,
                "terms": entry and entry.terms,
                "covered": each.covered,
                "gaps": each.gaps,
            }
            for each in survey_sources(app)
        ]
    if as_json:
        output.print_json(listed)
    elif listed:
        output.print_table(list(listed[0])[:8], (list(row.values())[:8] for row in listed))


def _introduce(connector: "Connector") -> None:
    hosts = f" (also {', '.join(connector.hosts)})" if connector.hosts else ""
    typer.echo(f"Address: {connector.url}{hosts}\nTerms: {connector.terms}", err=True)


@sources.command()
def on(
    source: _Source, yes: Annotated[bool, typer.Option("--yes", help="Do not ask.")] = False
) -> None:
    """Show a connector's address and terms, and have its schedule fetch from there."""
    from viska_pipeline.wiring.realestate.filings.sources import find_connector, switch_source

    with session("realestate") as app:
        found, connector = find_connector(app, source)
        _introduce(connector)
        if not (yes or typer.confirm(f"Switch {found.name} on?", err=True)):
            fail("nothing was switched on")
        switch_source(app, source, on=True)
    print(f"{found.name} is on. To fetch now: viska run pull_filings --partition {found.name}")


@sources.command()
def off(source: _Source) -> None:
    """Stop fetching with a connector. What it brought stays."""
    from viska_pipeline.wiring.realestate.filings.sources import switch_source

    with session("realestate") as app:
        switch_source(app, source, on=False)
    print(f"{source} is off.")


@sources.command("try")
def try_connector(source: _Source, as_json: AsJson = False) -> None:
    """Fetch a little from a source's site, store nothing, and show what would be read."""

    from viska_pipeline.wiring.realestate.filings.sources import find_connector, try_source

    with session("realestate") as app:
        _introduce(find_connector(app, source)[1])
        trial = try_source(app, source)
    output.tell(as_json, trial._asdict(), trial.steps)
    if trial.rows and not as_json:
        headers = list({name: None for row in trial.rows for name in row})
        output.print_table(headers, ([row.get(name) for name in headers] for row in trial.rows))
    if trial.outcome != "ok":
        fail(output.printable(f"{trial.outcome}: {trial.reason}"))
    typer.echo("No step failed, and nothing was stored.", err=True)


@cli.command()
def login(
    source: Annotated[str, typer.Argument(help="A source that has a recipe, or a web address.")],
) -> None:
    """Open Viska's browser profile at a portal, to sign in or pass its challenge yourself."""
    from viska_pipeline.bootstrap.platform.browser import browser
    from viska_pipeline.wiring.realestate.filings.feature import registry

    with session() as app:
        url = source
        if not source.startswith(("http://", "https://")):
            found = app.once(registry).find(source)
            if not found.recipe:
                fail(f"{found.name} has no recipe; set filings.counties.{found.county}.recipe")
            # Whatever follows the first blank to fill in belongs to one search.
            url = found.recipe.url.partition("{")[0]
        typer.echo("Sign in, then close the window.", err=True)
        app.once(browser).sign_in(url)


@cli.command()
def candidates(
    filing: Annotated[int | None, typer.Argument(help="One filing's id.")] = None,
    pick: Annotated[int | None, typer.Option(help="The number of the right candidate.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the filings that could be about several properties, or pick the right one."""

    from viska_pipeline.realestate.filings.correcting import choose_candidate
    from viska_pipeline.realestate.filings.history import describe_candidate
    from viska_pipeline.realestate.filings.store import load_undecided

    if pick is not None and filing is None:
        fail("--pick needs a filing's id")
    with session("realestate") as app, app.db.transaction() as tx:
        if filing is not None and pick is not None:
            found = [choose_candidate(tx, filing, pick, app.now())]
        else:
            found = [each for each in load_undecided(tx) if filing in (None, each.filing_id)]
    lines = []
    for each in found:
        about = f"Filing {each.filing_id}, lead {each.lead_id} ({each.owner_name or 'no name'})"
        lines.append(f"{about}: {each.address or each.reason}")
        lines += (f"  {n}. {describe_candidate(it)}" for n, it in enumerate(each.candidates, 1))
    shown = ("filing_id", "lead_id", "owner_name", "status", "reason", "address", "candidates")
    listed = [{name: getattr(each, name) for name in shown} for each in found]
    output.tell(as_json, listed, lines or ["No filing is waiting for a choice."])


filings = group("filings", "Find, correct and read again the county filings.")
_Typed = Annotated[str | None, typer.Option(show_default=False)]


@filings.command("list")
def list_filings(
    query: Annotated[
        list[str] | None, typer.Argument(help="A name, an address, a number or a file's name.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the filings in doubt, nearest auction first, or find any filing."""

    from viska_pipeline.realestate.filings import review

    with session("realestate") as app, app.db.connection() as tx:
        today = day_of(app.now())
        found = (
            review.search(tx, " ".join(query), today) if query else review.list_waiting(tx, today)
        )
    shown = ("filing_id", "status", "auction_date", "owner_name", "address")
    headers = ("filing", "status", "auction", "owner", "address", "why")
    lines = ([*(row[name] for name in shown), review.describe_wait(row)] for row in found)
    none = "No filing matches." if query else "No filing is in doubt."
    output.print_listing(as_json, found, headers, lines, none)


@filings.command()
def correct(
    filing: Annotated[int, typer.Argument(help="The filing's id.", min=0, max=2**62)],
    owner: _Typed = None,
    address: Annotated[str | None, typer.Option(help="With its city or ZIP.")] = None,
    auction: _Typed = None,
    amount: _Typed = None,
    legal: _Typed = None,
    doc_type: Annotated[str | None, typer.Option("--type", help="Empty for no filing.")] = None,
    county: _Typed = None,
    as_json: AsJson = False,
) -> None:
    """Correct a filing, and move it to the right lead. An empty value says that it gives none."""

    from viska_pipeline.realestate.filings import review
    from viska_pipeline.realestate.filings.records import LABELS
    from viska_pipeline.wiring.realestate.filings.feature import correct_filing

    given = (owner, address, auction, amount, legal, doc_type, county)
    typed = {name: text for name, text in zip(LABELS, given, strict=True) if text is not None}
    if not typed:
        fail("give a value to correct, such as --address")
    with session("realestate") as app, app.db.connection() as tx:
        last = review.find_last_change(tx)
        saved = correct_filing(app, filing, typed)
        _print_changes(review.list_changes(tx, after=last), as_json)
    if not as_json:
        lead = f", on lead {saved.lead_id}" if saved.lead_id else ""
        print(output.printable(f"Filing {filing} is {saved.status}{lead}: {saved.reason}"))


@filings.command()
def reread(
    filing: Annotated[
        list[int] | None, typer.Argument(help="Filings' ids. By default, all.", min=0, max=2**62)
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Read filings again from their originals, and say what changed. Corrections stand."""

    from viska_pipeline.realestate.filings import rereading, review

    unread = []
    with session("realestate") as app, app.db.connection() as tx:
        with tx.transaction():
            last = review.find_last_change(tx)
            requests = rereading.queue(tx, filing or [], app.now())
        if filing and not requests:
            fail("no such filing can be read again")
        with output.progress_bar("Reading") as progress:
            for done, request in enumerate(requests, 1):
                if (receipt := app.inbox.process(request)).status != "done":
                    unread.append(receipt)
                progress(done, len(requests))
        _print_changes(review.list_changes(tx, after=last), as_json)
    for receipt in unread:
        typer.echo(output.printable(f"{receipt.name} was not read: {receipt.reason}"), err=True)
    if any(receipt.status != "skipped" for receipt in unread):
        raise typer.Exit(1)


@filings.command()
def changes(as_json: AsJson = False) -> None:
    """List what corrections, re-reads and other filings have changed."""
    from viska_pipeline.realestate.filings import review

    with session("realestate") as app, app.db.connection() as tx:
        _print_changes(review.list_changes(tx), as_json)


def _print_changes(found: list[dict[str, Any]], as_json: bool) -> None:
    lines = [f"Filing {change['filing_id']}, {change['told']}" for change in found]
    output.tell(as_json, found, lines or ["Nothing changed."])
