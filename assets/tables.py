"""Declares Postgres tables as assets, with their grain, columns, row counts and checks."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from datetime import timedelta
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
from resources.app import Resource, app_from, keys_of
from resources.dagster_internals import unmaterialised
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.dagster_home import BACKFILL_TAG
from viska_pipeline.core.database.catalog import columns_of, mark
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.incoming.arrivals import Tally
from viska_pipeline.core.monitoring.redact import describe

# Tags an asset that only its own schedule, or a person, may run.
OWN_SCHEDULE = "viska/own_schedule"
# Tags a run whose days were chosen by Viska. Any other run of daily partitions is a backfill.
CURRENT = "viska/current"

# The platform's own tables. Any step may use them, and as dependencies they would say nothing.
BOOKKEEPING = (
    *("inbox", "outbox", "landed_files", "armed_channels", "paid_calls", "table_marks"),
    *("obsidian_error_handler", "incident_items", "observability.intake_events"),
    "accepted_losses",
    # Triggers append to these from nearly every table of leads and their contacts.
    *("funnel_counts", "progress_backlog"),
)
# The headings under which an asset's definition shows what its `deps` do not.
READS, FEEDBACK, WRITES = "reads, but is not started by", "reads from downstream", "also writes"
_WRITTEN, _GROWTH = "rows added or changed", "change in row count"

# For `Table.fresh`: a schedule's longest gap, with room for a clock change and a slow run.
DAILY, MONDAY_TO_SATURDAY = timedelta(hours=27), timedelta(hours=51)

Facts = Mapping[str, object]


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
    """The tables that it follows: a run that applies arrivals to one of them runs this too."""
    kinds: Sequence[str] = ()
    """The arrivals that write it. Their sensor runs this asset and whatever follows it."""
    checks: Sequence[Check] = ()
    _: KW_ONLY
    reads: Sequence[str] = ()
    """Other upstream tables. They are dependencies too, but their arrivals do not run this."""
    feedback: Sequence[str] = ()
    """Tables that it reads although they lie downstream, so that they cannot be dependencies."""
    writes: Sequence[str] = ()
    """Tables of other steps that its work also changes."""
    fresh: timedelta | None = None
    """The longest that a healthy home goes without materialising it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "checks", [*self.checks, *refusals(self.kinds)])


def lineage(
    reads: Sequence[str] = (), feedback: Sequence[str] = (), writes: Sequence[str] = ()
) -> dict[str, str]:
    """Definition metadata for the uses that the graph's arrows do not explain."""
    named = {READS: reads, FEEDBACK: feedback, WRITES: writes, "may use": BOOKKEEPING}
    return {heading: ", ".join(sorted({*names})) for heading, names in named.items() if names}


def listed(spec: dg.AssetSpec, heading: str) -> set[dg.AssetKey]:
    return {key(name) for name in spec.metadata.get(heading, "").split(", ") if name}


def followed(spec: dg.AssetSpec) -> set[dg.AssetKey]:
    """The upstream assets whose changes call for this one to run."""
    return {dep.asset_key for dep in spec.deps} - listed(spec, READS)


def describe_table(app: App, table: str) -> dict[str, Any]:
    """Materialisation metadata: the columns, the rows, and what changed since the last one."""
    with app.db.connection() as connection:
        columns = [dg.TableColumn(*column) for column in columns_of(connection, table)]
        change = mark(connection, table)
    return {
        **({} if change.written is None else {_WRITTEN: change.written}),
        _GROWTH: change.growth,
        "dagster/row_count": change.rows,
        "dagster/table_name": table,
        "dagster/column_schema": dg.TableSchema(columns),
    }


def observe(context: dg.AssetExecutionContext, table: str, facts: dict[str, Any]) -> Iterator[Any]:
    """Notes why a table was not materialised, and lets the steps below it run."""
    yield dg.AssetObservation(key(table), metadata=facts)
    yield unmaterialised(context.output_for_asset_key(key(table)))


