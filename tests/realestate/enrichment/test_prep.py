from datetime import UTC, datetime

import dagster as dg
import pytest

from tests.ticks import tick_resources
from viska_pipeline.core.database.db import value as value_in
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.batchdata import ERROR_IN_200, BatchDataSimulator
from viska_pipeline.demo.simulators.own_lookups import CHALLENGE, OwnLookupSimulator
from viska_pipeline.demo.simulators.tracerfy import TracerfySimulator, make_person
from viska_pipeline.demo.simulators.twilio import TwilioSimulator
from viska_pipeline.realestate.contacts import wrong_numbers
from viska_pipeline.realestate.enrichment import checks, queue, requests, round_trip
from viska_pipeline.realestate.leads.routing import suppress


@pytest.fixture
def tracerfy(vendor):
    return vendor(TracerfySimulator)


@pytest.fixture
def config(tracerfy):
    return [tracerfy.settings(), {"prep": {"providers": ["tracerfy"]}}]


@pytest.fixture
def logbook(tx):
    query = "select lead_id, provider, outcome from imports_logbook order by entry_id"
    return lambda: tx.execute(query).fetchall()


def ann(number, **more):
    return [make_person("Ann Lee", f"51255501{number:02}", **more)]


def asked(simulator):
    return [call.json()["address"] for call in simulator.calls]


def test_each_kind_of_answer_is_its_own_outcome(app, tx, tracerfy, houses, submit, doors, counters):
    houses(*[""] * 7)
    tracerfy.people = {
        "1 oak": [make_person("Bo Lee", "5125550199", owner=False), *ann(1, type="Landline")],
        "3 oak": [make_person("Ann Lee", "000")],
        "4 oak": [make_person("Bo Lee", "5125550104", owner=False)],
        "5 oak": ann(5, dnc=True),
        "6 oak": ann(6, litigator=True),
        "7 oak": [*ann(7, deceased=True), make_person("Bo Lee", "5125550177", owner=False)],
    }
    receipt = submit()
    assert receipt.rows == {
        "matched": 2,
        "no_match": 1,
        "phone_invalid": 1,
        "not_owner": 1,
        "unusable": 2,
    }
    assert doors() == ["master", *["prep"] * 5, "master"]
    assert tx.execute("select phone from master order by lead_id").fetchall() == [
        ("+15125550101",),
        ("+15125550177",),
    ]
    emitted = counters("tps")
    assert (emitted["leads_in"], emitted["tps_calls_made"], emitted["leads_enriched"]) == (7, 7, 2)
    assert (emitted["tps_no_match"], emitted["spend_tracerfy"]) == (1, pytest.approx(0.6))
    assert submit().rows == {}
    assert len(tracerfy.calls) == 7


def test_nothing_is_paid_for_a_disqualified_lead_or_an_owner_who_said_no(
    app, tx, tracerfy, houses, ingest, submit
):
    houses("5125550101", "", "", ",,probate")
    ingest("leads", "mls.csv", "Address,Zip,MLS Status\n2 Oak St,78664,Active")
    suppress(tx, ["+15125550101"], "opt_out", "a text", app.now())
    assert submit(lead_ids=[1, 2]).rows == {}
    submit()
    assert asked(tracerfy) == ["4 Oak St", "3 Oak St"]


class TestBudget:
    @pytest.fixture
    def config(self, tracerfy):
        return [tracerfy.settings(), {"tracerfy": {"daily_budget_usd": 0.2}}]

    @pytest.fixture
    def waiting(self, tracerfy, houses, submit):
        houses("", "", ",,probate")
        tracerfy.people = {f"{n} oak": ann(n) for n in (1, 2, 3)}
        return submit()

    def test_the_best_go_first_and_the_rest_tomorrow(self, app, clock, waiting, doors):
        assert (waiting.status, doors()) == ("pending", ["master", "prep", "master"])
        assert "tracerfy.daily_budget_usd" in waiting.reason
        clock.advance(days=1)
        assert app.apply_pending(["tps"]).rows == {"matched": 3}

    def test_a_stop_ends_it(self, app, tx, clock, waiting, gateway, doors, submit):
        assert gateway.get("/tps").json()["running"]
        assert checks.queue_is_moving(tx, app.now()).ok
        clock.advance(days=2)
        assert not checks.queue_is_moving(tx, app.now()).ok
        assert gateway.post("/tps", json={"action": "stop"}).json() == {"ok": True, "stopped": 1}
        assert app.inbox.process(waiting.id).reason == "stopped by the operator"
        assert (doors()[1], gateway.get("/tps").json()["running"]) == ("prep", False)
        assert submit().rows == {"matched": 1}


