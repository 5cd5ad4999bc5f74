"""Declares Postgres tables as assets, with their grain, columns, row counts and checks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dagster as dg

from assets.checks import (
    SWEPT_UP,
    Check,
    ask_upstream_gates,
    check_result,
    check_spec,
    is_swept_up,
    refusals,
    shown,
)
from resources.app import AppResource
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.catalog import columns_of, count_rows

# Tags an asset that only its own schedule, or a person, may run.
OWN_SCHEDULE = "viska/own_schedule"
# Tags a run whose days were chosen by Viska. Any other run of daily partitions is a backfill.
CURRENT = "viska/current"


def key(table: str) -> dg.AssetKey:
    """`trading.positions` is the asset trading/positions."""
    return dg.AssetKey(table.split("."))


def arrivals(kind: str) -> dg.AssetKey:
    """The external asset for one kind of arrival."""
    return dg.AssetKey(["arrivals", kind])


@dataclass(frozen=True)
class Table:
    name: str
    grain: str
    deps: Sequence[str] = ()
    """Upstream tables."""
    kinds: Sequence[str] = ()
    """The arrivals that write it. Their sensor runs this asset and whatever follows it."""
    checks: Sequence[Check] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "checks", [*self.checks, *refusals(self.kinds)])


def describe_table(app: App, table: str) -> dict[str, Any]:
    """Materialisation metadata: the row count and the columns, from the database."""
    with app.db.connection() as connection:
        columns = [
            dg.TableColumn(name, kind, comment)
            for name, kind, comment in columns_of(connection, table)
        ]
        return {
            "dagster/row_count": count_rows(connection, table),
            "dagster/table_name": table,
            "dagster/column_schema": dg.TableSchema(columns),
        }


def tables(
    name: str,
    domain: str,
    group: str,
    members: Sequence[Table],
    work: Callable[[App], Mapping[str, object] | None] | None = None,
    *,
    own_schedule: bool = False,
) -> dg.AssetsDefinition:
    """One step for tables that are written together.

    It applies their pending arrivals, then calls `work`, whose answer becomes metadata.
    """
    kinds = list(dict.fromkeys(kind for table in members for kind in table.kinds))
    specs = [
        dg.AssetSpec(
            key(table.name),
            description=table.grain,
            deps=[*map(key, table.deps), *map(arrivals, table.kinds)],
            group_name=group,
            kinds={"postgres"},
            tags={OWN_SCHEDULE: ""} if own_schedule else None,
        )
        for table in members
    ]

    @dg.multi_asset(
        name=name,
        specs=specs,
        check_specs=[check_spec(table.name, check) for table in members for check in table.checks],
        can_subset=True,
    )
    def step(
        context: dg.AssetExecutionContext, app: AppResource
    ) -> Iterator[dg.MaterializeResult[Any] | dg.AssetCheckResult]:
        selected = [table for table in members if key(table.name) in context.selected_asset_keys]
        if own_schedule and is_swept_up(context, app):
            facts: dict[str, Any] = {"skipped": SWEPT_UP}
        else:
            ask_upstream_gates(context, app)
            facts = _apply(app, kinds, work) if selected else {}
        for table in selected:
            metadata = describe_table(app, table.name) | facts
            yield dg.MaterializeResult(asset_key=key(table.name), metadata=metadata)
        checks = [(table.name, check) for table in members for check in table.checks]
        for table_name, check in sorted(checks, key=lambda pair: pair[1].blocking):
            if dg.AssetCheckKey(key(table_name), check.name) in context.selected_asset_check_keys:
                yield check_result(app, domain, table_name, check)

    return step


def _apply(
    app: App, kinds: Sequence[str], work: Callable[[App], Mapping[str, object] | None] | None
) -> dict[str, Any]:
    facts: dict[str, object] = {}
    if kinds:
        tally = app.apply_pending(kinds)
        facts |= {f"arrivals {status}": count for status, count in tally.arrivals.items()}
        facts |= {f"rows {outcome}": count for outcome, count in tally.rows.items()}
        if tally.inbox_ids:
            facts["inbox ids"] = f"{tally.inbox_ids[0]} to {tally.inbox_ids[-1]}"
    facts |= (work(app) if work else None) or {}
    return {name: shown(fact) for name, fact in facts.items()}
