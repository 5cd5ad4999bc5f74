"""The funnel follows every change at once, and the counters agree with it."""

import random

import pytest

from viska_pipeline.realestate.calls import funnel, progress
from viska_pipeline.realestate.leads import folding

HOUSES = "Address,Zip,Owner,Phone 1,List\n3 Elm St,78640,Dana Reed,5125550101,vacant\n"


@pytest.fixture
def config():
    return [{"calls": {"list_cost_usd": {"Probate": 2.5}}}]


@pytest.fixture
def read(gateway):
    def get(*names, **days):
        found = gateway.get("/funnel", params=days).json()["rows"]
        return {(row["county"], row["list"]): [row[name] for name in names] for row in found}

    return get


def test_it_runs_on_to_fees_and_return_for_any_days(post, read, tx, clock):
    post("/call-outcome", lead_id=1, outcome="appointment", at="2027-03-11T14:00")
    post("/call-outcome", lead_id=2, outcome="wrong_number")
    tx.execute("""
        INSERT INTO paid_calls (vendor, workflow, request_key, cost_usd, called_at) VALUES
            ('tracerfy', 'tps', '', 3, '2027-03-10 18:00'),
            ('llm', 'outbound', '', 1, '2027-03-10 18:00'),
            ('llm', 'signals', '', 99, '2027-03-10 18:00');
        INSERT INTO imports_logbook (lead_id, action, provider, outcome, attempted_at)
        VALUES (2, 'skip_trace', 'tracerfy', 'found', '2027-03-10 18:00')
    """)
    clock.advance(days=2, hours=13)
    post("/call-outcome", lead_id=1, outcome="closed")
    assert read("fees_cents")[None, None] == [0]
    tx.execute("UPDATE deals SET fee_cents = 900000")
    names = (*funnel.STEPS, "fees_cents", "cost_cents", "return_on_cost")
    found = read(*names)
    assert found[None, None] == [2, 2, 1, 1, 1, 1, 1, 900_000, 650, 1384.62]
    assert found["Williamson", "absentee"] == [1, 1, 0, 0, 0, 0, 0, 0, 350, 0]
    assert found[None, "probate"] == [1, 1, 1, 1, 1, 1, 1, 900_000, 300, 3000]
    assert read(*names, to="2027-03-11")[None, None] == [2, 2, 1, 1, 0, 0, 0, 0, 650, 0]
    late = read(*names, **{"from": "2027-03-12", "to": "2027-03-12"})
    assert late[None, None] == [0, 0, 0, 0, 1, 1, 1, 900_000, 0, None]


def test_one_call_or_text_counts_for_one_of_an_owners_houses(post, ingest, read, tx):
    ingest("leads", "more.csv", HOUSES)
    done = post("/call-outcome", lead_id=3, phone="5125550101", outcome="offer")
    tx.execute("""INSERT INTO messages (contact_id, channel, author, body, occurred_at, recorded_at)
        SELECT contact_id, 'sms', 'contact', 'Yes', now(), now() FROM contacts""")
    found = read("conversations")
    assert (found[None, None], found[None, "vacant"]) == ([1], [1])
    post("/call-outcome/withdraw", outcome_id=done["outcome_id"])
    assert [progress.read_stage(tx, lead_id) for lead_id in (1, 3)] == ["replied", "new"]


def test_leads_that_change_or_go_are_followed(post, ingest, read, tx, app):
    post("/call-outcome", lead_id=1, outcome="offer")
    more = "".join(f"{n} Ash St,78640\n" for n in range(1, 1101))
    ingest("leads", "more.csv", f"Address,Zip\n{more}")
    assert read("leads")["Hays", None] == [1100]
    tx.execute("UPDATE leads SET county = 'Bell', lists = '{a,b}' WHERE lead_id = 1")
    with app.db.transaction() as inner:
        folding.remove(inner, range(3, 1103))
    found = read("leads", "offers")
    assert found[None, None] == [2, 1] and found["Bell", "a"] == found["Bell", "b"] == [1, 1]
    assert not {("Hays", None), (None, "probate")} & set(found)
    funnel.store_funnel(tx, {}, app.now())
    assert read("leads", "offers") == found


def test_the_counters_agree_with_it_on_every_day(post, read, tx, clock):
    chance, standing = random.Random(3), []
    for _ in range(30):
        clock.advance(hours=7)
        if standing and chance.random() < 0.45:
            post("/call-outcome/withdraw", outcome_id=standing.pop(chance.randrange(len(standing))))
        else:
            word = chance.choice(["appointment", "offer", "contract", "closed", "no_answer"])
            done = post("/call-outcome", lead_id=chance.choice([1, 2]), outcome=word)
            standing.append(done["outcome_id"])
    progress.catch_up(tx)
    for name in ("appointments", "offers", "contracts", "closings"):
        counted = """SELECT local_time::date, sum(amount) FROM observability.counted_events
            WHERE category = %s GROUP BY 1 HAVING sum(amount) <> 0"""
        day = progress.MEASURES[name]
        measured = f"SELECT {day}, count(*) FROM lead_progress WHERE {day} IS NOT NULL GROUP BY 1"
        assert dict(tx.execute(counted, [name]).fetchall()) == dict(tx.execute(measured).fetchall())
    assert read("offers")[None, None] != [0]


def test_a_lead_is_prepared_once_a_day(post, value, clock):
    for hours in (0, 1, 24):
        clock.advance(hours=hours)
        post("/due-diligence", lead_id=1)
    query = "SELECT sum(amount) FROM observability.counted_events WHERE category = 'calls_prepped'"
    assert value(query) == 2
