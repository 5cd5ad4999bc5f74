"""The routes and commands around a call, at 1,000,000 leads. Vendors are loopback simulators."""

import random
import statistics
import time
from datetime import UTC, datetime, timedelta

from benchmarks.call_list import LEADS, seed
from benchmarks.harness import Figure, latencies_ms, new_home, running
from benchmarks.outreach import time_commands, time_route
from viska_pipeline.demo import call_samples
from viska_pipeline.demo.simulators.calendar import CalendarSimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator
from viska_pipeline.wiring.realestate.ranking.feature import rescore

_TIMES = 300
_CONTACTS = 50_000
_TRANSCRIPT = 60 * [{"mediaChannel": who, "text": words} for who, words in call_samples.CALL]
_CREATE, _UPDATE = "/scheduling/create-event", "/scheduling/update-event"

# One lead in twenty has been texted and called, and each ZIP has 1,000 deeds.
_HISTORY = f"""
insert into contacts (phone, created_at)
select phone, now() from leads where phone is not null and lead_id % {LEADS // _CONTACTS} = 0;

insert into messages (contact_id, channel, author, body, occurred_at, recorded_at, handling)
select contact_id, 'sms', (array['person', 'contact'])[1 + n % 2], repeat('Some words. ', 9),
    now() - n * interval '1 day', now(), 'answered'
from contacts, generate_series(1, 4) as n;

insert into stage (contact_id, direction, occurred_at)
select contact_id, 'outbound', now() - interval '9 days' from contacts;

insert into call_outcomes (lead_id, phone, outcome, source, occurred_at)
select lead_id, phone, 'no_answer', 'seed', now() - interval '9 days'
from contacts join lead_phones using (phone);

insert into zip_buyers (
    pull_id, inbox_id, zip, county, state, address, sale_date, price_cents, beds, sqft, year_built,
    buyer, buyer_key
)
select 1, 1, zip, county, 'TX', n || ' Sold ' || zip || ' St', current_date - n % 700,
    (800 + n * 37 % 2800) * (15000 + n * 91 % 5000), 1 + n % 6, 800 + n * 37 % 2800, 1950 + n % 75,
    'Buyer ' || n, 'b' || n
from (select distinct zip, county from leads) as zips, generate_series(1, 1000) as n;

create index on zip_buyer_roll (county, state);  -- As dbt does.
analyze contacts, messages, stage, call_outcomes, zip_buyers;
"""


class _TimedTelegram(TelegramSimulator):
    def answer(self, call):
        self.heard_at = time.perf_counter()
        return super().answer(call)


def _figure(work, median, p99):
    return Figure(work, f"p50 {median:.0f} ms, p99 {p99:.0f} ms", "p99 100 ms", p99 <= 100)


def _time_ring(client, telegram, phone):
    """From the webhook to Telegram's receipt of the alert."""
    started = time.perf_counter()
    answer = client.post("/inbound-call-notify", json={"phone": phone}).json()
    assert (answer["status"], answer["with_context"]) == ("sent", True), answer
    return 1000 * (telegram.heard_at - started)


def _pick_leads(app):
    query = "select lead_id, phone, address || ' ' || zip from contacts join leads using (phone)"
    with app.db.connection() as connection:
        connection.execute(_HISTORY)
        return random.Random(8).sample(connection.execute(query).fetchall(), 4 * _TIMES)


def _time_alert_and_brief(client, telegram, leads):
    first = _time_ring(client, telegram, leads.pop()[1])
    yield Figure("First call alert after a start", f"{first:.0f} ms")
    spent = [_time_ring(client, telegram, phone) for _, phone, _ in leads[:_TIMES]]
    work = f"Call alert handed to Telegram, with context, {LEADS:,} leads"
    yield _figure(work, statistics.median(spent), statistics.quantiles(spent, n=100)[98])

    def prepare(n):
        field = ("lead_id", "phone", "address")[n % 3]
        lead = leads[_TIMES + n]
        brief = client.post("/due-diligence", json={field: lead[n % 3]}).json()
        assert brief["lead_id"] == lead[0] and brief["conversations"] and brief["buyers"]

    work = f"Call brief by id, phone or address, {LEADS:,} leads"
    yield _figure(work, *latencies_ms(prepare, _TIMES))


def _hour(n):
    return (datetime.now(UTC).replace(minute=0, second=0) + timedelta(hours=24 + n)).isoformat()


def _time_other_routes(client, google, leads):
    for work, path, make_body in (
        (
            "kept",
            "/ghl-call-ext",
            lambda n: {"phone": leads[n][1], "transcript": _TRANSCRIPT},
        ),
        ("recorded", "/call-outcome", lambda n: {"lead_id": leads[n][0], "outcome": "no_answer"}),
        ("queued", "/coach-primer", lambda _: {}),
        ("booked", _CREATE, lambda n: {"lead_id": leads[n][0], "start": _hour(4 * n)}),
        ("31 days", "/cipher", lambda _: {"days": 31}),
        ("31 days", "/scheduling/free-slots", lambda _: {"days": 31}),
        ("31 days", "/scheduling/get-events", lambda _: {"days": 31}),
        ("moved", _UPDATE, lambda n: {"event_id": [*google.events][n], "start": _hour(4 * n + 2)}),
        ("deleted", "/scheduling/delete-event", lambda n: {"event_id": [*google.events][n]}),
    ):
        yield time_route(work, client, path, make_body)


def measure():
    with _TimedTelegram() as telegram, CalendarSimulator() as google:
        # So that a slow context shows in the figure, where by default it would be left out.
        own = {"fund": False, "calls": {"context_ms": 1000}}
        with new_home(own, telegram.settings(), google.settings()) as app:
            seed(app)
            rescore(app)
            leads = _pick_leads(app)
            with running(app, "serve", "gateway") as (_, client):
                yield from _time_alert_and_brief(client, telegram, leads)
                yield from _time_other_routes(client, google, leads[3 * _TIMES :])
            lead = str(leads[0][0])
            yield from time_commands(
                app,
                ("call", "brief", lead),
                ("call", "outcome", lead, "no-answer"),
                ("call", "slots"),
                ("call", "book", lead, _hour(0)),
                ("call", "coach"),
            )
