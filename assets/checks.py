"""Asset checks: gates, which stop what depends on them, and symptoms, which stop nothing."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache, partial
from inspect import signature
from typing import Any, NamedTuple

import dagster as dg

from assets.gate_map import PROTECTIVE_KINDS, map_of
from resources.app import Database
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform.queues import nothing_is_refused
from viska_pipeline.core.database.catalog import exists
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.errors import Incident, Severity
from viska_pipeline.core.monitoring.gates import (
    ROWS_LANDED,
    Ledger,
    Verdict,
    audit,
    excuse,
    expect_none,
)

SWEPT_UP = "it runs on its own schedule, or when it is materialised alone"
_GATE = "viska/gate"
FAILING_ROWS = "failing rows"


@dataclass(frozen=True)
class Check:
    """Its name states the fact that holds when it passes."""

    name: str
    description: str
    judge: Callable[[App], Verdict]
    blocking: bool = False
    """Makes it a gate. One named `rows_landed` is a gate unless it only warns."""
    warn: bool = False
    reports: bool = True
    """Whether a failure opens an incident. Unset it if the fault has its own."""

    def __post_init__(self) -> None:
        if self.name == ROWS_LANDED and not self.warn:
            object.__setattr__(self, "blocking", True)


class Gate(NamedTuple):
    table: str
    check: Check

    def __str__(self) -> str:
        return f"{self.table.replace('.', '/')}:{self.check.name}"

    def judge(self, app: App) -> Verdict:
        verdict = self.check.judge(app)
        if verdict.ok or self.check.name != ROWS_LANDED:
            return verdict
        return app.db.call(excuse, self.table, verdict)


def sql_check(
    gate: Callable[[Tx], Verdict] | Callable[[Tx, datetime], Verdict],
    fact: str = "",
    *,
    name: str = "",
    blocking: bool = False,
    warn: bool = False,
) -> Check:
    """A check that needs only the database, and the time if its gate takes that too.

    Its name and its fact are by default the gate's name and docstring.
    """
    ask: Callable[..., Verdict] = gate
    parameters = signature(gate).parameters.values()
    takes_time = sum(each.default is each.empty for each in parameters) == 2

    def judge(app: App) -> Verdict:
        with app.db.connection() as connection:
            return ask(connection, app.now()) if takes_time else ask(connection)

    fact = fact or " ".join((gate.__doc__ or "").split())
    return Check(name or gate.__name__, fact, judge, blocking, warn)


def row_landed(ledger: Ledger) -> Check:
    fact = (
        "The table holds exactly the rows that the receipts promise."
        " If not, restore a backup, or accept the loss with `viska gates accept`."
    )
    return sql_check(partial(audit, ledger=ledger), fact, name=ROWS_LANDED)


def refusals(kinds: Sequence[str]) -> list[Check]:
    """The check of a table that arrivals write. A bad file must not hold up the good ones."""
    fact = "No file or request for this table was refused and is still to be mended or dismissed."
    check = Check(
        "nothing_is_refused", fact, lambda app: nothing_is_refused(app, kinds), reports=False
    )
    return [check] if kinds else []


def check_spec(table: str, check: Check) -> dg.AssetCheckSpec:
    return dg.AssetCheckSpec(
        check.name,
        asset=_key(table),
        description=check.description,
        blocking=check.blocking,
        metadata={_GATE: Gate(table, check)} if check.blocking else None,
    )


def check_result(app: App, domain: str, table: str, check: Check) -> dg.AssetCheckResult:
    """Judges a check, and opens or closes its incident."""
    gate = Gate(table, check)
    verdict = gate.judge(app)
    if verdict.ok and not verdict.partial:
        app.errors.resolve(table, check.name, "The check has passed since.")
    elif check.reports and not verdict.ok:
        severity: Severity = "warning" if check.warn else "error"
        app.errors.report(Incident(domain, table, check.name, verdict.reason, severity))
    if check.blocking and (verdict.ok or check.warn):
        _passed().add(str(gate))
    elif check.blocking:
        _apply_protective_arrivals(app.whole)
    facts = {**verdict.facts, **({"reported": True} if check.reports and not verdict.ok else {})}
    return dg.AssetCheckResult(
        asset_key=_key(table),
        check_name=check.name,
        passed=verdict.ok,
        severity=dg.AssetCheckSeverity.WARN if check.warn else dg.AssetCheckSeverity.ERROR,
        description=verdict.reason or None,
        metadata={name: shown(fact) for name, fact in facts.items()},
    )


def check_step(name: str, domain: str, checks: Sequence[tuple[str, Check]]) -> dg.AssetsDefinition:
    """A step of checks alone, each with its table."""

    @dg.multi_asset_check(name=name, specs=[check_spec(*each) for each in checks], can_subset=True)
    def step(
        context: dg.AssetCheckExecutionContext, database: Database
    ) -> Iterator[dg.AssetCheckResult]:
        for table, check in checks:
            if dg.AssetCheckKey(_key(table), check.name) in context.selected_asset_check_keys:
                yield check_result(database.app, domain, table, check)

    return step


def shown(fact: object) -> str | int | float:
    return fact if isinstance(fact, str | int | float) else str(fact)


def gates_of(specs: Iterable[dg.AssetCheckSpec]) -> list[Gate]:
    return [spec.metadata.get(_GATE) or _dbt_gate(spec) for spec in specs]


def _dbt_gate(spec: dg.AssetCheckSpec) -> Gate:
    table = ".".join(spec.asset_key.path)
    failing = f"(SELECT FROM {table} {spec.metadata[FAILING_ROWS]}) AS failing"

    def judge(tx: Tx) -> Verdict:
        if not exists(tx, table):
            return Verdict(True, "it has not been built yet", partial=True)
        return expect_none(tx, failing, None, f"rows of {table} fail this test")

    return Gate(table, sql_check(judge, name=spec.name, blocking=True))


def ask_upstream_gates(context: dg.AssetExecutionContext, app: App) -> None:
    """Fails the step if a gate above it is shut. Call it before the step does any work.

    Dagster heeds a blocking check only within the run that made it.
    """
    if graph := map_of(app):
        ask_gates(context, app, gates_of(graph.above(context.selected_asset_keys)))


def ask_gates(context: dg.AssetExecutionContext, app: App, gates: Iterable[Gate]) -> None:
    """Asks those that this run has not passed yet. A failure is put on the gate's own check."""
    domain = context.run.tags.get("viska/domain", "platform")
    for gate in gates:
        if str(gate) in _passed():
            continue
        # The gate is another step's, and may use resources that this one does not.
        result = check_result(app.whole, domain, *gate)
        if not result.passed:
            _show_on_its_check(context.instance, gate, result)
            facts: dict[str, Any] = dict(result.metadata)
            raise dg.Failure(f"{gate} is failing: {result.description}", facts, allow_retries=False)
        if _last_failed(context.instance, gate):
            _show_on_its_check(context.instance, gate, result)


