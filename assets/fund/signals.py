"""The daily signal graph: the evidence legs and the report, with the gates between them."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import Any, cast

import dagster as dg

from assets import checks
from assets.tables import CURRENT, Table, describe_table, key, lineage, observe, tables
from resources.app import FileStore, Resource, app_from, keys_of
from resources.platform.llm import LanguageModel
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.dagster_home import BACKFILL_TAG
from viska_pipeline.bootstrap.platform.llm import llm
from viska_pipeline.core.faults import Transient, Waiting
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.core.monitoring.redact import redact
from viska_pipeline.fund.signals import delivery, inference, legs
from viska_pipeline.fund.signals import run as gates
from viska_pipeline.fund.signals.run import Halt, Run
from viska_pipeline.fund.signals.settings import SignalSettings
from viska_pipeline.wiring.fund.signals.feature import FIRST_DAY, find_first_day, open_run

# Single-run backfills are in beta, and every command that loads the assets would say so.
warnings.filterwarnings("ignore", ".*`backfill_policy`", dg.BetaWarning)

GROUP = "signals"
# Today is a partition too, so that research can be looked at on the day that it arrives.
DAYS = dg.DailyPartitionsDefinition(start_date=FIRST_DAY.isoformat(), end_offset=1)

Context = dg.AssetExecutionContext
Work = Callable[[Context, App, Run], Mapping[str, Any]]


def _open_days(app: App) -> Run | None:
    """The days of this Dagster run, or else those that are due. None if nothing is that old."""
    run = checks.current_run()
    if run and (days := checks.tagged_days(run.tags)):
        return _shared_run(app.whole, run.run_id, *days, CURRENT in run.tags)
    return open_run(app, *app.due_days())


@lru_cache(maxsize=1)
def _shared_run(app: App, run_id: str, start: str, end: str, is_current: bool) -> Run | None:
    """The steps of a run share what has been read. A step that runs alone reads for itself."""
    first, last = date.fromisoformat(start), date.fromisoformat(end)
    if not is_current:
        # A backfill of every partition would otherwise write years of empty reports.
        first = max(first, find_first_day(app) or date.max)
    return open_run(app, first, last) if first <= last else None


def _gate(table: str, name: str, description: str, gate: gates.Gate) -> checks.Gate:
    def judge(app: App) -> Verdict:
        try:
            run = _open_days(app)
            return Verdict(True, run.require(gate) if run else _TOO_EARLY, partial=not run)
        except Halt as halt:
            diff = {"diff": redact(halt.detail)} if halt.detail else {}
            return Verdict(False, redact(str(halt)), {"exit_code": halt.code, **diff})

    return checks.Gate(table, checks.Check(name, description, judge, blocking=True))


def _judge_volume(app: App) -> Verdict:
    run = _open_days(app)
    days = run.days if run else []
    odd = [f"{day.date}: {day.volume_warning}" for day in days if day.volume_warning]
    return Verdict(not odd, " ".join(odd[-5:]) or "Every batch is of a usual size.")


_TOO_EARLY = "no research or statement is as old as these days"
_STORE, _BATCH, _BOOK, _CONFORMS, _FIGURES, _QUOTES, _PINS = _GATES = (
    _gate(
        "signal_batches",
        "signal_store_preflight",
        "The store can be written.",
        gates.store_can_be_written,
    ),
    _gate(
        "signal_batches",
        "signal_batch_preflight",
        "The batch's parcels and bodies can be read.",
        gates.batch_can_be_read,
    ),
    _gate(
        "signal_batches",
        "signal_book_preflight",
        "The book that belonged to the day is fresh.",
        gates.book_is_fresh,
    ),
    _gate(
        "signal_batches",
        "batch_conforms",
        "Each parcel of the batch meets the profile.",
        gates.batch_conforms,
    ),
    _gate(
        "signal_figures",
        "figures_are_present",
        "Each figure's file is in the home.",
        gates.figures_are_present,
    ),
    _gate(
        "signal_flags",
        "quotes_are_verbatim",
        "Each quote stands at its offset.",
        gates.quotes_are_verbatim,
    ),
    _gate(
        "signal_reports",
        "signal_regression_gate",
        "Each pinned batch, recomputed from frozen inputs, gives the same bytes.",
        gates.pins_hold,
    ),
)

_LINEAGE = {
    # The days' inputs include what the model has already answered.
    "signal_batches": lineage(feedback=["signal_inferences"]),
    "signal_reports": lineage(writes=["signal_pins"]),
}


def _step(
    name: str,
    description: str,
    deps: Sequence[str],
    work: Work,
    after: checks.Gate,
    symptoms: Sequence[checks.Check] = (),
    uses: Sequence[type[Resource]] = (),
) -> dg.AssetsDefinition:
    """An asset that covers any range of days in one run. It writes once `after` has passed."""
    before = _GATES[: _GATES.index(after) + 1]
    preflights = [gate.check for gate in before if gate.table == name]
    closing = [*symptoms, *(g.check for g in _GATES if g.table == name and g not in before)]

    @dg.asset(
        key=key(name),
        description=description,
        deps=list(map(key, deps)),
        group_name=GROUP,
        kinds={"postgres"},
        metadata=_LINEAGE.get(name, lineage()),
        # The steps share one `Run`, which holds the file store.
        required_resource_keys=keys_of(FileStore, *uses),
        dagster_type=cast(dg.DagsterType, dg.Nothing),
        partitions_def=DAYS,
        backfill_policy=dg.BackfillPolicy.single_run(),
        check_specs=[checks.check_spec(name, check) for check in (*preflights, *closing)],
    )
    def step(context: Context) -> Iterator[Any]:
        app = app_from(*context.resources)
        checks.ask_gates(context, app, [gate for gate in before if gate.table != name])
        results = []
        for check in preflights:
            results.append(result := checks.check_result(app, "fund", name, check))
            if not result.passed:
                yield from results
                raise dg.Failure(f"{check.name}: {result.description}", dict(result.metadata))
        checks.ask_upstream_gates(context, app)
        if run := _open_days(app):
            # Dagster marks a run's whole range, and that may begin before the first day.
            written = {"days written": "{} to {}".format(*run.span)}
            yield dg.MaterializeResult(metadata={**work(context, app, run), **written})
        elif BACKFILL_TAG in context.run.tags and not find_first_day(app):
            # On a new home, "Materialize all" would otherwise end as failed.
            yield dg.MaterializeResult(metadata={"skipped": _TOO_EARLY})
        else:
            yield from observe(context, name, {"skipped": _TOO_EARLY})
        yield from results
        yield from (checks.check_result(app, "fund", name, check) for check in closing)

    return step


def _leg(
    table: str,
    grain: str,
    deps: Sequence[str],
    after: checks.Gate = _CONFORMS,
    symptoms: Sequence[checks.Check] = (),
) -> dg.AssetsDefinition:
    def work(_: Context, app: App, run: Run) -> dict[str, Any]:
        return {"rows of these days": legs.write_leg(run, table), **describe_table(app, table)}

    return _step(table, grain, deps, work, after, symptoms)


def _infer(_: Context, app: App, run: Run) -> dict[str, Any]:
    """The report does not wait for the model."""
    table, model = "signal_inferences", app.once(llm)
    facts: dict[str, Any] = {"skipped": "no language model is set up"}
    if model.configured:
        try:
            facts = inference.infer(run, model)
            fault = "the model's answer was refused" if facts["answers refused"] else None
        except (Waiting, Transient) as outage:
            facts, fault = {}, redact(str(outage))
        if fault:
            facts["detail"] = said = (
                f"Some newsletters have no inferred view: {fault}. "
                "To ask again, launch the job signals in Dagster for those days "
                f"(`viska run signals --from {run.span[0]} --to {run.span[1]}`)."
            )
            app.errors.report(Incident("fund", table, "ask", said, "warning"))
    return facts | describe_table(app, table)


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

batches = _leg(
    "signal_batches",
    "One row per parcel of a day's batch, each found conformant.",
    # It reads the days' research and book, which the later legs of the run then share.
    [
        *("okf_parcels", "okf_bodies", "research_corrections", "signal_vocabulary"),
        *("signal_watchlist", "trading.positions", "trading.nav", "trading.valued_positions"),
        *("trading.accounts", "trading.pulls", "trading.statement_sections"),
        *("trading.statement_versions", "trading.cash_transactions", "trading.fx_rates"),
        *("trading.trades", "trading.corporate_actions", "trading.cash"),
    ],
    symptoms=[
        checks.Check(
            "volume_is_usual", "The batch is near its usual size.", _judge_volume, warn=True
        )
    ],
)
mentions = _leg(
    "signal_mentions",
    "One row per instrument that a parcel names.",
    ["signal_batches", "signal_watchlist", "okf_bodies"],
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
    _FIGURES,
)
graphs = _leg(
    "signal_graphs",
    "One row per day: sources, parcels, instruments and themes, with weighted edges.",
    ["signal_views", "signal_themes", "signal_figures"],
    _FIGURES,
)
exposures = _leg(
    "signal_exposures",
    "One row per day and instrument held: direction, share of NAV and coverage.",
    ["signal_graphs", "trading.positions", "trading.nav"],
    _FIGURES,
)
listings = _leg(
    "signal_listings",
    "One row per day and contract held: its instrument, currency and mark.",
    ["signal_batches", "trading.positions"],
)
changes = _leg(
    "signal_changes",
    "One row per quote behind a change of call on a holding.",
    ["signal_calls", "signal_exposures", "okf_bodies"],
    _FIGURES,
)
inferences = _step(
    "signal_inferences",
    "One row per newsletter and company that a model was asked about, with its view and quote.",
    ["signal_views", "okf_bodies"],
    _infer,
    _CONFORMS,
    uses=[LanguageModel],
)
flags = _leg(
    "signal_flags",
    "One row per piece of evidence for a day's flag.",
    [
        "signal_exposures",
        "signal_calls",
        "signal_changes",
        "signal_inferences",
        "signal_mentions",
        "signal_themes",
        "signal_views",
        "okf_bodies",
    ],
    _FIGURES,
)
reports = _step(
    "signal_reports",
    "One row per day: the verdict, and the report as Markdown, HTML and JSON.",
    ["signal_flags", "signal_pins"],
    _deliver,
    _PINS,
)