def record(context: dg.AssetExecutionContext, app: App, table: str, facts: Facts) -> Iterator[Any]:
    """Materialises a table. If its work was `skipped` and it is unchanged, only observes it."""
    metadata = {name: shown(fact) for name, fact in facts.items()} | describe_table(app, table)
    idle = "skipped" in facts and not (metadata.get(_WRITTEN) or metadata[_GROWTH])
    # A backfill starts nothing below an asset until it has seen that asset materialised.
    if idle and BACKFILL_TAG not in context.run.tags:
        yield from observe(context, table, metadata)
    else:
        yield dg.MaterializeResult(asset_key=key(table), metadata=metadata)


def _spec(table: Table, group: str, own_schedule: bool) -> dg.AssetSpec:
    reads = sorted({*table.reads} - {*table.deps})
    return dg.AssetSpec(
        key(table.name),
        description=table.grain,
        deps=[*map(key, (*table.deps, *reads)), *map(arrivals, table.kinds)],
        metadata=lineage(reads, table.feedback, table.writes),
        freshness_policy=dg.FreshnessPolicy.time_window(table.fresh) if table.fresh else None,
        group_name=group,
        kinds={"postgres"},
        tags={OWN_SCHEDULE: ""} if own_schedule else None,
    )


def tables(
    name: str,
    domain: str,
    group: str,
    members: Sequence[Table],
    work: Callable[..., Facts | None] | None = None,
    *,
    about: str | None = None,
    uses: Sequence[type[Resource]] = (),
    config: type[dg.Config] | None = None,
    own_schedule: bool = False,
) -> dg.AssetsDefinition:
    """One step for tables that are written together, with the resources that it `uses`.

    It applies their pending arrivals, then calls `work(app)`, or `work(app, config)`. The answer
    becomes metadata of the table that it is `about`, by default the first.
    """
    kinds = list(dict.fromkeys(kind for table in members for kind in table.kinds))

    @dg.multi_asset(
        name=name,
        specs=[_spec(table, group, own_schedule) for table in members],
        check_specs=[check_spec(table.name, check) for table in members for check in table.checks],
        required_resource_keys=keys_of(*uses),
        config_schema=config.to_fields_dict() if config else None,
        can_subset=True,
    )
    def step(context: dg.AssetExecutionContext) -> Iterator[Any]:
        app = app_from(*context.resources)
        selected = [table for table in members if key(table.name) in context.selected_asset_keys]
        tallies: dict[str, Tally] = {}
        said: Facts = {}
        if own_schedule and is_swept_up(context, app):
            said = {"skipped": SWEPT_UP}
        else:
            ask_upstream_gates(context, app)
            if selected:
                tallies = {kind: app.apply_pending([kind]) for kind in kinds}
                options = [config(**context.op_execution_context.op_config)] if config else []
                try:
                    said = (work(app, *options) if work else None) or {}
                except ViskaError as fault:  # Its words are for the operator, and need no stack.
                    raise dg.Failure(describe(fault)) from None
        skipped = {"skipped": said["skipped"]} if "skipped" in said else {}
        for table in selected:
            own = said if table.name == (about or members[0].name) else skipped
            applied = _sum_up([tallies[kind] for kind in table.kinds if kind in tallies])
            yield from record(context, app, table.name, {**applied, **own})
        checks = [(table.name, check) for table in members for check in table.checks]
        for table_name, check in sorted(checks, key=lambda pair: pair[1].blocking):
            if dg.AssetCheckKey(key(table_name), check.name) in context.selected_asset_check_keys:
                yield check_result(app, domain, table_name, check)

    return step


def tables_of(domain: str, group: str) -> Callable[..., dg.AssetsDefinition]:
    """`tables`, for a module with several steps: `step(name, *members, **options)`."""
    return lambda name, *members, **options: tables(name, domain, group, members, **options)


def _sum_up(tallies: Sequence[Tally]) -> Facts:
    counts: Counter[str] = Counter()
    for tally in tallies:
        counts.update({f"arrivals {status}": n for status, n in tally.arrivals.items()})
        counts.update({f"arrivals' rows {outcome}": n for outcome, n in tally.rows.items()})
    ids = [each for tally in tallies for each in tally.inbox_ids]
    return {**counts, "inbox ids": f"{min(ids)} to {max(ids)}"} if ids else {}