def test_a_stop_is_heard_between_two_leads(app, tx, tracerfy, houses):
    houses("", "", "")
    inbox_id = queue.submit(tx, "tps", requests.PrepRequest(), "a test", app.now())
    receipt = app.inbox.process(inbox_id, lambda *_: queue.stop(tx, app.now()))
    assert (receipt.rows, len(tracerfy.calls)) == ({"no_match": 1}, 1)


def test_a_long_run_gives_way_and_keeps_its_limit(app, houses, submit, monkeypatch):
    monkeypatch.setattr(requests, "TURN_SECONDS", -1)
    houses("", "", "")
    receipt = submit(limit=2)
    assert (receipt.status, receipt.reason) == ("pending", requests.CONTINUES)
    assert [app.inbox.process(receipt.id).rows for _ in range(2)][-1] == {"no_match": 2}


def test_a_vendor_that_is_out_costs_no_lead_its_turn(app, tracerfy, houses, submit, logbook, value):
    houses("", "")
    tracerfy.people["1 oak"] = ann(1)
    tracerfy.fail(Fault(Reply({"error": "slow down"}, 429)))
    receipt = submit()
    assert (receipt.status, logbook()) == ("pending", [(1, "tracerfy", "error")])
    tracerfy.credits = 0
    assert "answered 402" in app.inbox.process(receipt.id).reason
    tracerfy.credits = 50
    assert app.inbox.process(receipt.id).rows == {"matched": 1, "no_match": 1}
    assert "Oak" not in value("select string_agg(message, '') from obsidian_error_handler")


def test_three_blocks_pause_a_provider_and_a_retry_asks_again(
    app, tx, tracerfy, houses, submit, logbook
):
    houses(*[""] * 5)
    tracerfy.fail(Fault(CHALLENGE), times=3)
    paused = submit()
    assert (paused.status, [entry[2] for entry in logbook()]) == ("pending", ["blocked"] * 3)
    assert app.inbox.process(paused.id).rows == {"blocked": 3, "no_match": 2}
    tracerfy.people = {"1 oak": ann(1), "5 oak": ann(5)}
    assert submit(action="retry").rows == {"matched": 1, "no_match": 2}
    assert submit(action="retry", outcomes=["no_match"], lead_ids=[5]).rows == {"matched": 1}


def test_a_falling_match_rate_fails_the_check(app, tx, houses):
    houses("")
    log = (
        "insert into imports_logbook (lead_id, action, provider, outcome, attempted_at)"
        " select 1, 'skip_trace', 'tracerfy', case when n %% 10 < %s then 'matched' else %s end, %s"
        " from generate_series(1, 50) as n"
    )
    for _ in range(2):
        tx.execute(log, [7, "no_match", app.now()])
    assert checks.match_rate_holds(tx, app.now()).ok
    tx.execute(log, [2, "blocked", app.now()])
    verdict = checks.match_rate_holds(tx, app.now())
    assert (verdict.ok, verdict.reason) == (
        False,
        "tracerfy matched 20% of its last 50 leads, down from 70% (mostly blocked)",
    )


class TestEveryProvider:
    @pytest.fixture
    def others(self, vendor):
        return tuple(map(vendor, (BatchDataSimulator, OwnLookupSimulator, TwilioSimulator)))

    @pytest.fixture
    def config(self, tracerfy, others):
        return [each.settings() for each in (tracerfy, *others)]

    def test_they_are_tried_in_order_and_a_csv_goes_round(
        self, app, tx, tracerfy, others, houses, submit, logbook, ingest, doors
    ):
        batchdata, own, _ = others
        houses(*[""] * 6)
        own.listings["6 oak"] = {"status": "listed"}
        batchdata.fail(Fault(ERROR_IN_200))
        own.traces["1 oak"] = {"status": "ok", "persons": [{**ann(1)[0], "emails": ["A@x.org"]}]}
        batchdata.people["2 oak"] = ann(2, type="Land Line")
        own.traces["3 oak"] = {"status": "blocked"}
        own.traces["4 oak"] = {"status": "ok"}
        receipt = submit()
        assert [entry[1:] for entry in logbook() if entry[0] <= 2] == [
            *[("tracerfy", "no_match"), ("batchdata", "error_in_answer")],
            *[("trace_service", "matched"), ("tracerfy", "no_match"), ("batchdata", "matched")],
        ]
        assert {(3, "trace_service", "blocked"), (4, "trace_service", "error_in_answer")} < {
            *logbook()
        }
        assert (receipt.rows, doors()[5]) == ({"matched": 2, "sent": 3}, "disqualified")
        assert "6 Oak St" not in asked(tracerfy)

        header, *lines = (
            (app.home / f"exports/skip-trace-{receipt.id}.csv").read_text().splitlines()
        )
        assert submit().rows == {}
        ingest("leads", "back.csv", f"{header},Mobile 1\n{lines[0]},5125550103\n{lines[1]},\n")
        assert [round_trip.record_returns(tx, checks._WINDOW, app.now()) for _ in range(2)] == [
            2,
            0,
        ]
        assert logbook()[-2:] == [(3, "csv", "matched"), (4, "csv", "no_match")]

    def test_twilio_types_a_number_or_shows_it_invalid(
        self, tracerfy, others, houses, submit, rows, logbook
    ):
        twilio = others[2]
        houses("", "", "5125550103", ",four@example.com", "5125550105")
        tracerfy.people = {f"{n} oak": ann(n, type=None) for n in (1, 2, 4)}
        twilio.lines = {"+15125550102": None, "+15125550103": "fixedVoip", "+15125550105": 60601}
        submit()
        assert (2, "tracerfy", "phone_invalid") in logbook()
        assert submit(action="backfill").rows == {"matched": 1, "typed": 1, "error_in_answer": 1}
        phones = rows("select line_type, unusable from lead_phones order by lead_id")
        assert [tuple(phone.values()) for phone in phones] == [
            *[("mobile", None), (None, "marked dead"), ("voip", None), ("mobile", None)],
            (None, None),
        ]
        assert len(twilio.calls) == 5


