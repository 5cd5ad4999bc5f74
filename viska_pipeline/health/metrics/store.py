"""Fills `section_health`, and closes days into `daily_rollups`."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import date, datetime, timedelta

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, jsonb, lock, value
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.health.metrics import rules
from viska_pipeline.health.metrics.rules import DayCount, Metric
from viska_pipeline.health.timetable import END_OF_DAY, at

Metrics = Mapping[str, Metric]

WINDOW_DAYS = (1, 7, 30)
_DAY = timedelta(days=1)
_MONTH = timedelta(days=WINDOW_DAYS[-1] - 1)


def read_counts(tx: Tx, first: date, last: date, metrics: Metrics) -> list[DayCount]:
    snapshots = [
        category
        for metric in metrics.values()
        if metric.mode == "latest_per_day"
        for category in (*metric.counted, *metric.divisors)
    ]
    found = tx.execute(
        """
        SELECT local_time::date, workflow, category, count(*), sum(amount),
            max(ARRAY[extract(epoch FROM occurred_at), id, amount])
                FILTER (WHERE category = ANY(%s))
        FROM observability.counted_events WHERE occurred_at >= %s AND occurred_at < %s
        GROUP BY 1, 2, 3
        """,
        [snapshots, at(first), at(last + _DAY)],
    )
    return [DayCount(*row) for row in found]


def rebuild(tx: Tx, metrics: Metrics, now: datetime) -> int:
    """Write the computed columns. A definition supplies the operator's only for a new row."""
    lock(tx, "section-health")
    today = day_of(now)
    counts = read_counts(tx, today - _MONTH, today, metrics)
    windows = [[each for each in counts if (today - each.day).days < days] for days in WINDOW_DAYS]
    tx.cursor().executemany(
        """
        INSERT INTO section_health (key, section, metric, channel, direction,
            unit, position, today, last_7_days, last_30_days, computed_at)
        VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s)
        ON CONFLICT (key) DO UPDATE SET
            unit = excluded.unit, position = excluded.position, today = excluded.today,
            last_7_days = excluded.last_7_days, last_30_days = excluded.last_30_days,
            computed_at = excluded.computed_at
        """,
        [
            (
                *(key, metric.section, metric.label, metric.channel, metric.direction),
                *("%" if metric.per else metric.unit, position),
                *(rules.measure(metric, window) for window in windows),
                now,
            )
            for position, (key, metric) in enumerate(metrics.items())
        ],
    )
    # The row stays, for what the operator wrote on it.
    tx.execute(
        "UPDATE section_health SET (today, last_7_days, last_30_days, computed_at)"
        " = (NULL, NULL, NULL, NULL) WHERE key <> ALL(%s)",
        [list(metrics)],
    )
    return len(metrics)


def close_days(tx: Tx, metrics: Metrics, now: datetime) -> int:
    """Close every day that is due and open, and give how many. Late events revise a month back."""
    lock(tx, "end-of-day")
    last = day_of(END_OF_DAY.last_due(now))
    query = "SELECT min(rollup_date), max(rollup_date) FROM daily_rollups"
    earliest, latest = tx.execute(query).fetchall()[0]
    if not latest:
        started = value(tx, "SELECT min(received_at) FROM observability.intake_events")
        latest = started and day_of(started)
    first = min(latest or last, last - _MONTH)
    by_day = defaultdict(list)
    for count in read_counts(tx, first, last, metrics):
        by_day[count.day].append(count)
    # Before the first event nothing was counted, which is not the same as zero.
    first = max(first, min([earliest or last, *by_day]))
    closed = 0
    for day in (first + offset * _DAY for offset in range((last - first).days + 1)):
        values = {key: rules.measure(metric, by_day[day]) for key, metric in metrics.items()}
        numbers = {key: None if each is None else float(each) for key, each in values.items()}
        # Its own confirmation must not count as a late event of the day that it closed.
        seen = sum(each.events for each in by_day[day] if each.workflow != "eod-rollup")
        is_new = value(
            tx,
            """
            INSERT INTO daily_rollups AS closed VALUES (%s, %s, %s, %s)
            ON CONFLICT (rollup_date) DO UPDATE SET
                events = excluded.events, metrics = closed.metrics || excluded.metrics,
                revised_at = excluded.closed_at
            WHERE closed.events <> excluded.events
            RETURNING revised_at IS NULL
            """,
            [day, seen, jsonb(numbers), now],
        )
        closed += bool(is_new)
    events.count(tx, "eod-rollup", {"eod_runs": 1, "eod_rollups_confirmed": closed}, now)
    return closed


def judge_sources(
    tx: Tx, metrics: Metrics, outside: Mapping[str, list[str]], now: datetime
) -> Verdict:
    """A category can be emitted if Viska's code or the settings list it, or it has been seen."""
    declared = [*rules.load_counters().items(), *outside.items()]
    emitters = {(workflow, category) for workflow, names in declared for category in names}
    if rules.find_dead(metrics, emitters):
        seen = read_counts(tx, day_of(now) - _MONTH, day_of(now), {})
        emitters |= {(count.workflow, count.category) for count in seen}
    if dead := rules.find_dead(metrics, emitters):
        advice = "correct the name, or list it in health.outside_counters"
        return Verdict(False, f"nothing emits the category of {', '.join(dead)}; {advice}")
    return Verdict(True, f"each of {len(metrics)} metrics has an emitter")
