from concurrent.futures import ThreadPoolExecutor

import pytest

from viska_pipeline.demo.simulators import highlevel
from viska_pipeline.demo.simulators.base import Fault


def agree(office, textable, landline, **more):
    return office.gateway.post(
        "/import-cap", json={"textable": textable, "landline": landline, **more}
    )


def call_all(office):
    return office.gateway.post("/calling_all_leads").json()


def imported(office):
    return sorted(int(each["phone"][-2:]) for each in office.crm.contacts.values())


@pytest.fixture
def stocked(office, scrub):
    """1 to 3 consented; 4 to 6 are mobiles that did not; 7 is a consenting landline."""
    scrub()
    lines = [office.lead_line(n, consent="Yes" if n < 4 else "") for n in range(1, 7)]
    office.add_leads(*lines, office.lead_line(7, "Landline"))
    return office


def test_only_todays_cap_by_chicagos_date_counts(stocked, telegram, counters):
    stocked.at("2027-03-09 20:00")
    assert agree(stocked, 5, 5).json()["date"] == "2027-03-09"
    stocked.at("2027-03-10 05:45")
    answer = call_all(stocked)
    stocked.work()
    assert (answer["stale_cap"], answer["date"], imported(stocked)) == (True, "2027-03-10", [])
    assert "no cap for 2027-03-10" in telegram.texts[0]
    assert counters("ghl-import") == {"imports_requested": 1, "stale_cap": 1}
    assert agree(stocked, 1, 1, date="2027-03-09").status_code == 422
    assert agree(stocked, -1, 1).status_code == 422
    stocked.at("2027-03-10 19:00")
    agree(stocked, 2, 1)
    stocked.work()
    assert imported(stocked) == [1, 2, 4]
    expected = {"leads_imported": 3, "textible_imported": 2, "landline_imported": 1}
    assert (expected | {"logbook_writes": 3}).items() <= counters("ghl-import").items()


def test_an_early_cap_waits_for_its_time_and_the_import_causes_no_message(stocked):
    stocked.arm("crm-tags")
    stocked.at("2027-03-10 05:20")
    agree(stocked, 1, 1)
    stocked.work()
    assert not imported(stocked)
    stocked.work(minutes=25)
    assert [each["tags"] for each in stocked.crm.contacts.values()] == [[], []]
    stocked.at("2027-03-10 09:00")
    stocked.work()
    tags = [each["tags"] for each in stocked.crm.contacts.values()]
    assert tags == [["viska-textable"], ["viska-landline"]]
    assert not stocked.sent()


def test_reruns_concurrent_runs_and_changed_caps_never_exceed_it(stocked):
    agree(stocked, 2, 2)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(call_all, [stocked] * 4))
    assert sum(each["textable"] + each["landline"] for each in answers) == 4
    agree(stocked, 1, 0)
    stocked.work()
    assert imported(stocked) == [1]
    stocked.clock.advance(minutes=1)
    agree(stocked, 2, 0)
    stocked.work()
    assert imported(stocked) == [1, 2]


def test_the_best_go_first_and_the_logbook_stops_a_second_import(stocked, tx, value):
    stocked.add_leads(stocked.lead_line(8, niche="probate"))
    agree(stocked, 1, 0)
    stocked.work()
    assert imported(stocked) == [8]
    tx.execute("DELETE FROM crm_imports")
    stocked.clock.advance(days=1)
    agree(stocked, 9, 9)
    stocked.work()
    assert value("SELECT count(*) FROM imports_logbook WHERE outcome = 'imported'") == 8
    assert value("SELECT count(*) FROM crm_imports WHERE lane = 'landline'") == 4


def test_tags_and_both_houses_survive(office):
    known = office.crm.add_contact(phone="+15125550101", tags=["vip"], address1="9 Home Rd")
    other = office.crm.add_contact(phone="+15125550150", email="owner2@example.com")
    second = office.lead_line(1).replace("1 Oak", "2 Elm")
    office.add_leads(office.lead_line(1), second, office.lead_line(2))
    office.arm("crm-tags")
    agree(office, 5, 0)
    office.work()
    contact = office.crm.contacts[known]
    assert (contact["tags"], contact["address1"]) == (["vip", "viska-textable"], "9 Home Rd")
    notes = [note["body"] for note in office.crm.records["notes"] if note["contactId"] == known]
    assert len(notes) == 2 and "1 Oak St" in notes[0] and "2 Elm St" in notes[1]
    assert office.crm.contacts[other]["phone"] == "+15125550150" and imported(office) == [1, 2, 50]


@pytest.mark.parametrize(
    "fault",
    [
        Fault(path="/upsert", acts=True),
        Fault(path="/notes", acts=True),
        Fault(highlevel.error(422, "but it was created"), "/upsert", acts=True),
        Fault(highlevel.error(429, "slow down"), "/notes"),
        Fault(highlevel.error(401, "expired"), "/contacts"),
    ],
)
def test_a_fault_midway_ends_in_one_contact_and_one_note(stocked, fault, value):
    stocked.crm.fail(fault)
    agree(stocked, 1, 0)
    stocked.work()
    stocked.work(minutes=16)
    assert imported(stocked) == [1] and len(stocked.crm.records["notes"]) == 1
    assert value("SELECT array_agg(outcome) FROM imports_logbook") == ["imported"]


def test_a_refusal_is_logged_and_an_opt_out_is_honoured(stocked, counters, value):
    stocked.crm.fail(Fault(highlevel.error(400, "bad"), "/upsert"))
    stocked.crm.add_contact(phone="+15125550103", dndSettings={"SMS": {"status": "permanent"}})
    agree(stocked, 3, 0)
    call_all(stocked)
    stocked.gateway.post("/opt-out", json={"contact": "512-555-0102"})
    stocked.work()
    assert counters("ghl-import")["import_failed"] == 1 and imported(stocked) == [3]
    assert value("SELECT count(*) FROM opt_outs") == 2
    assert value("SELECT count(*) FROM outbox WHERE channel = 'crm-tags'") == 0


def test_the_rate_limit_is_never_hit(stocked, value):
    stocked.crm.limit, stocked.crm.window_seconds = 4, 0.15
    agree(stocked, 3, 0)
    stocked.work()
    assert len(imported(stocked)) == 3 and value("SELECT max(attempts) FROM outbox") == 1


def test_a_token_for_another_location_costs_no_lead(stocked):
    right, stocked.crm.location_id = stocked.crm.location_id, "anotherLocation"
    agree(stocked, 3, 0)
    stocked.work()
    stocked.crm.location_id = right
    stocked.work(minutes=16)
    assert imported(stocked) == [1, 2, 3]


def test_a_lead_with_only_an_email_is_imported_and_later_gains_its_phone(office, value):
    office.arm("crm-tags")
    office.add_leads(*(office.lead_line(n).replace(f"512-555-010{n}", "") for n in (1, 2)))
    office.gateway.post("/opt-out", json={"contact": "owner2@example.com"})
    for _ in range(2):
        agree(office, 5, 5)
        office.work()
        office.work(hours=24)
    (contact,) = office.crm.contacts.values()
    assert (contact["email"], contact["tags"]) == ("owner1@example.com", ["viska-email"])
    office.add_leads(office.lead_line(1))
    for _ in range(2):
        agree(office, 5, 5)
        office.work()
        office.work(hours=24)
    assert (imported(office), contact["tags"]) == ([1], ["viska-email", "viska-textable"])
    assert value("SELECT count(*) FROM crm_imports") == 2 and len(office.crm.records["notes"]) == 1
