"""What is learnt of an owner follows them to the import, the gate, the lists and the CRM."""

import pytest

from viska_pipeline.core.outgoing import outbox
from viska_pipeline.realestate.contacts import wrong_numbers
from viska_pipeline.realestate.outreach import checks
from viska_pipeline.realestate.ranking.call_list import Filters
from viska_pipeline.realestate.ranking.exports import EXPORTS

TWO_PHONES = "Address,City,Zip,Owner,Phone 1,Phone 2,SMS Consent"
DANA = "1 Oak St,Round Rock,78664,Dana Reed,512-555-0101,512-555-0188,Yes"


def agree(office, textable=5, landline=5):
    office.gateway.post("/import-cap", json={"textable": textable, "landline": landline})
    office.work()


def tags(office):
    return {each["phone"][-2:]: each["tags"] for each in office.crm.contacts.values()}


def consent(office, phone):
    assert office.gateway.post("/consent", json={"phone": phone, "source": "form"}).is_success


@pytest.mark.parametrize("refusal", ["opt-out", "own list", "litigator", None])
def test_an_owners_refusal_covers_a_number_found_later(office, tx, refusal):
    office.arm("crm-tags")
    office.add_leads(office.lead_line(1))
    if refusal == "opt-out":
        office.gateway.post("/opt-out", json={"contact": "5125550101"})
    elif refusal == "own list":
        office.ingest("dnc", "suppression.csv", "Phone\n5125550101\n")
    elif refusal:
        office.ingest("dnc", "scrub-2027-03-09.csv", "Phone,DNC,Litigator\n5125550101,No,Yes\n")
    office.add_leads(office.lead_line(1).replace("0101", "0188").replace("owner1@", "new@"))
    agree(office)
    imported = len(office.crm.contacts)
    office.ask("/outbound", office.crm.add_contact(phone="+15125550188"))
    office.work()
    listed = office.gateway.get("/call-list").json()["leads"]
    with tx.transaction():
        exported = [
            list(EXPORTS[name].rows(tx, Filters(None, None, None, None), office.clock()))
            for name in ("calls", "mail", "ghl")
        ]
    found = [imported, *map(len, (office.sent(), listed, *exported))]
    assert found == [0 if refusal else 1] * 6


def test_a_strangers_stop_does_not_speak_for_the_owner(office):
    office.add_leads(DANA, header=TWO_PHONES)
    office.says(office.crm.add_contact(phone="+15125550101"), "Wrong number, stop")
    owner = office.crm.add_contact(phone="+15125550188")
    office.ask("/outbound", owner)
    office.work()
    assert len(office.sent(owner)) == 1


def test_a_tag_that_expired_is_made_up_under_a_later_cap(office, tx):
    office.add_leads(*map(office.lead_line, (1, 2)))
    agree(office)
    assert checks.imports_are_tagged(tx, office.clock()).ok
    office.work(hours=25)
    assert not checks.imports_are_tagged(tx, office.clock()).ok
    office.arm("crm-tags")
    office.add_leads(office.lead_line(3))
    agree(office, 1, 0)
    agree(office, 1, 0)
    assert tags(office) == {"01": ["viska-textable"], "02": []}
    agree(office, 3, 0)
    assert tags(office) == {n: ["viska-textable"] for n in ("01", "02", "03")}
    assert checks.imports_are_tagged(tx, office.clock()).ok


def test_consent_brings_the_tag_unless_the_operator_or_a_reply_stopped_it(office, tx, value):
    office.add_leads(office.lead_line(1, consent=""), office.lead_line(2), office.lead_line(3))
    agree(office)
    held = value("SELECT id FROM outbox WHERE key = 'tags:+15125550102:textable'")
    assert outbox.cancel(tx, [held], "cancelled by the operator", office.clock())
    office.work(hours=25)
    office.says(office.crm.find("phone", "+15125550103")["id"], "Who is this?")
    office.arm("crm-tags")
    agree(office)
    assert not any(tags(office).values())
    consent(office, "5125550101")
    agree(office)
    assert tags(office) == {"01": ["viska-textable"], "02": [], "03": []}


@pytest.mark.parametrize("known_to_viska", [True, False])
def test_a_wrong_number_is_silenced_in_the_crm(office, known_to_viska):
    seller = office.seller()
    if known_to_viska:
        office.ask("/outbound", seller)
    office.gateway.post("/wrong-number", json={"phone": "5125550101"})
    office.work()
    assert office.crm.contacts[seller]["dnd"] and not office.sent()


def test_the_corrected_number_is_imported_once(office, value):
    office.arm("crm-tags")
    office.add_leads(office.lead_line(1))
    agree(office)
    office.gateway.post("/wrong-number", json={"phone": "5125550101"})
    office.work()
    (stranger,) = office.crm.contacts.values()
    office.notify({**stranger, "type": "ContactDndUpdate", "locationId": office.crm.location_id})
    corrected = {"phone": "5125550101", "new_phone": "5125550177"}
    assert office.gateway.post("/wrong-number-resolved", json=corrected).is_success
    consent(office, "5125550177")
    for _ in range(2):
        office.work(hours=24)
        agree(office)
    assert tags(office)["77"] == ["viska-textable"]
    assert value("SELECT count(*) FROM crm_imports") == 2


def test_another_number_being_wrong_does_not_import_the_lead_again(office, tx, value):
    office.add_leads(DANA, header=TWO_PHONES)
    agree(office)
    with tx.transaction():
        wrong_numbers.report(tx, "+15125550188", "a call", office.clock())
    office.work(hours=24)
    agree(office)
    assert value("SELECT count(*) FROM crm_imports") == 1
