"""Outreach's routes, commands and jobs over 100,000 leads, and its opt-out rules.

Vendors are loopback simulators that answer at once.
"""

import time
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.harness import Figure, latencies_ms, new_home, running, time_command
from benchmarks.leads import write_list
from viska_pipeline.core.database.db import value
from viska_pipeline.demo.simulators.highlevel import HighLevelSimulator
from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator
from viska_pipeline.realestate.outreach import checks, sweep
from viska_pipeline.realestate.outreach.rules import stance
from viska_pipeline.realestate.ranking import scoring
from viska_pipeline.wiring.realestate.outreach.feature import services

LEADS, CAP, TIMES = 100_000, 250, 50
_READING = {"intent": "question", "motivation": "low", "confidence": 0.9, "spanish": False}

# Half the leads have been imported, tagged and texted three times, and one in five of them replied.
_HISTORY = """
update lead_phones set consent_at = now() where lead_id % 25 = 0;
insert into dnc_scrubs values ('+1512', 'national', current_date);
insert into contacts (crm_id, phone, created_at)
select 'old' || phone, phone, now() from lead_phones where lead_id % 2 = 1 group by phone;
analyze contacts, lead_phones;
insert into outbox (channel, key, subject, payload, status, due_at, next_at, expires_at, attempts,
    attempted_at, finished_at)
select (array['sms', 'sms', 'sms', 'crm-tags', 'crm-import'])[n], contact_id || ':' || n,
    'contact:' || contact_id, jsonb_build_object('contact_id', contact_id, 'heard', 0, 'to', phone),
    'sent', at, at, at, 1, at, at
from contacts, generate_series(1, 5) as n,
    lateral (select now() - (9 + contact_id % 300) * interval '1 day' as at) as past;
analyze outbox;
insert into messages
    (contact_id, channel, author, purpose, body, occurred_at, recorded_at, outbox_id)
select (payload ->> 'contact_id')::bigint, 'sms', 'viska', 'attempt-1', repeat('Some words. ', 9),
    due_at, due_at, id from outbox where channel = 'sms';
insert into messages (contact_id, channel, author, body, occurred_at, recorded_at, handling)
select contact_id, 'sms', 'contact', 'No thanks', at, at, 'declined'
from contacts, lateral (select now() - interval '8 days' as at) as past where contact_id % 5 = 0;
insert into crm_imports
select distinct on (id) id, lead_id, due_at::date, 'landline', contact_id, due_at
from outbox join contacts on contact_id = (payload ->> 'contact_id')::bigint
join lead_phones using (phone)
where channel = 'crm-import';
insert into outbound_sequences (phone, contact_id, heard, attempts, started_at, ended_reason)
select phone, contact_id, 0, 3, now(), 'every attempt has been written' from contacts;
analyze;
"""


def time_route(work, client, path, make_body, holds=lambda answer: answer["ok"], times=TIMES):
    """`make_body(n)` is the nth request."""

    def call(n):
        answer = client.post(path, json=make_body(n)).json()
        assert holds(answer), answer

    median, p99 = latencies_ms(call, times)
    return Figure(f"`{path}`: {work}", f"p50 {median:.0f} ms, p99 {p99:.0f} ms")


def time_commands(app, *commands):
    for arguments in commands:
        spent = time_command(app, *arguments)
        words = " ".join(word for word in arguments[:2] if word[0].isalpha())
        yield Figure(f"`viska {words}`", f"{spent.seconds:.2f} s, CPU {spent.cpu_seconds:.2f} s")


def _time_once(work, do):
    started = time.perf_counter()
    do()
    return Figure(work, f"{time.perf_counter() - started:.2f} s")


def score_replies():
    """The rules were never changed to fit these replies. Whoever does so must write new ones."""
    lines = (Path(__file__).with_name("replies") / "held_out.tsv").read_text().splitlines()
    results = {"opt_out": "barred", "wrong_number": "barred", "doubtful": "held"}
    results |= {"unread": "held until read", "decline": "a plain no", "willing": "willing"}
    tallies = defaultdict(Counter)
    for label, reply in (line.split("\t") for line in lines[1:]):
        tallies[label][results[stance.read("", reply)]] += 1
    for label, tally in tallies.items():
        found = ", ".join(f"{count} {result}" for result, count in tally.most_common())
        yield Figure(f"Replies labelled {label}: {tally.total()}", found)


def _seed(app):
    """Gives the phones of consenting leads that have had no message."""
    write_list(app.home / "list.csv", LEADS)
    time_command(app, "ingest", "leads", app.home / "list.csv")
    with app.db.transaction() as tx:
        scoring.catch_up(tx, datetime.now(UTC))
        tx.execute(_HISTORY)
        query = """select distinct phone from lead_phones where consent_at is not null
            and unusable is null and phone not in (select phone from contacts) order by 1"""
        return [phone for (phone,) in tx.execute(query)]