def test_no_provider_brings_a_wrong_number_back(app, tx, tracerfy, houses, submit, doors, rows):
    houses("5125550101", "5125550102")
    for phone in ("+15125550101", "+15125550102"):
        wrong_numbers.report(tx, phone, "a call", app.now())
    tracerfy.people = {
        "1 oak": ann(1),
        "2 oak": [make_person("Ann Lee", "5125550102", "5125550122")],
    }
    assert submit().rows == {"unusable": 1, "matched": 1}
    assert doors() == ["discovery", "master"]
    trips = rows("select new_phone from wrong_numbers order by lead_id")
    assert [trip["new_phone"] for trip in trips] == [None, "+15125550122"]


def test_with_no_provider_it_waits_and_says_what_to_set(make_app):
    app = make_app({"prep": {"providers": ["batchdata"]}})
    with app.db.connection() as tx:
        inbox_id = queue.submit(tx, "tps", requests.PrepRequest(), "a test", app.now())
        assert "batchdata.token" in app.inbox.process(inbox_id).reason
        assert value_in(tx, "select status from inbox") == "pending"


def test_the_route_refuses_what_it_does_not_understand(houses, gateway, value):
    houses("")
    for body in ({"limt": 1}, {"limit": 0}, {"lead_ids": [2]}, {"addresses": ["9 Elm"]}, [1]):
        assert gateway.post("/tps", json=body).status_code == 422
    sender = {"Authorization": "Bearer test-webhook-token"}
    assert gateway.post("/tps", headers=sender).status_code == 401
    assert value("select count(*) from inbox where kind = 'tps'") == 0
    assert gateway.post("/webhook/tps").status_code == 202


class TestDagster:
    @pytest.fixture
    def config(self, tracerfy):
        return [tracerfy.settings(), {"prep": {"schedule": "0 5 * * 1-6"}}]

    def test_the_schedule_starts_the_queue_and_the_sensor_runs_it(
        self, app, definitions, instance, tracerfy, houses, run, value
    ):
        houses("")
        tracerfy.people["1 oak"] = ann(1)
        repository = definitions.get_repository_def()
        assert not repository.has_schedule_def("recheck_listings_schedule")
        shared = {
            "instance": instance,
            "resources": tick_resources(app),
            "repository_def": repository,
        }
        context = dg.build_schedule_context(scheduled_execution_time=datetime.now(UTC), **shared)
        assert (
            repository.get_schedule_def("start_prep_schedule").evaluate_tick(context).run_requests
        )
        assert run("start_prep").ok
        tick = repository.get_sensor_def("webhooks").evaluate_tick(
            dg.build_sensor_context(**shared)
        )
        assert [request.job_name for request in tick.run_requests] == ["apply_tps"]
        report = run("apply_tps")
        assert {step.outcome for step in report.steps} == {"done"}
        assert value("select phone || call_tier from master") == "+15125550101T4"

        graph = definitions.resolve_asset_graph()
        upstream = dg.AssetSelection.assets("master").upstream().resolve(graph)
        assert {"lis_pendens", "county_buy_box", "imports_logbook"} < {k.path[0] for k in upstream}
