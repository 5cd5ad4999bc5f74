"""The jobs and schedules that span features."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Any

import dagster as dg

from assets.tables import CURRENT, OWN_SCHEDULE, arrivals, followed
from resources.app import Database
from resources.dagster_internals import AssetJob
from sensors.platform.runs import DOMAIN_TAG
from viska_pipeline.core.incoming.arrivals import Kind

Specs = Mapping[str, Sequence[dg.AssetSpec]]
Job = AssetJob

_DAILY = {"realestate": ("0 4 * * *", "America/Chicago"), "fund": ("30 13 * * 1-6", "UTC")}


def asset_job(name: str, domain: str, selection: Any, description: str) -> Job:
    """A job whose failures are reported under `domain`."""
    return dg.define_asset_job(name, selection, description=description, tags={DOMAIN_TAG: domain})


def schedule(
    job: Job | dg.JobDefinition, cron: str | Sequence[str], zone: str = "America/Chicago"
) -> dg.ScheduleDefinition:
    """A schedule that starts running. One that is switched off is best not registered at all."""
    return dg.ScheduleDefinition(
        job=job,
        cron_schedule=cron,
        execution_timezone=zone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )


def day_range(first: date, last: date, *, current: bool) -> dict[str, str]:
    """The tags that make one run cover a range of daily partitions."""
    return {
        **({CURRENT: "true"} if current else {}),
        "dagster/asset_partition_range_start": first.isoformat(),
        "dagster/asset_partition_range_end": last.isoformat(),
    }


def _routine(specs: Iterable[dg.AssetSpec]) -> list[dg.AssetSpec]:
    return [spec for spec in specs if OWN_SCHEDULE not in spec.tags]


def _select(specs: Iterable[dg.AssetSpec]) -> dg.AssetSelection:
    return dg.AssetSelection.assets(*(spec.key for spec in specs))


def main_jobs(specs: Specs) -> dict[str, Job]:
    everything = _routine(spec for found in specs.values() for spec in found)
    summary = "Applies all pending work, runs the gates and rebuilds what is derived"
    jobs = {"daily": asset_job("daily", "platform", _select(everything), f"{summary}.")}
    for business in _DAILY.keys() & specs.keys():
        name, selection = (
            f"daily_{business}",
            _select(_routine([*specs["platform"], *specs[business]])),
        )
        jobs[name] = asset_job(name, business, selection, f"{summary}, for one business.")
    models = _select(spec for spec in everything if "dbt" in spec.kinds)
    jobs["derived"] = asset_job("derived", "platform", models, "Rebuilds the dbt models.")
    return jobs


def daily_schedules(jobs: Mapping[str, Job], specs: Specs) -> list[dg.ScheduleDefinition]:
    def daily(business: str, cron: str, zone: str) -> dg.ScheduleDefinition:
        by_day = any(spec.partitions_def for spec in _routine(specs[business]))

        @dg.schedule(
            cron,
            job=jobs[f"daily_{business}"],
            name=f"daily_{business}_schedule",
            execution_timezone=zone,
            default_status=dg.DefaultScheduleStatus.RUNNING,
        )
        def tick(database: Database) -> dg.RunRequest:
            return dg.RunRequest(
                tags=day_range(*database.app.due_days(), current=True) if by_day else {}
            )

        return tick

    return [daily(business, *when) for business, when in _DAILY.items() if business in specs]


def arrival_jobs(kinds: Iterable[Kind], specs: Sequence[dg.AssetSpec]) -> dict[str, Job]:
    """For each kind, its tables and what follows from them, up to work that waits for its day."""
    followers = [spec for spec in _routine(specs) if not spec.partitions_def]
    upstream = {spec.key: followed(spec) for spec in followers}
    jobs = {}
    for kind in kinds:
        reached = {arrivals(kind.name)}
        while more := {
            spec.key
            for spec in followers
            if spec.key not in reached and upstream[spec.key] & reached
        }:
            reached |= more
        if selection := [spec for spec in followers if spec.key in reached]:
            name = f"apply_{kind.name.replace('-', '_')}"
            summary = f"Handles pending {kind.name} arrivals, and refreshes what follows from them."
            jobs[kind.name] = asset_job(name, kind.domain, _select(selection), summary)
    return jobs
