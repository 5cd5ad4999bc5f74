import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import viska_pipeline
from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.monitoring import events
from viska_pipeline.health.metrics import rules, store
from viska_pipeline.health.metrics.rules import Metric
from viska_pipeline.wiring.health.routines.feature import close_days, fill_section_health, metrics

OWN = {"section": "Mail", "label": "Letters"}
METRICS = {
    "count": Metric(**OWN, category="letters"),
    "one_workflow": Metric(**OWN, category=["letters", "spend_a"], workflow="a"),
    "spend": Metric(**OWN, category="spend_a"),
    "snapshot": Metric(**OWN, category="spend_a", mode="latest_per_day"),
    "gauge": Metric(**OWN, category="spender", mode="latest_per_day"),
}
# Each is within a month after a change of Chicago's clocks, or on its day.
NOWS = [
    datetime(2041, month, day, hour, 30, tzinfo=UTC)
    for month, day, hour in [(3, 10, 9), (3, 17, 4), (11, 3, 7), (11, 4, 5), (12, 2, 6)]
]
EVENTS = st.lists(
    st.tuples(
        st.sampled_from("ab"),
        st.sampled_from(["letters", "spend_a", "spender"]),
        st.sampled_from([None, None, Decimal(0), Decimal("0.1"), Decimal(7), Decimal(-2)]),
        st.builds(
            timedelta, days=st.sampled_from([-1, 0, 0, 1, 6, 7, 29, 30]), hours=st.integers(-2, 2)
        ),
    ),
    max_size=40,
)


def by_hand(metric, events, now, days):
    """One event at a time, in order of arrival, with none of the product's code."""
    total, newest = 0, {}
    for workflow, category, delta, moment in events:
        day = moment.astimezone(CHICAGO).date()
        age = (now.astimezone(CHICAGO).date() - day).days
        wanted = metric.category if isinstance(metric.category, list) else [metric.category]
        if category not in wanted or metric.workflow not in (None, workflow):
            continue
        if not 0 <= age < days:
            continue
        if delta is None:
            delta = 0 if category.startswith("spend_") else 1
        total += delta
        if day not in newest or moment >= newest[day][0]:
            newest[day] = (moment, delta)
    return total if metric.mode == "sum" else sum(delta for _, delta in newest.values())


@settings(max_examples=80)
@given(now=st.sampled_from(NOWS), drawn=EVENTS)
def test_section_health_matches_an_independent_calculation(tx, emit, now, drawn):
    events = [(*event, now - age) for *event, age in drawn]
    with tx.transaction(force_rollback=True):
        for event in events:
            emit(*event)
        store.rebuild(tx, METRICS, now)
        found = tx.execute("SELECT key, today, last_7_days, last_30_days FROM section_health")
        assert {key: values for key, *values in found} == {
            key: [by_hand(metric, events, now, days) for days in (1, 7, 30)]
            for key, metric in METRICS.items()
        }


def test_a_ratio_of_nothing_is_null_and_the_operators_columns_survive(app, tx, rows, emit):
    query = "SELECT * FROM section_health WHERE key = 'lead_pass_rate'"
    assert fill_section_health(app)["metrics"] >= 44
    assert rows(query)[0]["today"] is None
    own = {"section": "Mine", "metric": "Kept", "channel": "mail", "direction": "down"}
    own |= {"industry_baseline": "60%", "notes": "from a forum"}
    columns = ", ".join(f"{name} = %({name})s" for name in own)
    tx.execute(f"UPDATE section_health SET {columns} WHERE key = 'lead_pass_rate'", own)
    emit("data-verification", "leads_in", 8)
    emit("data-verification", "leads_passed", 3)
    emit("tps", "leads_in", 100)
    store.rebuild(tx, METRICS, app.now())
    assert rows(query)[0]["computed_at"] is None
    fill_section_health(app)
    assert rows(query)[0].items() >= (own | {"today": Decimal("37.5"), "unit": "%"}).items()


@pytest.mark.parametrize(
    "config", [[{"health": {"metrics": {"letters": OWN | {"category": "leters"}}}}]]
)
def test_a_metric_that_nothing_emits_fails_its_check(verdict, emit):
    assert "of letters (leters);" in verdict("metrics_have_emitters").reason
    emit("mail-house", "leters")
    assert verdict("metrics_have_emitters").ok


