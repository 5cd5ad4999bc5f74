"""The daily signal graph: three preflights, the evidence legs, the regression gate, delivery."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, NamedTuple

import dagster as dg

from assets.checks import Check, check_result
from assets.tables import CURRENT, Table, describe_table, key, tables
from resources.app import AppResource
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.fund.signals import FIRST_DAY, open_run
from viska_pipeline.core.gates import Verdict
from viska_pipeline.core.redact import redact
from viska_pipeline.fund.signals import delivery, legs
from viska_pipeline.fund.signals import run as gates
from viska_pipeline.fund.signals.run import Gate, Halt, Run
from viska_pipeline.fund.signals.settings import SignalSettings

# Single-run backfills are in beta, and every command that loads the assets would say so.
warnings.filterwarnings("ignore", ".*`backfill_policy`", dg.BetaWarning)

GROUP = "signals"
# Today is a partition too, so that research can be looked at on the day that it arrives.
DAYS = dg.DailyPartitionsDefinition(start_date=FIRST_DAY.isoformat(), end_offset=1)

Context = dg.AssetExecutionContext
Work = Callable[[Context, App, Run], Mapping[str, Any]]


@lru_cache(maxsize=1)
def _shared_run(app: App, run_id: str, first: str, last: str) -> Run:
    """The steps of a run share what has been read. A step that runs alone reads for itself."""
    return open_run(app, date.fromisoformat(first), date.fromisoformat(last))


def _judge_quotes(run: Run) -> Verdict:
    try:
        return Verdict(True, run.require(gates.quotes_are_verbatim))
    except Halt as halt:
        return Verdict(False, str(halt), {"exit_code": halt.code})


def _judge_volume(run: Run) -> Verdict:
    odd = [f"{day.date}: {day.volume_warning}" for day in run.days if day.volume_warning]
    return Verdict(not odd, " ".join(odd[-5:]) or "Every batch is of a usual size.")


class _Check(NamedTuple):
    name: str
    description: str
    judge: Callable[[Run], Verdict]
    blocking: bool


def _step(
    name: str, description: str, deps: Sequence[str], work: Work, checks: Sequence[_Check] = ()
) -> dg.AssetsDefinition:
    """An asset that covers any range of days in one run, and turns a halt into its exit code."""

    @dg.asset(
        key=key(name),
        description=description,
        deps=list(map(key, deps)),
        group_name=GROUP,
        partitions_def=DAYS,
        backfill_policy=dg.BackfillPolicy.single_run(),
        check_specs=[
            dg.AssetCheckSpec(
                one.name, asset=key(name), description=one.description, blocking=one.blocking
            )
            for one in checks
        ],
    )
    def step(
        context: dg.AssetExecutionContext, app: AppResource
    ) -> Iterator[dg.MaterializeResult[None]]:
        run = _shared_run(app, context.run.run_id, *context.partition_key_range)
        try:
            facts = work(context, app, run)
        except Halt as halt:
            diff = {"diff": redact(halt.detail)} if halt.detail else {}
            raise dg.Failure(redact(str(halt)), {"exit_code": halt.code, **diff}) from None
        results = [check_result(app, "fund", name, _bind(one, run)) for one in checks]
        yield dg.MaterializeResult(metadata=facts, check_results=results)

    return step


def _bind(check: _Check, run: Run) -> Check:
    name, description, judge, blocking = check
    return Check(name, description, lambda _: judge(run), blocking, warn=not blocking)


def _gate(name: str, description: str, deps: Sequence[str], gate: Gate) -> dg.AssetsDefinition:
    return _step(name, description, deps, lambda _, __, run: {"detail": run.require(gate)})


def _leg(
    table: str,
    grain: str,
    deps: Sequence[str],
    after: Gate = gates.batch_conforms,
    checks: Sequence[_Check] = (),
) -> dg.AssetsDefinition:
    def work(_: Context, app: App, run: Run) -> dict[str, Any]:
        run.require(after)
        return {"rows of these days": legs.write_leg(run, table), **describe_table(app, table)}

    return _step(table, grain, deps, work, checks)


def _deliver(context: Context, app: App, run: Run) -> dict[str, Any]:
    is_current = CURRENT in context.run.tags
    channel = app.alert_channel(app.section(SignalSettings).channel) if is_current else None
    return delivery.deliver(run, channel) | describe_table(app, "signal_reports")


operator_lists = tables(
    "signal_lists",
    "fund",
    GROUP,
    [
        Table("signal_watchlist", "One row per instrument that the operator watches or aliases."),
        Table(
            "signal_vocabulary", "One row per theme. While it is empty, the built-in ones apply."
        ),
        Table("research_corrections", "One row per thing that the manager has said of a note."),
        Table("signal_pins", "One row per real day that the operator has pinned."),
    ],
)

store_preflight = _gate(
    "signal_store_preflight", "The store can be written.", [], gates.store_can_be_written
)
batch_preflight = _gate(
    "signal_batch_preflight",
    "The batch's parcels and bodies can be read.",
    ["signal_store_preflight", "okf_parcels", "okf_bodies"],
    gates.batch_can_be_read,
)
book_preflight = _gate(
    "signal_book_preflight",
    "The book that belonged to the day is fresh.",
    ["signal_batch_preflight", "trading.positions", "trading.nav"],
    gates.book_is_fresh,
)
batches = _leg(
    "signal_batches",
    "One row per parcel of a day's batch, each found conformant.",
    ["signal_book_preflight", "research_corrections"],
    checks=[_Check("volume_is_usual", "The batch is near its usual size.", _judge_volume, False)],
)
mentions = _leg(
    "signal_mentions",
    "One row per instrument that a parcel names.",
    ["signal_batches", "signal_watchlist"],
)
views = _leg(
    "signal_views",
    "One row per rating or price target that a parcel states.",
    ["signal_mentions"],
)
calls = _leg(
    "signal_calls",
    "One row per broker's note that is about one instrument: its call, with the quotes.",
    ["signal_views"],
)
themes = _leg(
    "signal_themes",
    "One row per theme of a parcel.",
    ["signal_batches", "signal_vocabulary"],
)
figures = _leg(
    "signal_figures",
    "One row per figure that a parcel refers to, each found present.",
    ["signal_batches", "okf_figures"],
    gates.figures_are_present,
)
graphs = _leg(
    "signal_graphs",
    "One row per day: sources, parcels, instruments and themes, with weighted edges.",
    ["signal_views", "signal_themes", "signal_figures"],
    gates.figures_are_present,
)
exposures = _leg(
    "signal_exposures",
    "One row per day and instrument held: direction, share of NAV and coverage.",
    ["signal_graphs", "trading.positions", "trading.nav"],
    gates.figures_are_present,
)
flags = _leg(
    "signal_flags",
    "One row per piece of evidence for a day's flag.",
    ["signal_exposures", "signal_calls"],
    gates.figures_are_present,
    [_Check("quotes_are_verbatim", "Each quote stands at its offset.", _judge_quotes, True)],
)
regression_gate = _gate(
    "signal_regression_gate",
    "Each pinned batch, recomputed from frozen inputs, gives the same bytes.",
    ["signal_flags", "signal_pins"],
    gates.pins_hold,
)
reports = _step(
    "signal_reports",
    "One row per day: the verdict, and the report as Markdown, HTML and JSON.",
    ["signal_regression_gate"],
    _deliver,
)
