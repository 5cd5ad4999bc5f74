"""Runs a job in this process, and sums it up."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

import dagster as dg

from sensors.platform.recoveries import close_recovered
from sensors.platform.runs import record_failure
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.dagster_home import open_instance
from viska_pipeline.core.faults import Refused
from viska_pipeline.definitions.build import build_definitions
from viska_pipeline.definitions.jobs import day_range

_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


@dataclass(frozen=True)
class Step:
    name: str
    outcome: str
    detail: str


@dataclass(frozen=True)
class RunReport:
    run_id: str
    ok: bool
    exit_code: int
    steps: list[Step]


def run_job(
    app: App,
    name: str,
    days: tuple[date, date] | None = None,
    partition: str | None = None,
    instance: dg.DagsterInstance | None = None,
) -> RunReport:
    if not instance:
        with open_instance(app) as stored:
            return run_job(app, name, days, partition, stored)
    repository = app.once(build_definitions).get_repository_def()
    names = [each for each in repository.job_names if not each.startswith("__")]
    if name not in names:
        raise Refused(f"no job is called {name!r}; use {', '.join(names)}")
    job = repository.get_job(name)
    if name == "pull_filings":
        tags, partition = _source_tag(app, partition), None
    else:
        tags = _partition_tags(app, job, days, partition)
    result = job.execute_in_process(
        _QUIET, instance, partition_key=partition, raise_on_error=False, tags=tags
    )
    failures = [] if result.success else record_failure(app, instance, result.run_id)
    close_recovered(app, instance)
    steps = [*_steps(result), *(Step(each.step, "failed", each.reason) for each in failures)]
    exit_code = failures[0].exit_code if failures else 0
    return RunReport(result.run_id, result.success, exit_code, steps)


def _partition_tags(
    app: App, job: dg.JobDefinition, days: tuple[date, date] | None, partition: str | None
) -> dict[str, str]:
    partitions = job.partitions_def
    if isinstance(partitions, dg.TimeWindowPartitionsDefinition) and not partition:
        first, last = days or app.due_days()
        if first > last:
            raise Refused(f"--from {first} is after --to {last}")
        for day in (first, last):
            if not partitions.has_partition_key(day.isoformat()):
                keys = partitions.get_partition_keys()
                raise Refused(f"{job.name} has no day {day}; it covers {keys[0]} to {keys[-1]}")
        return day_range(first, last, current=not days)
    if partition and not (partitions and partitions.has_partition_key(partition)):
        raise Refused(f"{job.name} has no partition {partition!r}")
    return {}


def _source_tag(app: App, source: str | None) -> dict[str, str]:
    from assets.realestate.filings import SOURCE_TAG
    from viska_pipeline.wiring.realestate.filings.feature import registry

    if not source or source not in app.once(registry).sources:
        raise Refused(f"give --partition, one of: {', '.join(app.once(registry).sources)}")
    return {SOURCE_TAG: source}


def _steps(result: dg.ExecuteInProcessResult) -> Iterator[Step]:
    latest = {
        event.asset_key.to_user_string(): event.asset_observation_data.asset_observation.metadata
        for event in result.get_asset_observation_events()
        if event.asset_key
    }
    for event in result.get_asset_materialization_events():
        made = event.step_materialization_data.materialization
        latest[made.asset_key.to_user_string()] = made.metadata
    for name, metadata in latest.items():
        if "skipped" in metadata:
            yield Step(name, "skipped", str(metadata["skipped"].value))
        else:
            detail, rows = metadata.get("detail"), metadata.get("dagster/row_count")
            parts = (str(detail.value) if detail else "", f"{rows.value:,} rows" if rows else "")
            yield Step(name, "done", "; ".join(filter(None, parts)))
    for check in result.get_asset_check_evaluations():
        if not check.passed:
            outcome = "warning" if check.severity == dg.AssetCheckSeverity.WARN else "check failed"
            name = f"{check.asset_key.to_user_string()}:{check.check_name}"
            yield Step(name, outcome, check.description or "")
