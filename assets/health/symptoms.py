"""Checks that the hourly run makes, because an asset that has stopped runs none of its own."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

import dagster as dg

from assets.checks import Check, check_step, sql_check
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.discover import modules_in
from viska_pipeline.health import checks, timetable
from viska_pipeline.health.checks import Flow
from viska_pipeline.health.funding.tracker import judge_movement
from viska_pipeline.health.metrics.store import judge_sources
from viska_pipeline.health.settings import DOMAIN, HealthSettings
from viska_pipeline.wiring.health.funding.feature import accounts
from viska_pipeline.wiring.health.routines.feature import metrics

Watched = Iterator[tuple[str, Check]]

_ROUTINES = {
    "intake_governor": (timetable.AGGREGATION, "intake-aggregation", "ig_rows_written"),
    "daily_rollups": (timetable.END_OF_DAY, "eod-rollup", "eod_runs"),
    "observability.intake_events": (timetable.RETENTION, "intake-retention", "prune_runs"),
    "obsidian_error_handler": (timetable.REAPER, "error-reaper", "reaper_runs"),
    "heartbeats": (timetable.HEARTBEATS, "heartbeats", "heartbeat_runs"),
    "funding": (timetable.FUNDING, "funding", "funding_runs"),
    "daily_intelligence": (timetable.BRIEF, "obsidian", "briefs_built"),
}


symptom = partial(sql_check, warn=True)


def on_time(routine: timetable.Routine, workflow: str, counter: str) -> Check:
    return symptom(
        lambda tx, now: checks.judge_routine(tx, routine, (workflow, counter), now),
        f"The {routine.job} job has run since it was last due.",
        name=f"{routine.job}_is_on_time",
    )


def follows(name: str, fact: str, flow: Flow) -> Check:
    return symptom(lambda tx, now: checks.judge_flow(tx, flow, now), fact, name=name)


def _health(app: App) -> Watched:
    outside = app.section(HealthSettings).outside_counters
    for table, routine in _ROUTINES.items():
        yield table, on_time(*routine)
    yield (
        "section_health",
        symptom(
            lambda tx, now: judge_sources(tx, app.once(metrics), outside, now),
            "Something can emit every category that a metric counts.",
            name="metrics_have_emitters",
            warn=False,
        ),
    )
    yield (
        "funding",
        symptom(
            lambda tx, now: judge_movement(tx, accounts(app), now),
            "Each vendor that Viska has paid shows it in its own figures."
            " If not, the funding key may be of another account.",
            name="figures_move",
        ),
    )
    fact = "Every section of today's brief could be read."
    yield "daily_intelligence", symptom(checks.judge_brief, fact, name="brief_is_whole")
    fact = "The SQL endpoint's last caller had the right key."
    yield "sql_audit", symptom(checks.judge_key, fact, name="key_is_accepted")


def list_watched(app: App) -> list[tuple[str, Check]]:
    """Health's own, and what each asset module's `symptoms` gives."""
    modules = (each for name in app.settings.businesses for each in modules_in(f"assets.{name}"))
    features = (module.symptoms(app) for module in modules if hasattr(module, "symptoms"))
    return list(chain(_health(app), *features))


def define(app: App) -> dg.Definitions:
    return dg.Definitions(assets=[check_step("symptoms", DOMAIN, list_watched(app))])
