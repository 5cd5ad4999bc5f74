"""Grows the demo's home to ten times what its owners bring."""

from datetime import timedelta

from benchmarks import leads, signals
from benchmarks.harness import scaled, time_command
from viska_pipeline.demo.buyer_samples import make_deeds, write_xleads
from viska_pipeline.realestate.geo import zips

SIZE = "100,000 leads, 100,000 deeds, 1,000,000 events, 500,000 arrivals and a year of research"

_HISTORY = f"""
INSERT INTO observability.intake_events (workflow, sensor, category, delta, occurred_at)
SELECT workflow, sensor, category, delta, now() - random() * interval '365 days'
FROM observability.intake_events, generate_series(1, {scaled(1_000_000)} / (
    SELECT count(*) FROM observability.intake_events
));
INSERT INTO inbox (kind, source, event_id, body, status, received_at, due_at, finished_at, reported)
SELECT 'telegram', 'survey', n, repeat('x', 400)::bytea, 'done', at, at, at, true
FROM generate_series(1, {scaled(500_000)}) AS n,
    LATERAL (SELECT now() - n * interval '1 minute') AS t (at);
INSERT INTO outbox (channel, key, payload, status, due_at, next_at, expires_at, finished_at)
SELECT 'telegram', 'survey:' || n, '{{"text": "Hello"}}', 'sent', at, at, at, at
FROM generate_series(1, {scaled(100_000)}) AS n,
    LATERAL (SELECT now() - n * interval '5 minutes') AS t (at);
"""


def grow(app):
    today = app.now().date()
    # Otherwise the batch of listing checks that the survey started would take in every new lead.
    time_command(app, "run", "daily")
    leads.write_list(app.home / "list.csv", scaled(100_000))
    time_command(app, "ingest", "leads", app.home / "list.csv")
    codes = [place.zip for place in zips.places("TX") if place.kind == "standard"][: scaled(200)]
    deeds = (deed for code in codes for deed in make_deeds(code, 500, today))
    (app.home / "deeds.csv").write_bytes(write_xleads(deeds))
    time_command(app, "ingest", "deeds", app.home / "deeds.csv")
    signals.fill_year(app, today - timedelta(days=20))
    with app.db.connection() as connection:
        connection.execute(_HISTORY)
        connection.execute("ANALYZE")
    time_command(app, "run", "daily")
