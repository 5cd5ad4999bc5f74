"""Every surface gives the one verdict, over random histories; and a no waits for no import."""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta

import pytest

from tests.timing import within_cpu_seconds
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import undoing
from viska_pipeline.realestate.contacts import people, verdicts
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.enrichment import queue
from viska_pipeline.realestate.leads.contacts import Phone
from viska_pipeline.realestate.leads.intake import Intake
from viska_pipeline.realestate.leads.records import LeadRecord, Source
from viska_pipeline.realestate.outreach import caps, doubts, importing, sending
from viska_pipeline.realestate.ranking import call_list, numbers
from viska_pipeline.realestate.ranking.call_list import Filters
from viska_pipeline.realestate.ranking.exports import EXPORTS
from viska_pipeline.wiring.realestate.outreach.feature import services
from viska_pipeline.wiring.realestate.ranking.feature import rescore

NAMES = ["Ann Lee", "Bo Diaz", "Cy Young", "Di Park", "Ed Cruz", "Flo Hart", "Gus Webb", "Ida Moss"]
HEADER = "Address,Zip,Owner,Mailing Address,Mailing Zip,Phone 1,Phone 1 DNC,Phone 2,Email"


def phones_of(owner):
    return [f"+151255501{owner}{n}" for n in range(3)]


class History:
    """Eight owners of three houses each. It keeps its own account of who has said no."""

    def __init__(self, office, tx: Tx, seed):
        self.office, self.tx, self.dice = office, tx, random.Random(seed)
        self.refused, self.held, self.declined, self.told = set(), {}, set(), []
        self.wrong, self.lists = set(), []

    def houses(self, owner=None):
        found = self.tx.execute("select lead_id, owner_name from leads order by 1").fetchall()
        return {
            lead: NAMES.index(name) for lead, name in found if owner in (None, NAMES.index(name))
        }

    def known_phone(self, owner):
        query = "select array(select phone from lead_phones where phone = any(%s) order by 1)"
        known = self.tx.execute(query, [phones_of(owner)]).fetchone()[0]
        known = [phone for phone in known if phone not in self.wrong]
        return self.dice.choice(known) if known else None

    def post(self, path, **body):
        response = self.office.gateway.post(path, json=body)
        assert response.is_success, response.text

    def load_list(self, count=4):
        dice, lines = self.dice, []
        for _ in range(count):
            owner, house = dice.randrange(len(NAMES)), dice.randrange(3)
            one, two = (dice.choice([*phones_of(owner), "", ""]) for _ in range(2))
            dnc, email = dice.choice(["yes", "", "", ""]), dice.choice([f"o{owner}@x.com", "", ""])
            place = f"{owner + 1}{house} Oak St,78664,{NAMES[owner]},{owner + 1} Elm St,76701"
            lines.append(f"{place},{one},{one and dnc},{two},{email}")
        self.lists.append(self.office.ingest("leads", "list.csv", "\n".join([HEADER, *lines])).id)

    def undo_a_list(self):
        """Any but the first. It may be refused, for a lead that has been worked."""
        with suppress(Refused):
            app = self.office.app
            undoing.undo(
                self.tx,
                app.kinds,
                self.lists.pop(self.dice.randrange(1, len(self.lists))),
                app.now(),
            )

    def load_scrub(self):
        every = [phone for owner in range(len(NAMES)) for phone in phones_of(owner)]
        day = self.office.clock().date() - timedelta(days=self.dice.choice([0, 0, 20]))
        if self.dice.random() < 0.3:
            text = "".join(f"512,{phone[5:]}\n" for phone in self.dice.sample(every, 2))
        else:
            lines = (f"{p},{self.dice.choice('nnnnnny')}" for p in self.dice.sample(every, 14))
            text = "\n".join(["Phone,DNC", *lines])
        assert self.office.ingest("dnc", f"national {day}.csv", text).status == "landed"

    def step(self):
        dice, tx, office = self.dice, self.tx, self.office
        owner = dice.randrange(len(NAMES))
        phone = self.known_phone(owner)
        acts = "list undo scrub wait consent asks stop opt_out hold decide outcome outcome wrong"
        act = dice.choice(acts.split()) if phone else "list"
        self.told.append((act, phone))
        if act == "list":
            self.load_list()
        elif act == "scrub":
            self.load_scrub()
        elif act == "undo" and self.lists[1:]:
            self.undo_a_list()
        elif act == "wait":
            office.clock.advance(days=dice.choice([1, 14]))
        elif act == "consent":
            self.post("/consent", phone=phone, source="a form")
        elif act in ("asks", "stop"):
            known = people.find(tx, Identity(phone=phone))
            crm_id = (known and known.crm_id) or office.crm.add_contact(phone=phone)
            office.says(crm_id, "STOP" if act == "stop" else "Yes, what would you offer?")
        elif act == "opt_out":
            self.post("/opt-out", contact=phone)
        elif act == "hold" and owner not in self.held:
            self.held[owner] = people.identify(tx, Identity(phone=phone), office.clock())
            doubts.hold(tx, self.held[owner], "a text", office.clock())
        elif act == "decide" and self.held:
            doubts.release(tx, self.held.popitem()[1])
        elif act == "wrong" and owner not in {*self.refused, *self.held}:
            self.post("/wrong-number", phone=phone)
            self.wrong.add(phone)
        elif act == "outcome" and owner not in self.declined:
            act = dice.choice(["no_answer", "not_interested", "do_not_contact"])
            self.post("/call-outcome", lead_id=dice.choice([*self.houses(owner)]), outcome=act)
        if act in ("stop", "opt_out", "do_not_contact"):
            self.refused.add(owner)
        elif act == "not_interested":
            self.declined.add(owner)


