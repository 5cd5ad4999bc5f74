"""Health's commands and jobs, over a million events and 20,000 incidents."""

from benchmarks.harness import Figure, new_home, scaled, time_command
from viska_pipeline.core.database.db import value
from viska_pipeline.health.metrics.rules import load_counters

EVENTS, INCIDENTS, OPEN = scaled(1_000_000), 20_000, 1000
# All of them fall within the 30 days, and none in the order of its time.
_EVENTS = """
INSERT INTO observability.intake_events (event_key, workflow, sensor, category, delta, occurred_at)
SELECT lpad(to_hex(n), 32, '0')::uuid, workflow, name, name, nullif(n %% 7, 0),
    now() - random() * interval '28 days'
FROM generate_series(0, %s - 1) AS n
JOIN unnest(%s::text[], %s::text[]) WITH ORDINALITY AS counter (workflow, name, at)
    ON at = 1 + n %% %s
"""
# Half of the open ones are of workflows that emit nothing, so the reaper leaves them.
_INCIDENTS = f"""
INSERT INTO obsidian_error_handler (
    signature, domain, workflow, node, message, severity, first_at, last_at, status, closed_at,
    resolution_notes
)
SELECT n, 'realestate',
    CASE WHEN n % 2 = 0 THEN (ARRAY['tps', 'outbound', 'doc-extractor'])[1 + n % 3]
        ELSE 'job_' || n % 40 END,
    'step_' || n % 5, 'the vendor answered 503 for lead ' || n, 'error', at, at,
    CASE WHEN n > {OPEN} THEN 'CLOSED' ELSE 'OPEN' END, CASE WHEN n > {OPEN} THEN at END,
    CASE WHEN n > {OPEN} THEN 'The vendor came back.' END
FROM generate_series(1, {INCIDENTS}) AS n, LATERAL (SELECT now() - n * interval '40 min') AS t (at);

INSERT INTO funding
SELECT 'v' || v, now() - n * interval '6 hours', 'USD', 50 + n, 9000 - n, 1, 2, 12, NULL, false
FROM generate_series(1, 7) AS v, generate_series(0, 2900) AS n;
"""
_JOBS = ("end_of_day", "morning_brief", "reap_errors", "retention", "aggregate_events")


def seed(connection, events=EVENTS):
    pairs = [(flow, name) for flow, names in load_counters().items() for name in names]
    connection.execute(_EVENTS, [events, *map(list, zip(*pairs, strict=True)), len(pairs)])
    connection.execute(_INCIDENTS)
    connection.execute("ANALYZE observability.intake_events, obsidian_error_handler, funding")


def _time(app, *arguments, goal=None):
    timing = time_command(app, *arguments)
    return Figure(
        f"`viska {' '.join(arguments)}`, {EVENTS:,} events and {INCIDENTS:,} incidents",
        f"{timing.seconds:.1f} s ({timing.cpu_seconds:.1f} s of CPU outside Postgres)",
        *((f"{goal} s", timing.seconds < goal) if goal else ()),
    )


def measure():
    with new_home() as app, app.db.connection() as connection:
        # The first run creates Dagster's tables and parses the dbt project.
        time_command(app, "run", "section_health")
        seed(connection)
        yield _time(app, "run", "section_health", goal=10)
        assert value(connection, "SELECT last_30_days FROM section_health WHERE key = 'leads_in'")
        for command in (["health"], ["errors"], ["errors", "--closed"]):
            yield _time(app, *command)
        for job in _JOBS:
            yield _time(app, "run", job)
        yield _time(app, "brief")
        assert value(connection, "SELECT sum(events) FROM intake_governor") >= EVENTS
        reaped = "SELECT count(*) FROM obsidian_error_handler WHERE resolution_notes ~ 'reaper'"
        assert 0 < value(connection, reaped) <= OPEN / 2
