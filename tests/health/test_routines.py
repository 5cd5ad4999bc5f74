from datetime import UTC, datetime, timedelta
from itertools import islice

import dagster as dg
import pytest
from dagster._utils.schedules import schedule_execution_time_iterator

from assets.tables import key
from viska_pipeline.core.incoming import inbox
from viska_pipeline.health import timetable
from viska_pipeline.health.metrics import store

CRONS = {
    "aggregate_events": ["0 0,9,14 * * *", "55 19 * * *"],
    "section_health": ["0 * * * *", "50 23 * * *"],
    "end_of_day": ["55 23 * * *"],
    "retention": ["0 3 * * *"],
    "heartbeats": ["15 4 * * 1-6"],
    "morning_brief": ["30 4 * * 1-6"],
    "reap_errors": ["30 6 * * 1-6"],
    "funding": ["5 5 * * *", "30 9 * * *", "15 14 * * *", "50 19 * * *"],
}


@pytest.mark.parametrize("routine", [timetable.RETENTION, timetable.FUNDING, timetable.BRIEF])
@pytest.mark.parametrize("start", [(3, 8), (11, 1)])
def test_the_timetable_agrees_with_dagster_when_the_clocks_change(routine, start):
    now = datetime(2041, *start, 0, 1, tzinfo=UTC)
    ticks = schedule_execution_time_iterator(now.timestamp(), routine.crons, "America/Chicago")
    for tick in islice(ticks, 14):
        now = routine.next_due(now)
        assert now.timestamp() == tick.timestamp()


def test_each_schedule_runs_its_job_and_so_clears_its_check(
    app, definitions, instance, run, at, verdict, value
):
    repository = definitions.get_repository_def()
    at("03-05 10:05")
    for job, crons in CRONS.items():
        schedule = repository.get_schedule_def(f"{job}_schedule")
        assert (schedule.cron_schedule, schedule.execution_timezone) == (crons, "America/Chicago")
        context = dg.build_schedule_context(instance, app.now(), repository_def=repository)
        assert len(schedule.evaluate_tick(context).run_requests) == 1
        if job not in ("aggregate_events", "section_health"):
            assert not verdict(f"{job}_is_on_time").ok
            assert run(schedule.job_name).ok
            assert verdict(f"{job}_is_on_time").ok
    assert not verdict("backup_is_recent").ok
    assert run("backup").ok
    report = run("section_health")
    warned = [step.name for step in report.steps if step.outcome != "done"]
    assert warned == ["intake_governor:aggregate_events_is_on_time"]
    assert value("SELECT node FROM platform_error") == "aggregate_events_is_on_time"
    assert value("SELECT today FROM section_health WHERE key = 'prune_runs'") == 1


def test_nothing_is_late_in_a_new_home(clock, verdict, value):
    clock.set(value("SELECT min(applied_at) FROM schema_migrations") + timedelta(minutes=20))
    assert all(verdict(f"{job}_is_on_time").ok for job in CRONS if job != "section_health")


def test_a_failed_routine_is_an_incident_and_a_counter(run, monkeypatch, counted, value):
    monkeypatch.setattr(store, "read_counts", lambda *_: 1 / 0)
    assert not run("end_of_day").ok
    assert counted("eod_rollup_errors") == 1
    assert (
        value("SELECT domain FROM obsidian_error_handler WHERE workflow = 'end_of_day'") == "health"
    )


@pytest.mark.parametrize(
    ("check", "cause", "effect"),
    [
        ("spend_yields_drafts", ("messenger", "llm_calls"), ("messenger", "drafts_written")),
        (
            "pulls_bring_signals",
            ("community-pull", "pull_button_pressed"),
            ("jv-signals", "signals_received"),
        ),
    ],
)
def test_causes_without_their_effect_fail(at, emit, verdict, check, cause, effect):
    emit(*effect, 1, at("03-04 09:00"))
    for minute in range(3):
        emit(*cause, 1, at(f"03-04 10:0{minute}"))
    assert verdict(check).ok
    at("03-04 11:00")
    assert not verdict(check).ok
    emit(*effect)
    assert verdict(check).ok


def test_posts_without_a_zip_fail(app, tx, verdict):
    arrival = inbox.add(tx, inbox.envelope("capture", app.now()))
    for zip_code, passes in [("76541", True), (None, True), (None, False)]:
        tx.execute(
            "INSERT INTO posts (text_key, capture_type, author, text, zip, resolver_source,"
            " captured_at, inbox_id) SELECT '', 'post', '', '', %s, '', now(), %s"
            " FROM generate_series(1, 3)",
            [zip_code, arrival],
        )
        assert verdict("posts_are_placed").ok is passes


@pytest.mark.parametrize("config", [[{"buyers": {"propose_daily": True}}]])
def test_a_daily_proposer_that_has_not_looked_fails(at, verdict, run):
    at("03-04 09:00")
    assert not verdict("propose_counties_is_on_time").ok
    assert run("propose_counties").ok and verdict("propose_counties_is_on_time").ok


def test_call_briefs_that_are_mostly_thin_fail(emit, verdict):
    emit("due-diligence", "calls_prepped", 6)
    emit("due-diligence", "thin_briefs", 3)
    assert verdict("call_briefs_are_full").ok
    emit("due-diligence", "thin_briefs")
    assert not verdict("call_briefs_are_full").ok


def test_the_brief_follows_the_tables_that_it_reads(definitions):
    graph = definitions.resolve_asset_graph()

    def parents(table):
        return {each.to_user_string() for each in graph.get(key(table)).parent_keys}

    assert parents("daily_intelligence") >= {
        *("daily_rollups", "heartbeats", "funding", "call_outcomes", "trading/statements")
    }
    assert parents("section_health") == {"observability/counted_events"}
    assert parents("intake_governor") == {"observability/intake_slots_daily"}
    assert parents("observability.intake_slots_daily") == {"observability/counted_events"}