def export(app, kind):
    with app.db.transaction() as tx:
        rows = EXPORTS[kind].rows(tx, Filters(), app.now())
        return [dict(zip(EXPORTS[kind].headers, row, strict=True)) for row in rows]


def choose_for_the_crm(app):
    with app.db.connection() as tx, tx.transaction(force_rollback=True):
        caps.agree_cap(tx, 100, 100, "a test", app.now())
        importing.run(app.once(services), tx, "a test")
        query = """select lead_id, payload -> 'who' ->> 'phone', lane
            from crm_imports join outbox on id = outbox_id"""
        return tx.execute(query).fetchall()


def check_every_surface(history):
    office, tx = history.office, history.tx
    app, now, houses = office.app, office.clock(), history.houses()
    rescore(app)
    pairs = tx.execute("select lead_id, phone from lead_phones order by 1, 2").fetchall()
    dial = {(lead, p): verdicts.ask(tx, "dial", now, phone=p, lead_id=lead) for lead, p in pairs}
    offered = {pair for pair, verdict in dial.items() if verdict.offered}
    query = "select lead_id from call_plans where plan = 'done' or due_at > %s"
    resting = {lead for (lead,) in tx.execute(query, [now])}
    doors = dict(tx.execute("select lead_id, state from leads").fetchall())
    due = {pair for pair in offered if pair[0] not in resting and doors[pair[0]] != "discovery"}

    answer = office.gateway.get("/call-list").json()
    listed = [(lead["lead_id"], lead["phone"]) for lead in answer["leads"]]
    assert set(listed) <= due and {lead for lead, _ in listed} == {lead for lead, _ in due}
    calls = export(app, "calls")
    assert [(row["Lead ID"], row["Phone 1"]) for row in calls] == listed
    assert {(r["Lead ID"], p) for r in calls for n in "123" if (p := r[f"Phone {n}"])} == due
    unscrubbed = {pair for pair in dial if dial[pair].awaits_scrub and pair[0] not in resting}
    assert {row["Phone"] for row in export(app, "scrub")} == {phone for _, phone in unscrubbed}
    waiting = {lead for lead, _ in unscrubbed} - {lead for lead, _ in due}
    assert answer["awaiting_scrub"] == {"leads": len(waiting), "is_exact": True}

    ghl = export(app, "ghl")
    assert (
        {p for _, p in listed}
        <= {row["Phone"] for row in ghl}
        <= {None, *dict(map(reversed, offered))}
    )
    assert all(verdicts.ask(tx, "email", now, email=r["Email"]).offered for r in ghl if r["Email"])
    chosen = choose_for_the_crm(app)
    assert {lead for lead, phone, _ in chosen if phone} == {
        lead
        for lead, _ in offered
        if tx.execute("select phone from leads where lead_id = %s", [lead]).fetchone()[0]
    }
    assert all((lead, phone) in offered for lead, phone, _ in chosen if phone)

    subjects = [(lead, None) for lead in houses]
    wanted = {
        s[0]
        for s, v in zip(subjects, verdicts.ask_many(tx, "mail", now, subjects), strict=True)
        if v.offered
    }
    assert {row["Lead ID"] for row in export(app, "mail")} == wanted
    traced = {row[0] for row in queue.list_for_csv(tx, queue.Scope(), [], 100, now)}
    assert {lead for lead in wanted if doors[lead] == "prep"} <= traced <= wanted

    for lead, phone in history.dice.sample(pairs, 3):
        brief = office.gateway.post("/due-diligence", json={"lead_id": lead}).json()
        shown = {each["phone"]: each["do_not_call"] for each in brief["phones"]}
        assert shown == {p: verdict.reason for (own, p), verdict in dial.items() if own == lead}
        with tx.transaction(force_rollback=True):
            contact = people.identify(tx, Identity(phone=phone), now)
            stop = sending.judge(
                tx, app.once(services).settings, sending.Approach(contact, "call", "tags", 99), now
            )
        if not dial[lead, phone].offered:
            assert stop and not stop.until
        elif stop and not stop.until:
            assert re.search("stage|human", stop.reason)

    # By the history's own account, and not by the verdict's.
    unwilling = {*history.refused, *history.held, *history.declined}
    assert wanted == {lead for lead, owner in houses.items() if owner not in unwilling}
    reached = {lead for lead, *_ in (*offered, *chosen)}
    assert unwilling.isdisjoint(houses[lead] for lead in reached)
    assert unwilling.isdisjoint(NAMES.index(f"{r['First Name']} {r['Last Name']}") for r in ghl)
    assert history.wrong.isdisjoint(phone for _, phone in offered)
    return {verdict.answer for verdict in dial.values()}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_surface_agrees_and_nobody_who_refused_is_offered(office, tx, seed, monkeypatch):
    # So small a list must still cross from probing indexes to reading whole tables.
    monkeypatch.setattr(numbers, "_TOP_ROWS", 3)
    monkeypatch.setattr(call_list, "_HEAD_ROWS", 4)
    history, answers = History(office, tx, seed), set()
    history.load_list(14)
    history.load_list()
    history.load_scrub()
    for _ in range(3):
        for _ in range(7):
            history.step()
        print(history.told)
        answers |= check_every_surface(history)
    assert len(answers) > 1


