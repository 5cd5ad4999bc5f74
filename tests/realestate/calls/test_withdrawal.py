"""Outcomes that are taken back, and promises that are not made."""

import pytest

from viska_pipeline.realestate.contacts import wrong_numbers

ONLY = "+15125550102"
STATE = """SELECT state, l.phone, status, unusable, plan, due_at,
    (SELECT count(*) FROM suppressions),
    (SELECT array_agg(stage) FROM stage) AS calls,
    (SELECT count(*) FROM wrong_numbers) AS trips
    FROM leads AS l JOIN lead_phones USING (lead_id) LEFT JOIN call_plans USING (lead_id)
    WHERE lead_id = 2"""
COUNTED = """SELECT category, sum(amount) FROM observability.counted_events
    WHERE workflow = 'call-outcome' GROUP BY 1 HAVING sum(amount) <> 0 ORDER BY 1"""


@pytest.fixture
def config(google):
    return [google.settings()]


@pytest.fixture
def withdraw(post):
    def send(done, status=200, reason="a slip"):
        return post("/call-outcome/withdraw", status, outcome_id=done["outcome_id"], reason=reason)

    return send


@pytest.mark.parametrize("earlier", [None, "call_back"])
def test_every_outcome_leaves_no_trace(post, withdraw, rows, clock, call_list, earlier):
    if earlier:
        post("/call-outcome", lead_id=2, outcome=earlier, at="2027-03-12 09:00")
    before = rows(STATE), rows(COUNTED), call_list()
    words = "no_answer wrong_number not_interested do_not_contact call_back appointment offer"
    for word in (*words.split(), "contract", "closed"):
        clock.advance(hours=3)
        done = post("/call-outcome", lead_id=2, outcome=word, at="2027-03-20 09:00")
        assert rows(COUNTED) != before[1]
        assert not withdraw(done)["duplicate"] and withdraw(done)["duplicate"]
        assert (rows(STATE), rows(COUNTED), call_list()) == before, word


def test_a_wrong_number_needs_a_reason_and_lifts_the_crms_block(post, withdraw, value, clock):
    for _ in range(2):
        done = post("/call-outcome", lead_id=2, outcome="wrong_number")
        assert "say why" in withdraw(done, 422, " ")["reason"]
        withdraw(done)
    query = "SELECT array_agg(payload->>'lift' ORDER BY id) FROM outbox WHERE channel = 'crm-dnd'"
    assert value(query) == ["false", "true", "false", "true"]


@pytest.mark.parametrize("first", [True, False])
def test_their_own_word_stands(post, withdraw, app, call_list, first):
    def speak():
        with app.db.transaction() as tx:
            wrong_numbers.report(tx, ONLY, "their sms", app.now())

    first and speak()
    done = post("/call-outcome", lead_id=2, outcome="wrong_number", phone=ONLY)
    first or speak()
    assert "their sms" in withdraw(done, 422)["reason"] and call_list() == [1]


def test_an_opt_out_and_a_lists_warning_outlast_the_operators_slip(post, withdraw, ingest, value):
    done = post("/call-outcome", lead_id=1, outcome="do_not_contact")
    post("/opt-out", contact="5125550111", source="a letter")
    assert "a letter" in withdraw(done, 422)["reason"]
    done = post("/call-outcome", lead_id=2, outcome="wrong_number")
    ingest("leads", "more.csv", "Address,Zip,Phone 1,Phone 1 DNC\n9 Elm St,78664,5125550102,Yes\n")
    withdraw(done)
    assert value("SELECT array_agg(kind) FROM suppressions WHERE contact = %s", [ONLY]) == ["dnc"]


def test_a_booked_appointment_leaves_the_calendar(post, withdraw, google, value, call_list):
    booked = post("/scheduling/create-event", lead_id=1, start="2027-03-11T14:00")
    assert withdraw({"outcome_id": 1})["stage"] == "new" and call_list() == [1, 2]
    assert google.events[booked["event_id"]]["status"] == "cancelled"


def test_nothing_is_promised_that_will_not_happen(post, value):
    past = post("/call-outcome", 422, lead_id=1, outcome="appointment", at="2027-03-09 10:00")
    assert "has passed" in past["reason"]
    post("/opt-out", contact=ONLY, source="a letter")
    barred = post("/call-outcome", 422, lead_id=2, outcome="call_back", at="2027-03-11 10:00")
    assert "opted out" in barred["reason"] and value("SELECT count(*) FROM call_outcomes") == 0
    assert post("/call-outcome", lead_id=2, outcome="offer")["obstacle"] == "opted out"
    assert post("/call-outcome", lead_id=1, outcome="offer")["obstacle"] is None
