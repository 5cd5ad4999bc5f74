"""The assets, their sensor and schedule, and the funnel."""

import dagster as dg
import pytest

from assets.tables import key
from tests.ticks import tick_resources
from viska_pipeline.bootstrap.derived import dbt, dbt_variables


@pytest.fixture
def config(model, google, telegram):
    own = {"fund": False, "calls": {"list_cost_usd": {"Probate": 2.5, "o'dd {{ list": 1}}}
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
    assert {"leads", "call_outcomes", "message_log", "paid_calls"} <= upstream("funnel")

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

    (app.home / "spool/rings/1.json").write_text("{")
    results = materialize("call_alerts").get_asset_check_evaluations()
    assert [each.check_name for each in results if not each.passed] == ["rings_are_stored"]


def test_the_funnel(post, app, gateway, tx):
    assert gateway.get("/funnel").status_code == 503
    post("/scheduling/create-event", lead_id=1, start="2027-03-11T14:00")
    post("/call-outcome", lead_id=1, outcome="contract")
    post("/call-outcome", lead_id=2, outcome="wrong_number")
    tx.execute("""
        INSERT INTO paid_calls (vendor, workflow, request_key, cost_usd, called_at) VALUES
            ('tracerfy', 'tps', '', 3, now()), ('llm', 'outbound', '', 1, now()),
            ('llm', 'signals', '', 99, now());
        INSERT INTO imports_logbook (lead_id, action, provider, outcome, attempted_at)
        VALUES (2, 'skip_trace', 'tracerfy', 'found', now())
    """)
    results = app.once(dbt).run(["build", "--select", "funnel"], dbt_variables(app))
    assert [
        each.message for each in results.values() if each.status not in ("pass", "success")
    ] == []
    assert any(name.startswith("unit_test.") for name in results)
    found = [list(row.values())[:-1] for row in gateway.get("/funnel").json()["rows"]]
    assert found[:3] == [
        [None, None, 2, 2, 1, 1, 1, 650, 650],
        [None, "absentee", 1, 1, 0, 0, 0, 350, None],
        [None, "probate", 1, 1, 1, 1, 1, 300, 300],
    ]
    assert found[3:] == [["Williamson", *row[1:]] for row in found[:3]]
