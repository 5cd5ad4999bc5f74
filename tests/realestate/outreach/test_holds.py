"""The CRM's own workflows stop for whoever is held or listed, and for nobody else."""

import pytest

from viska_pipeline.realestate.contacts import facts, people
from viska_pipeline.realestate.outreach import doubts
from viska_pipeline.realestate.outreach.sweep import sweep
from viska_pipeline.wiring.realestate.outreach.feature import services

PHONE, DOUBTFUL = "+15125550101", "I have had enough of you people"


def blocked(office, crm_id):
    contact = office.crm.contacts[crm_id]
    blocks = contact.get("dndSettings", {})
    return {name for name in blocks if blocks[name]["status"] != "inactive"}, contact["dnd"]


def decide(office, meaning):
    with office.app.db.transaction() as tx:
        doubts.decide(tx, people.require(tx, PHONE), meaning, "here", office.clock())
    office.work()


@pytest.mark.parametrize(
    ("meaning", "left"), [("clear", (set(), False)), ("stop", ({"SMS", "Call", "Email"}, True))]
)
def test_a_hold_is_a_dnd_that_is_never_read_back_as_an_opt_out(office, value, meaning, left):
    office.says(seller := office.seller(), DOUBTFUL)
    office.work()
    assert blocked(office, seller) == ({"SMS", "Call", "Email"}, False)
    office.notify(office.crm.contacts[seller] | {"type": "ContactDndUpdate"})
    sweep(office.app.once(services))
    assert not value("SELECT count(*) FROM opt_outs")
    decide(office, meaning)
    assert blocked(office, seller) == left


def test_an_unsubscribe_during_a_hold_outlives_it(office, value):
    office.says(seller := office.seller(), DOUBTFUL)
    office.work()
    office.crm.unsubscribe(seller)
    decide(office, "clear")
    assert blocked(office, seller) == ({"Email"}, False)
    sweep(office.app.once(services))
    assert value("SELECT count(*) FROM opt_outs") == 1


def test_your_own_list_sets_dnd(office):
    listed, other = office.seller(1), office.seller(2)
    for seller in (listed, other):
        office.says(seller, "Who are you?")
    office.ingest("dnc", "suppression.csv", f"Phone\n{PHONE}\n")
    office.work()
    assert [blocked(office, each) for each in (listed, other)] == [(set(), True), (set(), False)]


def test_an_opt_out_blocks_the_owners_contact_at_another_house_until_it_is_lifted(office, value):
    rows = [(1, "Dana Reed"), (2, "Dana Reed"), (3, "Ann Lee")]
    lines = [f"{n} Oak St,78664,{owner},9 Mill Rd,78701,512555010{n}" for n, owner in rows]
    header = "Address,Zip,Owner,Mailing Address,Mailing Zip,Phone"
    office.ingest("leads", "list.csv", "\n".join([header, *lines]))
    first, second, other = (office.crm.add_contact(phone=f"+1512555010{n}") for n, _ in rows)
    for seller in (second, other):
        office.says(seller, "Yes, I would like an offer")
    office.says(first, "STOP")
    office.work()
    assert blocked(office, second) == ({"SMS", "Call", "Email"}, False)
    assert blocked(office, other) == (set(), False)
    sweep(office.app.once(services))
    assert value("SELECT count(*) FROM opt_outs") == 1
    lift = {"contacts": [PHONE], "source": "a mistake"}
    assert office.gateway.post("/opt-in", json=lift).is_success
    office.work()
    assert blocked(office, second) == (set(), False)


def test_an_owners_other_houses_are_found_by_index(tx):
    tx.execute("set local enable_seqscan = off")
    plan = tx.execute(f"explain {facts.OWNERS_HANDLES}", [["+15125550101"]]).fetchall()
    assert "Index Cond: (hashtext(" in str(plan) and "Seq Scan on leads" not in str(plan)