def listed(office):
    return [lead["lead_id"] for lead in office.gateway.get("/call-list").json()["leads"]]


def test_a_listed_number_that_enquires_is_offered_for_ninety_days(office):
    office.add_leads("1 Oak St,78664,5125550101,yes", header="Address,Zip,Phone,DNC")
    assert listed(office) == []
    office.says(office.crm.add_contact(phone="+15125550101"), "Yes, what would you offer?")
    office.clock.advance(days=90)
    assert listed(office) == [row["Lead ID"] for row in export(office.app, "calls")] == [1]
    office.clock.advance(days=1)
    assert listed(office) == export(office.app, "calls") == []


def test_somebody_on_no_lead_has_a_verdict_too(office, tx):
    buyer = {"phone": "+15125550199", "email": "buyer@example.com"}

    def answers():
        return [verdicts.ask(tx, p, office.clock(), **buyer).answer for p in ("dial", "email")]

    assert answers() == ["not_yet", "yes"]
    office.gateway.post("/consent", json={"phone": buyer["phone"], "source": "a form"})
    assert answers() == ["yes", "yes"]
    office.gateway.post("/opt-out", json={"contact": buyer["email"]})
    assert answers() == ["no", "no"]


@pytest.mark.parametrize("way", ["route", "text"])
def test_an_opt_out_does_not_wait_for_an_import(office, app, value, way):
    seller, phone = office.seller(), "+15125550101"
    assert listed(office) == [1]
    record = LeadRecord(lead_id=1, phones=[Phone(phone, dnc=True)], opted_out=way == "text")
    with ThreadPoolExecutor(1) as pool, app.db.transaction() as importer:
        intake = Intake(importer, app.now())
        intake.add([record], Source("a million rows.csv", None), lambda _: None)
        office.clock.advance(seconds=5)
        with within_cpu_seconds(1):
            if way == "route":
                asked = pool.submit(office.gateway.post, "/opt-out", json={"contact": phone})
                assert asked.result(10).status_code == 200
            else:
                pool.submit(office.says, seller, "STOP").result(10)
        assert listed(office) == []
        intake.finish()
    assert value("select state from leads") == "prep"


@pytest.mark.parametrize("said", ["opt-out", "do_not_contact", "not_interested"])
def test_a_no_outlasts_the_list_that_brought_the_number(office, app, tx, scrub, said):
    scrub()
    lists = [
        office.ingest(
            "leads",
            f"{n}.csv",
            f"{HEADER}\n{n} Oak St,78664,Ann Lee,9 Elm St,76701,512555010{n},,,",
        )
        for n in (1, 2)
    ]
    assert listed(office) == [1, 2]
    if said == "opt-out":
        office.gateway.post("/opt-out", json={"contact": "5125550101"})
    else:
        office.gateway.post("/call-outcome", json={"lead_id": 1, "outcome": said})
    assert listed(office) == []
    undoing.undo(tx, app.kinds, lists[0].id, app.now())
    assert listed(office) == []
