"""The assets, their schedules and sensors, and each check beside its failing twin."""

from datetime import datetime

import dagster as dg
import pytest

from assets.tables import key
from tests.ticks import tick_resources
from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.demo.simulators import highlevel
from viska_pipeline.demo.simulators.base import Fault
from viska_pipeline.realestate.outreach import checks
from viska_pipeline.realestate.outreach.sweep import sweep
from viska_pipeline.wiring.realestate.outreach.feature import services

pytestmark = pytest.mark.parametrize("has_model", [False])


@pytest.fixture
def own_settings():
    return {"fund": False}


def test_the_work_runs_from_its_schedules_and_sensors(
    office, definitions, instance, run, materialize, telegram
):
    repository, resources = definitions.get_repository_def(), tick_resources(office.app)

    def upstream(table):
        parents = repository.asset_graph.get(key(table)).parent_keys
        return {each.to_user_string() for each in parents}

    def tick(name, cron):
        schedule = repository.get_schedule_def(f"{name}_schedule")
        assert (schedule.cron_schedule, schedule.job_name) == (cron, name)
        context = dg.build_schedule_context(instance, office.clock(), repository_def=repository)
        assert schedule.evaluate_tick(context).run_requests
        report = run(name)
        office.app.deliver()
        return {step.name: step for step in report.steps}

    def requested():
        context = dg.build_sensor_context(instance, repository_def=repository, resources=resources)
        ticked = repository.get_sensor_def("webhooks").evaluate_tick(context)
        return {request.job_name for request in ticked.run_requests}

    assert {"master", "lead_scores", "import_caps", "imports_logbook"} <= upstream("import_runs")
    assert {"import_runs", "opt_outs", "arrivals/crm-import"} <= upstream("crm_imports")
    assert {"contacts", "crm_sweeps", "arrivals/inbound-text"} <= upstream("messages")
    assert upstream("conversation") == {"message_log", "stage"}
    assert repository.get_schedule_def("crm_import_schedule").execution_timezone == CHICAGO.key
    daily = repository.get_job("daily").asset_layer.executable_asset_keys
    assert key("import_runs") not in daily and key("nimbus") in daily

    office.add_leads(office.lead_line(1), office.lead_line(2))
    office.clock.set(datetime(2027, 3, 10, 5, 45, tzinfo=CHICAGO))
    assert (
        "no cap is agreed for 2027-03-10"
        in tick("crm_import", "45 5 * * 1-6")["import_runs"].detail
    )
    office.at("2027-03-10 10:00")
    office.gateway.post("/import-cap", json={"textable": 2, "landline": 0})
    assert "apply_crm_import" in requested()
    assert materialize("crm_imports").success
    office.app.deliver()
    first, second = office.crm.contacts

    office.ask("/outbound", first)
    office.app.deliver()
    assert "apply_outbound_attempt" not in requested()
    office.clock.advance(hours=24)
    assert "apply_outbound_attempt" in requested()
    assert materialize("outbound_sequences").success
    office.app.deliver()
    assert len(office.sent(first)) == 2

    office.crm.add_message(second, "Is anybody there")
    steps = tick("crm_sweep", "*/10 * * * *")
    assert steps["nimbus"].outcome == "done" and "Is anybody there" in telegram.texts[-1]


def test_import_checks(office, tx):
    def verdicts():
        gates = (checks.import_has_a_cap, checks.imports_land)
        return [gate(tx, office.clock()).ok for gate in gates]

    assert verdicts() == [True, True]
    office.gateway.post("/calling_all_leads")
    assert verdicts() == [False, True]
    office.gateway.post("/import-cap", json={"textable": 2, "landline": 0})
    office.work()
    assert "no lead is left" in checks.import_has_a_cap(tx, office.clock()).reason
    office.add_leads(office.lead_line(1))
    office.gateway.post("/calling_all_leads")
    assert verdicts() == [True, True]
    office.crm.fail(Fault(highlevel.error(400, "no"), "/upsert"))
    office.work()
    assert verdicts() == [True, False]


def test_reply_checks(office, tx):
    def verdicts():
        now = office.clock()
        handled = [checks.replies_are_handled(channel, tx, now) for channel in ("sms", "email")]
        gates = (checks.escalations_arrive, checks.webhooks_arrive, checks.sweep_is_recent)
        return [verdict.ok for verdict in (*handled, *(gate(tx, now) for gate in gates))]

    seller = office.seller()
    office.crm.add_message(seller, "Hello", "Email")
    sweep(office.app.once(services))
    office.clock.advance(minutes=11)
    assert verdicts() == [True, False, True, False, True]
    office.says(seller, "Hello?", "Email")
    office.app.inbox.drain("couriernet")
    office.clock.advance(hours=2)
    assert verdicts() == [True, True, False, True, False]
    office.work()
    sweep(office.app.once(services))
    assert all(verdicts())


def test_sending_checks(office, tx):
    def verdicts():
        gates = (
            checks.attempts_keep_firing,
            checks.followups_are_fresh,
            checks.nothing_follows_an_opt_out,
        )
        return [gate(tx, office.clock()).ok for gate in gates]

    seller = office.seller()
    office.ask("/outbound", seller)
    office.work()
    office.clock.advance(hours=27)
    assert verdicts() == [False, True, True]
    office.ask("/followup-generator", seller, track="B")
    office.work()
    office.says(seller, "STOP")
    assert all(verdicts())
    tx.execute("UPDATE messages SET body = 'Still selling?' WHERE author = 'viska'")
    office.clock.advance(hours=1)
    office.says(seller, "A workflow's text", direction="outbound", source="workflow")
    assert verdicts() == [True, False, False]
