"""The assets, their sensor and schedule, and the funnel."""

import dagster as dg
import pytest

from assets.tables import key
from tests.ticks import tick_resources


@pytest.fixture
def config(model, google, telegram):
    own = {"fund": False}
    return [model.settings(), google.settings(), telegram.settings(), own]


def test_the_work_runs_from_its_sensor_and_schedule(
    post, app, definitions, instance, run, materialize, google, value
):
    repository = definitions.get_repository_def()

    def upstream(table):
        return {
            each.to_user_string() for each in repository.asset_graph.get(key(table)).parent_keys
        }

    assert {"call_transcripts", "arrivals/call-reading"} <= upstream("call_readings")
    assert {"stage", "arrivals/inbound-call-notify"} <= upstream("call_alerts")
    assert "arrivals/ghl-call-ext" in upstream("stage")
    assert {"leads", "stage", "bookings"} <= upstream("call_outcomes")
    assert {"leads", "call_outcomes", "message_log"} <= upstream("lead_progress")

    post("/inbound-call-notify", phone="5125550101")
    post("/ghl-call-ext", phone="5125550101", transcript="Seller: We can't carry two houses.")
    context = dg.build_sensor_context(
        instance, repository_def=repository, resources=tick_resources(app)
    )
    ticked = repository.get_sensor_def("webhooks").evaluate_tick(context)
    assert "apply_call_reading" in {request.job_name for request in ticked.run_requests}
    assert run("apply_call_reading").ok
    assert value("SELECT quote FROM call_findings") == "We can't carry two houses"
    result = materialize("call_alerts", "call_transcripts")
    assert [each.passed for each in result.get_asset_check_evaluations()] == [True] * 7

    booked = post("/scheduling/create-event", lead_id=1, start="2027-03-11T14:00")
    google.events[booked["event_id"]]["status"] = "cancelled"
    context = dg.build_schedule_context(instance, app.now(), repository_def=repository)
    assert repository.get_schedule_def("sync_bookings_schedule").evaluate_tick(context).run_requests
    assert run("sync_bookings").ok and value("SELECT status FROM bookings") == "cancelled"

    assert run("build_funnel").ok and value("SELECT max(conversations) FROM funnel") == 1

    (app.home / "spool/rings/1.json").write_text("{")
    results = materialize("call_alerts").get_asset_check_evaluations()
    assert [each.check_name for each in results if not each.passed] == ["rings_are_stored"]
