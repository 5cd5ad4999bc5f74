from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.realestate.enrichment import checks

WRONG = "+15125550101"


def test_the_round_trip(app, tx, houses, gateway, doors, rows, counters, ingest):
    houses("5125550101", "5125550101 / 5125550102")
    for first in (True, False):
        answer = gateway.post("/wrong-number", json={"phone": "(512) 555-0101", "tags": "x"}).json()
        assert (answer["poisoned"], doors()) == (first, ["discovery", "master"])
    assert rows("select poisoned, dnc from codexcore") == [{"poisoned": True, "dnc": True}]

    header = "Address,Zip,Phone,Phone Status,DNC,Consent"
    later = [f"{n} Oak St,78664,{WRONG},CORRECT,no,yes" for n in (1, 3)]
    ingest("leads", "later.csv", "\n".join([header, *later]))
    assert doors() == ["discovery", "master", "discovery"]

    refusals = {
        "no good number yet": {"lead_id": 1},
        "cannot come back": {"lead_id": 1, "new_phone": WRONG},
        "name one as lead_id": {"phone": WRONG, "new_phone": "5125550111"},
        "no wrong number was reported": {"lead_id": 9, "new_phone": "5125550111"},
        "one phone number": {"lead_id": 1, "new_phone": "555"},
    }
    for reason, body in refusals.items():
        refused = gateway.post("/wrong-number-resolved", json=body)
        assert (refused.status_code, reason in refused.json()["reason"]) == (422, True), reason
    for _ in range(2):
        closed = gateway.post(
            "/wrong-number-resolved", json={"lead_id": 1, "new_phone": 5125550111}
        )
        assert closed.json()["state"] == "master"
    assert [trip["new_phone"] for trip in rows("select * from wrong_numbers order by lead_id")] == [
        *("+15125550111", "+15125550102")
    ]
    assert counters("wrong-number") == {
        "wrong_numbers_reported": 2,
        "phones_poisoned": 1,
        "dnc_marked": 1,
        "discovery_writes": 1,
        "wn_resolutions": 1,
        "discovery_deletes": 1,
    }
    assert audit(tx, checks.TRIPS).ok
    assert checks.poison_holds(tx, app.now()).ok
    tx.execute("delete from suppressions")
    assert not checks.poison_holds(tx, app.now()).ok


def test_a_number_that_no_lead_has_yet_is_poisoned_too(houses, gateway, doors):
    assert gateway.post("/wrong-number", json={"phone": WRONG}).json()["leads"] == []
    houses(WRONG)
    assert doors() == ["discovery"]
    for body in ({}, {"phone": "soon"}, {"phone": "5125550101, 5125550102"}, []):
        assert gateway.post("/wrong-number", json=body).status_code == 422
