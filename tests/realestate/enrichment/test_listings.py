import pytest

from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.rentcast import RentCastSimulator
from viska_pipeline.realestate.enrichment import checks
from viska_pipeline.realestate.enrichment.history import tell
from viska_pipeline.wiring.realestate.enrichment.feature import listings
from viska_pipeline.wiring.realestate.ranking.feature import rescore


@pytest.fixture
def rentcast(vendor):
    return vendor(RentCastSimulator)


@pytest.fixture
def config(rentcast):
    return [rentcast.settings(), {"listings": {"intake_leads": 2}}]


def test_newly_listed_leaves_master_and_unknown_is_never_off_market(
    app, tx, clock, rentcast, houses, gateway, rows, counters, submit
):
    houses(*(f"512555010{n}" for n in range(1, 5)))
    rentcast.listings = {"2 oak": "Active", "3 oak": "Inactive"}
    rentcast.fail(Fault(Reply({"message": "hm"})))
    assert gateway.post("/zillow-batch").status_code == 202
    tally = app.apply_pending(["zillow-batch"])
    assert tally.rows == {"error": 1, "listed": 1, "off_market": 1, "unknown": 1}
    leads = rows("select state, listed, reason from leads order by lead_id")
    assert [lead["listed"] for lead in leads] == [None, True, False, None]
    assert (leads[1]["state"], leads[1]["reason"]) == (
        "disqualified",
        "listed on the MLS (active since 2026-03-02)",
    )
    emitted = counters("zillow-batch")
    assert [emitted[k] for k in ("properties_checked", "master_writes", "disqualified_writes")] == [
        *(4, 1, 1)
    ]
    assert audit(tx, checks.LISTINGS).ok

    clock.advance(days=9)
    assert submit("zillow-batch").rows == {"unknown": 1}
    assert "Listing: off market, by rentcast, 9 day(s) old" in tell(tx, 3, app.now())
    assert "Listing: unknown" in tell(tx, 4, app.now())
    clock.advance(days=22)
    rentcast.listings = {"2 oak": "Inactive", "4 oak": "Active"}
    assert submit("zillow-batch").rows == {"unknown": 1, "listed": 1}
    assert "Listing: off market, by rentcast, 31 day(s) old" in tell(tx, 3, app.now())
    assert submit("zillow-batch", addresses=["2 Oak Street"]).rows == {"off_market": 1}
    assert rows("select lead_id from disqualified") == [{"lead_id": 4}]


def test_intake_checks_the_best_new_leads_once(app, rentcast, houses, ingest, doors):
    houses("", "", ",,probate")
    ingest("leads", "mls.csv", "Address,Zip,MLS Status\n1 Oak St,78664,Expired")
    rentcast.listings["3 oak"] = "Active"
    rescore(app)
    found = listings(app).check_new_leads()
    assert found == {"intake checks listed": 1, "intake checks unknown": 1}
    assert (listings(app).check_new_leads(), doors()) == ({}, ["prep", "prep", "disqualified"])


def test_an_outage_waits_and_loses_no_lead(app, rentcast, houses, submit):
    houses("", "")
    rentcast.fail(Fault(Reply({"message": "billing"}, 401)))
    receipt = submit("zillow-batch")
    assert (receipt.status, "RentCast answered 401" in receipt.reason) == ("pending", True)
    assert app.inbox.process(receipt.id).rows == {"unknown": 2}


def test_a_provider_that_stops_giving_statuses_fails_the_check(app, tx, houses):
    houses("")
    add = (
        "insert into listing_checks (lead_id, provider, status, checked_at)"
        " select 1, 'rentcast', %s, %s from generate_series(1, %s::int)"
    )
    verdicts = []
    for status, count in (("unknown", 50), ("listed", 1), ("error", 52)):
        tx.execute(add, [status, app.now(), count])
        verdicts.append(checks.statuses_are_returned(tx, app.now()).ok)
    assert verdicts == [False, True, False]


def test_intake_leaves_half_of_the_budget(app, rentcast, houses, value):
    houses(*[""] * 30)
    rentcast.listings = {f"{n} oak": "Active" for n in range(1, 31)}
    rescore(app)
    while listings(app).check_new_leads():
        pass
    assert value("select sum(cost_usd)::float8 from paid_calls") == pytest.approx(2.4)


def test_a_billed_search_is_counted_when_the_next_one_fails(rentcast, houses, submit, value):
    houses("")
    rentcast.fail(Fault(Reply([])))
    rentcast.fail(Fault(Reply({"message": "slow down"}, 429)))
    assert submit("zillow-batch").status == "pending"
    assert value("select sum(cost_usd)::float8 from paid_calls") == pytest.approx(0.2)