def test_a_category_of_another_workflow_is_dead():
    metric = Metric(**OWN, category="a", per="b", workflow="mine")
    assert rules.find_dead({"m": metric}, {("*", "a"), ("theirs", "b")}) == ["m (b)"]


def test_every_vendor_that_is_paid_shows_in_viskas_own_count(app):
    paid = {name for name in rules.load_counters()["*"] if name.startswith("spend_")}
    summed = (each for each in metrics(app).values() if each.mode == "sum")
    assert paid <= {category for metric in summed for category in metric.counted}


def test_every_listed_counter_is_in_the_code():
    root = Path(viska_pipeline.__file__).parent
    paths = [path for path in root.rglob("*.py") if "demo" not in path.parts]
    paths += (root.parent / "dbt_project/models/marts/health").glob("*.yml")
    paths += (root.parent / "dbt_project/macros").glob("*.sql")
    text = "".join(path.read_text() for path in paths)
    known = set(re.findall(r"""["']([\w-]+)["']""", text))
    known |= set(re.findall(r"\b(\w+)=", text))
    # These are put together from a vendor's, a door's, an outcome's or an attempt's name.
    built = r"spend_\w+|llm_(calls|cache_hits)|disqualified_writes|texts_sent_day\d"
    built += r"|docs_(complete|needs_\w+|skipped|error)|couriernet_logged"
    listed = {name for flow, names in rules.load_counters().items() for name in (flow, *names)}
    assert {name for name in listed - known - {"*"} if not re.fullmatch(built, name)} == set()


def test_a_day_closes_once_takes_late_events_and_is_caught_up(app, at, emit, rows, counted):
    def closed():
        found = rows("SELECT * FROM daily_rollups ORDER BY 1")
        return [
            (r["rollup_date"].day, r["metrics"]["leads_in"], bool(r["revised_at"])) for r in found
        ]

    at("03-08 10:00")
    emit("data-verification", "leads_in", 5)
    at("03-08 23:55")
    assert [close_days(app)["days closed"] for _ in range(2)] == [1, 0]
    assert closed() == [(8, 5, False)]
    for moment in ("03-08 23:58", "03-10 23:30", "03-11 00:00"):
        emit("data-verification", "leads_in", 1, at(moment))
    at("03-11 04:30")
    close_days(app)
    assert closed() == [(8, 6, True), (9, 0, False), (10, 1, False)]
    assert counted("eod_rollups_confirmed") == 3


def test_aggregation_puts_late_events_on_their_own_day_when_the_clocks_change(
    at, emit, run, rows, counted, verdict
):
    at("11-05 09:40")
    assert not verdict("aggregate_events_is_on_time").ok
    # 3 November has 25 hours, from 05:00 UTC.
    midnight = datetime(2041, 11, 3, 5, tzinfo=UTC)
    for hours in (-0.01, 0, 1.5, 2.5, 9.99, 10, 24.99, 25):
        emit("mail-house", "letters", None, midnight + timedelta(hours=hours))
    for hours, dollars in [(20, 3), (6, 1), (19, 2)]:
        emit("funding", "spend_openai", dollars, midnight + timedelta(hours=hours))
    assert run("aggregate_events").ok
    days = rows("SELECT * FROM intake_governor WHERE event_date < '2041-11-05' ORDER BY 1, 2")
    assert [(row["event_date"].day, row["total"]) for row in days] == [
        (2, 1),
        (3, 3),
        (3, 6),
        (4, 1),
    ]
    slots = rows(
        "SELECT slot::text, total FROM observability.intake_slots_daily"
        " WHERE event_date = '2041-11-03' AND sensor = 'letters' ORDER BY 1"
    )
    assert [tuple(s.values()) for s in slots] == [("00:00:00", 4), ("09:00:00", 1), ("19:55:00", 1)]
    assert counted("slots_upserted") == 7 and verdict("aggregate_events_is_on_time").ok


def test_events_from_before_the_first_closed_day_get_their_days(app, tx, at, rows):
    at("03-08 23:55")
    close_days(app)
    for moment in ("03-06 12:00", "01-06 12:00"):
        events.count(tx, "data-verification", {"leads_in": 7}, at(moment))
    at("03-09 04:30")
    close_days(app)
    found = rows("SELECT rollup_date, metrics FROM daily_rollups ORDER BY 1")
    days = [(each["rollup_date"].day, each["metrics"]["leads_in"]) for each in found]
    assert days == [(6, 7), (7, 0), (8, 0)]
