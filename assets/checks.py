"""Asset checks: gates, which stop what depends on them, and symptoms, which only warn."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

import dagster as dg

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.db import Tx
from viska_pipeline.core.errors import Incident, Severity
from viska_pipeline.core.gates import Ledger, Verdict, audit


@dataclass(frozen=True)
class Check:
    """A gate shown on an asset. Its name states the fact that holds when it passes."""

    name: str
    description: str
    judge: Callable[[App], Verdict]
    blocking: bool = False
    warn: bool = False


def sql_check(
    name: str, fact: str, gate: Callable[[Tx, datetime], Verdict], *, warn: bool = False
) -> Check:
    """A check whose gate needs only the database and the time."""

    def judge(app: App) -> Verdict:
        with app.db.connection() as connection:
            return gate(connection, app.now())

    return Check(name, fact, judge, warn=warn)


def row_landed(ledger: Ledger) -> Check:
    fact = "The table holds exactly the rows that the receipts promise."
    return sql_check("rows_landed", fact, lambda tx, _: audit(tx, ledger))


def check_spec(table: str, check: Check) -> dg.AssetCheckSpec:
    return dg.AssetCheckSpec(
        check.name,
        asset=dg.AssetKey(table.split(".")),
        description=check.description,
        blocking=check.blocking,
    )


def check_result(app: App, domain: str, table: str, check: Check) -> dg.AssetCheckResult:
    verdict = check.judge(app)
    # A blocking check fails its run, which is reported. Any other would pass unnoticed.
    if not verdict.ok and (check.warn or not check.blocking):
        severity: Severity = "warning" if check.warn else "error"
        app.errors.report(Incident(domain, table, check.name, verdict.reason, severity))
    return dg.AssetCheckResult(
        asset_key=dg.AssetKey(table.split(".")),
        check_name=check.name,
        passed=verdict.ok,
        severity=dg.AssetCheckSeverity.WARN if check.warn else dg.AssetCheckSeverity.ERROR,
        description=verdict.reason or None,
        metadata={name: shown(fact) for name, fact in verdict.facts.items()},
    )


def shown(fact: object) -> str | int | float:
    return fact if isinstance(fact, str | int | float) else str(fact)


def ask_upstream_gates(context: dg.AssetExecutionContext, app: App) -> None:
    """Fails the step if a gate above it is shut. Call it before the step does any work."""