def current_run() -> dg.DagsterRun | None:
    """None when a route or a command asks."""
    try:
        return dg.OpExecutionContext.get().run
    except dg.DagsterInvariantViolationError:
        return None


def tagged_days(tags: Mapping[str, str]) -> tuple[str, str] | None:
    one = tags.get("dagster/partition")
    first = tags.get("dagster/asset_partition_range_start", one)
    last = tags.get("dagster/asset_partition_range_end", one)
    return (first, last) if first and last else None


def is_swept_up(context: dg.AssetExecutionContext, app: App) -> bool:
    """Whether a wide selection, such as "Materialize all", took this step in.

    A step with its own schedule then stands aside. It runs in its own job, alone, or with what
    follows from it.
    """
    run, graph, own = context.run, map_of(app), set(context.assets_def.keys)
    if not graph or not run.job_name.startswith("__"):
        return False
    backfill_id = run.tags.get("dagster/backfill")
    backfill = context.instance.get_backfill(backfill_id) if backfill_id else None
    chosen = (backfill and backfill.asset_selection) or run.asset_selection or graph.parents
    return any(key not in own and not own & graph.ancestors([key]) for key in chosen)


def _key(table: str) -> dg.AssetKey:
    return dg.AssetKey(table.split("."))


def _passed() -> set[str]:
    run = current_run()
    return _passed_in(run.run_id) if run else set()


@lru_cache(maxsize=8)
def _passed_in(run_id: str) -> set[str]:
    return set()


def _last_failed(instance: dg.DagsterInstance, gate: Gate) -> bool:
    key = dg.AssetCheckKey(_key(gate.table), gate.check.name)
    last = instance.get_latest_asset_check_evaluation_record(key)
    return bool(last and last.status.value == "FAILED")


def _show_on_its_check(
    instance: dg.DagsterInstance, gate: Gate, result: dg.AssetCheckResult
) -> None:
    evaluation = dg.AssetCheckEvaluation(
        _key(gate.table),
        gate.check.name,
        result.passed,
        result.metadata,
        description=result.description,
        blocking=True,
    )
    instance.report_runless_asset_event(evaluation)


def _apply_protective_arrivals(app: App) -> None:
    """Dagster is about to drop the steps below a gate, with those that would apply these."""
    for kind in (app.kinds[name] for name in PROTECTIVE_KINDS if name in app.kinds):
        if kind.files:
            app.landing.collect(kind)
        app.inbox.drain(kind.name)