def _time_import(app, client, crm):
    def choose():
        chosen = client.post("/calling_all_leads").json()
        assert (chosen["textable"], chosen["landline"]) == (CAP, CAP), chosen

    def hand_over():
        app.courier.deliver(app.channels["crm-import"])
        assert len(crm.records["notes"]) == 2 * CAP

    yield time_route("agreed", client, "/import-cap", lambda _: {"textable": CAP, "landline": CAP})
    yield _time_once(f"`/calling_all_leads`: {2 * CAP} leads chosen", choose)
    yield _time_once(f"{2 * CAP} leads handed to the CRM", hand_over)


def _time_conversations(client, phones):
    def ask(work, path, status, group, **fields):
        def make_body(n):
            who = f"c{group}-{n}"
            handles = {"phone": phones[100 * group + n], "email": f"{who}@example.com"}
            return {"contact_id": who, **handles, **fields}

        return time_route(work, client, path, make_body, lambda said: said["status"] == status)

    yield ask("written and queued", "/outbound", "queued", 0)
    yield ask("written and queued", "/followup-generator", "queued", 0, track="A", channel="email")
    yield ask("answered", "/inbound-text", "answered", 0, body="Who is this?")
    yield ask("escalated", "/inbound-text", "escalated", 1, body="How much?")
    yield ask("answered", "/couriernet", "answered", 2, body="How does it work?")
    yield ask("STOP", "/inbound-text", "opted_out", 3, body="STOP")
    rest = phones[400:]
    yield time_route("recorded", client, "/consent", lambda n: {"phone": rest[n], "source": "form"})
    yield time_route("barred", client, "/opt-out", lambda n: {"contact": rest[n]})
    yield time_route("lifted", client, "/opt-in", lambda n: {"contacts": [rest[n]], "source": "x"})

    def order(n):
        message = {"chat": {"id": TelegramSimulator.chat_id}, "text": f"/takeover {phones[n]}"}
        return {"update_id": n, "message": message}

    client.headers["X-Telegram-Bot-Api-Secret-Token"] = TelegramSimulator.webhook_secret
    yield time_route("carried out", client, "/telegram", order)


def _time_jobs(app, crm):
    def run_checks():
        with app.db.connection() as tx:
            checks.replies_are_handled("sms", tx, app.now())
            for check in (
                *(checks.import_has_a_cap, checks.imports_land, checks.imports_are_tagged),
                *(checks.escalations_arrive, checks.nothing_follows_an_opt_out),
                *(checks.attempts_keep_firing, checks.followups_are_fresh, checks.webhooks_arrive),
            ):
                check(tx, app.now())

    for crm_id in list(crm.contacts)[:CAP]:
        crm.add_message(crm_id, "Who is this?")
    yield _time_once(f"Sweep of {CAP} missed replies", lambda: sweep.sweep(app.once(services)))
    yield _time_once("Outreach's checks", run_checks)


def measure():
    yield from score_replies()
    own = {"outreach": {"sender_name": "Sam at Example Homes", "postal_address": "1 Example Way"}}
    with HighLevelSimulator() as crm, OpenRouterSimulator() as model, TelegramSimulator() as chat:
        crm.limit = 10**6
        model.script("conversation_reply", _READING | {"reply": "We buy houses as they stand."})
        vendors = (each.settings() for each in (crm, model, chat))
        with new_home({"fund": False}, own, *vendors) as app:
            phones = _seed(app)
            yield from time_commands(app, ("run", "build_funnel"), ("funnel",))
            with running(app, "serve", "gateway") as (_, client):
                median, p99 = latencies_ms(
                    lambda _: client.get("/funnel").raise_for_status(), TIMES
                )
                yield Figure("`/funnel`", f"p50 {median:.0f} ms, p99 {p99:.0f} ms")
                yield from _time_conversations(client, phones)
                yield from _time_import(app, client, crm)
            yield from _time_jobs(app, crm)
            app.courier.deliver(app.channels["crm-dnd"])
            with app.db.connection() as tx:
                query = "select max(id) from outbox where channel = 'email' and status = 'queued'"
                waiting = str(value(tx, query))
            yield from time_commands(
                app,
                ("cap", "20", "10"),
                ("reword", waiting, "Other words."),
                *(("contact", verb, phones[0]) for verb in ("show", "takeover", "release")),
                *(
                    ("contact", verb, phones[500], "--source", "form")
                    for verb in ("consent", "opt-out", "opt-in")
                ),
            )
