"""`viska signals`."""

import csv
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import typer

from viska_pipeline.cli.output import printable
from viska_pipeline.cli.tree import AsJson, fail, group, session
from viska_pipeline.core.parsing.spreadsheet import inert

signals = group("signals", "The daily report on the research and the book, and what shapes it.")

_DAY = ["%Y-%m-%d"]
Day = Annotated[datetime, typer.Argument(formats=_DAY, metavar="YYYY-MM-DD")]
ParcelId = Annotated[str, typer.Argument(metavar="PARCEL-ID")]
ListFile = Annotated[
    Path | None,
    typer.Argument(exists=True, dir_okay=False, help="A CSV or workbook that replaces the list."),
]


def _print_lines(text: str) -> None:
    lines = text.removesuffix("\n").split("\n")
    print(*(map(printable, lines) if sys.stdout.isatty() else lines), sep="\n")


def _print_csv(lines: Iterable[Sequence[str]]) -> None:
    csv.writer(sys.stdout, lineterminator="\n").writerows(map(inert, line) for line in lines)


@signals.command()
def report(
    day: Annotated[
        datetime | None, typer.Option("--date", formats=_DAY, help="The latest by default.")
    ] = None,
    form: Annotated[Literal["markdown", "html", "json"], typer.Option("--format")] = "markdown",
    as_json: AsJson = False,
) -> None:
    """Print a day's report."""
    from viska_pipeline.fund.signals import store

    with session("fund") as app, app.db.connection() as connection:
        found = store.read_report(connection, day.date() if day else None)
    if not found:
        option = f" --date {day.date()}" if day else ""
        fail(f"there is no such report yet; `viska run signals{option}` makes it")
    _print_lines(found["json" if as_json else form])


@signals.command()
def watchlist(file: ListFile = None) -> None:
    """Print the watchlist as CSV, after replacing it if a file is given."""
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.fund.signals import lists, store

    with session("fund") as app, app.db.transaction() as tx:
        if file:
            listed = lists.read_watchlist(read_tables(file, file.name, lists.WATCHLIST_HEADERS))
            store.unwatch(tx, None)
            store.watch(tx, listed)
        lines = lists.write_watchlist(store.read_watchlist(tx))
    _print_csv(lines)


@signals.command()
def watch(
    symbol: str,
    name: Annotated[str, typer.Option(help="The company's name.")] = "",
    isin: Annotated[str, typer.Option()] = "",
    alias: Annotated[list[str] | None, typer.Option(help="Another name or ticker for it.")] = None,
) -> None:
    """Add an instrument to the watchlist, or an alias to one that is held or watched."""
    from viska_pipeline.fund.signals import lists, store

    with session("fund") as app, app.db.transaction() as tx:
        instrument = lists.make_instrument(symbol, name, isin, ";".join(alias or ()))
        store.watch(tx, [instrument])
    print(f"Watching {instrument.symbol}.")


@signals.command()
def unwatch(symbol: str) -> None:
    """Take an instrument off the watchlist."""
    from viska_pipeline.fund.signals import lists, store

    with session("fund") as app, app.db.connection() as connection:
        if not store.unwatch(connection, lists.read_symbol(symbol)):
            fail(f"{symbol} is not on the watchlist")
    print(f"No longer watching {symbol}.")


@signals.command()
def themes(file: ListFile = None) -> None:
    """Print the vocabulary of themes as CSV, after replacing it if a file is given."""
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.fund.signals import inputs, lists, store

    with session("fund") as app, app.db.transaction() as tx:
        if file:
            listed = lists.read_vocabulary(read_tables(file, file.name, lists.VOCABULARY_HEADERS))
            store.replace_vocabulary(tx, listed)
        lines = lists.write_vocabulary(inputs.read_vocabulary(tx))
    _print_csv(lines)


@signals.command()
def correct(
    parcel_id: ParcelId,
    publisher: Annotated[str, typer.Option(help="Remembered for notes with the same marks.")] = "",
    subject: Annotated[str, typer.Option(help="A symbol, or a held or watched name.")] = "",
    rating: Annotated[str, typer.Option(help="`none` says that the note gives none.")] = "",
    earlier_rating: Annotated[str, typer.Option()] = "",
    stance: Annotated[
        str, typer.Option(help="bullish, neutral or bearish, for a rating in unusual words.")
    ] = "",
    target: Annotated[str, typer.Option(help="Such as 40 or HK$41.50.")] = "",
    earlier_target: Annotated[str, typer.Option()] = "",
    only_this_note: Annotated[
        bool, typer.Option("--only-this-note", help="Do not remember the publisher.")
    ] = False,
) -> None:
    """Correct a note's publisher, subject or call, and rebuild the reports that it is in."""
    from viska_pipeline.wiring.fund.signals.feature import corrector

    typed = {"publisher": publisher, "subject": subject, "rating": rating, "stance": stance}
    typed |= {"prior_rating": earlier_rating, "target": target, "prior_target": earlier_target}
    with session("fund") as app:
        _print_lines(corrector(app).correct(parcel_id, typed, remember=not only_this_note))


@signals.command()
def withdraw(
    parcel_id: ParcelId,
    parts: Annotated[
        list[str] | None, typer.Argument(metavar="[publisher|subject|call]...")
    ] = None,
) -> None:
    """Withdraw a note's corrections, all by default, so that what was read stands again."""
    from viska_pipeline.wiring.fund.signals.feature import corrector

    with session("fund") as app:
        _print_lines(corrector(app).withdraw(parcel_id, parts or ()))


@signals.command()
def pin(day: Day) -> None:
    """Freeze a real day. From now on, nothing is delivered unless it gives the same bytes."""
    from viska_pipeline.fund.signals import delivery
    from viska_pipeline.fund.signals.run import Halt
    from viska_pipeline.wiring.fund.signals.feature import open_run

    with session("fund") as app:
        try:
            parcels = delivery.pin(open_run(app, day.date(), day.date()))
        except Halt as halt:
            fail(str(halt), halt.code)
    print(f"Pinned {day.date()}, with {parcels} parcels.")


@signals.command()
def unpin(day: Day) -> None:
    """Drop a day's pin. The built-in one stays."""
    from viska_pipeline.fund.signals import store

    with session("fund") as app, app.db.connection() as connection:
        if not store.remove_pin(connection, day.date()):
            fail(f"{day.date()} is not pinned")
    print(f"Unpinned {day.date()}.")


@signals.command()
def check() -> None:
    """Run the regression gate alone. When it fails, print the diff and exit with 10."""
    from viska_pipeline.fund.signals.run import Halt, compare_pins

    with session("fund") as app:
        try:
            print(compare_pins(app.db))
        except Halt as halt:
            _print_lines(halt.detail)
            reason = str(halt).partition(". ")[0]
            fail(f"{reason}. To accept a change, pin the day again.", halt.code)
