from decimal import Decimal

import pytest

from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.billing import BillingSimulator
from viska_pipeline.demo.simulators.tracerfy import TracerfySimulator
from viska_pipeline.demo.simulators.twilio import TwilioSimulator
from viska_pipeline.health.funding import rules
from viska_pipeline.health.readings import read_funding
from viska_pipeline.wiring.health.funding.feature import track
from viska_pipeline.wiring.health.routines.feature import fill_section_health


@pytest.fixture
def billing():
    with BillingSimulator() as simulator:
        yield simulator


@pytest.fixture
def config(billing, telegram):
    model = {"llm": {"url": f"{billing.url}/api/v1"}}
    return [billing.settings(), telegram.settings(), model]


@pytest.fixture
def read(app, tx, at):
    def take(moment):
        at(moment)
        track(app)
        app.deliver()
        return {row["vendor"]: row for row in read_funding(tx, app.now())}

    return take


def pay(tx, vendor, dollars, moment, answer="null"):
    tx.execute(
        "INSERT INTO paid_calls (vendor, workflow, request_key, status, cost_usd, answer,"
        " called_at) VALUES (%s, 'test', 'key', 'answered', %s, %s, %s)",
        [vendor, dollars, answer, moment],
    )


def test_cumulative_totals_become_daily_spend_and_runway(app, billing, read, rows):
    assert read("03-04 05:05")["openrouter"]["spent_today"] is None
    for moment, usage in [("03-04 09:30", 61), ("03-04 19:50", 63.5), ("03-05 05:05", 64)]:
        billing.total_usage = usage
        latest = read(moment)["openrouter"]
    assert (latest["balance"], latest["spent_today"], latest["runway_days"]) == (36, 0.5, 9)
    billing.total_credits += 50
    assert read("03-05 09:30")["openrouter"]["spent_today"] == 0.5
    fill_section_health(app)
    query = "SELECT today, last_7_days FROM section_health WHERE key = 'spend_openrouter'"
    assert rows(query) == [{"today": 0.5, "last_7_days": 4}]


def test_alerts_fire_once_per_crossing_and_unknown_is_never_zero(billing, telegram, read, value):
    billing.total_usage = 91
    read("03-04 05:05")
    odd = [Reply({"data": {"total_credits": 100, "usage": 91}}), Reply("down", 503), None]
    for minute, reply in enumerate(odd):
        billing.fail(Fault(reply, "/credits"))
        row = read(f"03-04 06:0{minute}")["openrouter"]
        assert (row["balance"], row["spent_today"], row["level"]) == (None, None, "low")
    assert value("SELECT sum(occurrences) FROM platform_error WHERE node = 'openrouter'") == 3
    for hour, credits in enumerate([100, 91, 91, 150, 95], 10):
        billing.total_credits = credits
        read(f"03-04 {hour}:00")
    assert telegram.texts == [
        "Funding: openrouter is low, with $9.00 left.",
        "Funding: openrouter is empty, with $0.00 left.",
        "Funding: openrouter is low, with $4.00 left.",
    ]


def test_openai_spend_is_paged_and_a_costly_day_alerts_once(billing, telegram, read, at):
    billing.openai_costs[int(at("03-04 01:00").timestamp())] = 2
    assert read("03-04 05:05")["openai"]["balance"] is None
    billing.openai_costs[int(at("10-04 01:00").timestamp())] = 1
    assert read("10-04 05:05")["openai"]["total_spent"] == 3
    billing.openai_costs[int(at("10-04 08:00").timestamp())] = 30
    assert [read(f"10-04 {hour}:00")["openai"]["spent_today"] for hour in (10, 11)] == [30, 30]
    billing.openai_costs[int(at("10-06 08:00").timestamp())] = 40
    read("10-14 05:05")
    assert telegram.texts == [
        "Funding: openai has cost $30.00 since Fri 04 Oct 05:05.",
        "Funding: openai has cost $40.00 since Fri 04 Oct 11:00.",
    ]


def test_the_lookup_vendors_and_a_stated_openai_credit(make_app, billing, at):
    with TwilioSimulator() as twilio, TracerfySimulator() as tracerfy:
        own = {"captainverify": {"api_key": "unused-key"}, "batchdata": {"token": "unused-token"}}
        credit = {"funding": {"openai_credit": ["2041-03-01", 50]}}
        app = make_app(twilio.settings(), tracerfy.settings(), billing.settings(), own, credit)
        billing.openai_costs[int(at("03-02 12:00").timestamp())] = 5
        with app.db.connection() as tx:
            pay(tx, "captainverify", 0.007, at("03-04 05:00"), '{"credits": 800}')
            track(app)
            pay(tx, "captainverify", 0.007, at("03-04 09:00"), '{"credits": 799}')
            pay(tx, "batchdata", 0.1, app.now())
            twilio.spent, twilio.balance, tracerfy.credits = 8.25, None, 4990
            track(app)
            found = {
                r["vendor"]: (r["balance"], r["spent_today"]) for r in read_funding(tx, app.now())
            }
            assert all(row["stale"] for row in read_funding(tx, at("03-04 10:01")))
    assert found == {
        "batchdata": (None, Decimal("0.1")),
        "captainverify": (799, 1),
        "openai": (45, 0),
        "openrouter": (40, 0),
        "tracerfy": (4990, 10),
        "twilio": (None, 0.25),
    }


def test_a_figure_that_stands_still_while_viska_pays_fails(billing, read, tx, at, verdict):
    read("03-04 05:05")
    read("03-05 09:30")
    assert verdict("figures_move").ok
    pay(tx, "llm", 1, at("03-04 12:00"))
    read("03-05 14:15")
    assert "openrouter" in verdict("figures_move").reason and not verdict("figures_move").ok
    billing.total_usage += 1
    read("03-05 19:50")
    assert verdict("figures_move").ok


@pytest.mark.parametrize(
    ("amount", "unit", "spelt"),
    [
        (0.001, "USD", "<$0.01"),
        (0, "USD", "$0.00"),
        (-1200, "USD", "-$1,200.00"),
        (2.5, "count", "2.5"),
        (100, "%", "100%"),
        (4990, "credits", "4,990 credits"),
    ],
)
def test_an_amount_is_spelt_in_its_unit(amount, unit, spelt):
    assert rules.spell(amount, unit) == spelt
