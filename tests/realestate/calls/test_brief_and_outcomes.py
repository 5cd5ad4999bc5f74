"""The call brief, and outcomes."""

import json

import pytest

from viska_pipeline.demo.buyer_samples import write_xleads
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.rentcast import RentCastSimulator
from viska_pipeline.realestate.calls import checks, market

BRIEF, OUTCOME = "/due-diligence", "/call-outcome"


@pytest.fixture
def rentcast():
    with RentCastSimulator() as simulator:
        simulator.values["1 oak"] = 400_000
        yield simulator


@pytest.fixture
def config(rentcast):
    return [rentcast.settings(), {"fund": False}]


def deed(address, price, sale_date="2027-01-05", sqft=1500):
    house = {"beds": 3, "baths": 2, "sqft": sqft, "year_built": 1999, "lot_sqft": 7000}
    return (
        {"buyer": "Elm LLC", "address": address, "zip": "78664", "price": price}
        | house
        | {"sale_date": sale_date}
    )


def test_the_offer_rests_on_like_sales_alone(post, ingest, rentcast, counters):
    thin = post(BRIEF, phone="512.555.0111")
    assert [each["kind"] for each in thin["comparables"]] == ["listing"] * 5 + ["estimate"]
    assert thin["offer"]["max_offer_cents"] is None and "the deeds hold 0" in thin["text"]
    assert thin["scores"]["motivation_why"] and thin["owner"]["owner_name"] == "Dana Reed"
    deeds = [deed(f"{n} Elm St", 285_000 + 15_000 * n) for n in (1, 2)] + [
        deed("9 Elm St", 285_000),
        deed("1 Oak Street", 310_000),
        deed("1 Elm St", 200_000, "2026-06-01"),
        deed("3 Elm St", 0),
        deed("4 Elm St", 2_900_000),
        deed("5 Elm St", 300_000, "2025-01-05"),
        deed("6 Elm St", 600_000, sqft=3000),
    ]
    ingest("deeds", "deeds.csv", write_xleads(deeds))
    brief = post(BRIEF, address="1 oak street, round rock")
    assert sum(each["kind"] == "sale" for each in brief["comparables"]) == 3
    assert "Maximum offer $155,000: 70% of $300,000, less $45,000 repairs" in brief["text"]
    own = post(BRIEF, lead_id=1, arv="$250,000", repairs=0, fee="", share=0.8)
    assert own["offer"]["max_offer_cents"] == 190_000_00
    assert "living area is unknown" in post(BRIEF, lead_id=2, rentcast=False)["offer"]["reason"]
    assert len(rentcast.calls) == 1 and counters(BRIEF[1:]) == {
        "calls_prepped": 2,
        "thin_briefs": 1,
    }


def test_rentcast_failing_is_said_and_a_database_fault_is_an_error(
    post, rentcast, tx, patient, incidents
):
    rentcast.fail(Fault(Reply({"message": "down"}, 500)))
    assert "RentCast answered 500" in post(BRIEF, lead_id=1)["comparables_note"]
    assert incidents() == ["due-diligence/rentcast"]
    patient.setattr(market, "PATIENCE_SECONDS", 0.01)
    # The simulator answers nobody while its turn is taken.
    with rentcast._turn:
        assert "not answered yet" in post(BRIEF, lead_id=1)["comparables_note"]
    post(BRIEF, 404, phone="512-555-0199")
    post(BRIEF, 422)
    tx.execute("ALTER TABLE zip_buyers RENAME TO gone")
    assert set(post(BRIEF, 500, lead_id=1)) == {"ok", "reason"}


def test_outcomes_order_the_list(post, clock, call_list, local, value, counters):
    first, second = call_list()
    post(OUTCOME, lead_id=first, outcome="No answer")
    done = post(OUTCOME, lead_id=second, outcome="call-back", at="2027-03-11 09:00")
    assert (done["stage"], done["plan"], call_list()) == ("replied", "call_back", [])
    post(OUTCOME, lead_id=second, outcome="no_answer")
    clock.set(local("2027-03-11 08:00"))
    assert call_list() == [first]
    clock.advance(hours=1)
    assert call_list() == [second, first]
    post(OUTCOME, lead_id=first, outcome="not interested")
    post(OUTCOME, lead_id=second, outcome="contract", amount="150,000")
    assert post(OUTCOME, lead_id=second, outcome="no_answer")["stage"] == "contract"
    clock.advance(days=179)
    assert call_list() == []
    clock.advance(days=1)
    assert call_list() == [first]
    assert value("SELECT count(*) FROM lead_phones WHERE status = 'correct'") == 2
    assert counters(OUTCOME[1:]) == {"call_outcomes": 6, "offers": 1, "contracts": 1}


def test_a_double_press_of_wrong_number_poisons_one_phone(post, value, call_list):
    answers = [post(OUTCOME, lead_id=1, outcome="wrong_number") for _ in range(2)]
    assert [each["duplicate"] for each in answers] == [False, True] and 1 in call_list()
    assert value("SELECT phone FROM leads WHERE lead_id = 1") == "+15125550111"
    assert value("SELECT array_agg(phone) FROM codexcore WHERE poisoned") == ["+15125550101"]
    post(OUTCOME, 422, lead_id=1, outcome="wrong_number", phone="512-555-0102")
    post(OUTCOME, 422, lead_id=1, outcome="call_back")
    post(OUTCOME, 422, lead_id=1, outcome="maybe")


def test_a_phone_on_two_leads(post, ingest):
    ingest("leads", "more.csv", "Address,Zip,Owner,Phone\n2 Oak St,78665,Dana Reed,512-555-0101")
    brief = post(BRIEF, phone="512-555-0101", rentcast=False)
    assert {brief["lead_id"], *brief["other_lead_ids"]} == {1, 3}
    assert (
        "name one as lead_id" in post(OUTCOME, 422, phone="5125550101", outcome="offer")["reason"]
    )
    assert "fits leads [2, 3]" in post(BRIEF, 422, address="2 Oak St")["reason"]


def test_an_outcome_joins_its_call(post, clock, value, tx):
    assert post("/inbound-call-notify", phone="5125550102")["status"] == "unconfigured"
    clock.advance(minutes=25)
    post("/inbound-call-notify", phone="5125550102", status="completed")
    later = clock().replace(hour=20)
    assert not checks.calls_have_outcomes(tx, later).ok
    post(OUTCOME, phone="5125550102", outcome="offer", request_id="a")
    assert checks.calls_have_outcomes(tx, later).ok
    clock.advance(hours=1)
    assert post(OUTCOME, lead_id=2, outcome="offer", request_id="a")["duplicate"]
    assert value("SELECT array_agg(direction || ' ' || stage) FROM stage") == ["inbound offer"]
    assert "calendar.id" in post("/cipher", 503)["reason"]


def test_the_commands(post, viska):
    assert "(offer) is back on the list" in viska("call", "outcome", "1 Oak St", "offer").stdout
    assert json.loads(viska("call", "brief", "512-555-0101", "--json").stdout)["stage"] == "offer"
