"""Webhook to committed row, driven by wrk."""

from benchmarks.harness import Figure, load, new_home, running
from benchmarks.n8n import peer
from viska_pipeline.core.database.db import value


def measure():
    n8n = peer()
    routes = {
        "/intake-event": (
            "observability.intake_events",
            '{"workflow": "bench", "sensor": "ping", "category": "ping", "delta": 1}',
        ),
        "/sourcing": ("inbox", '{"Address": "12 Elm St", "Zip": "78664", "Owner": "Ann Lee"}'),
    }
    with new_home() as app, running(app, "serve", "gateway") as (_, client):
        for path, (table, body) in routes.items():
            url = str(client.base_url.join(path))
            load(url, body, 32, seconds=1)
            answered, rate, _, p99 = load(url, body, 32)
            with app.db.connection() as connection:
                assert value(connection, f"SELECT count(*) FROM {table}") >= answered
            yield Figure(
                f"`{path}` to committed row, 32 connections",
                f"{rate:,.0f} requests/s, p99 {p99:.0f} ms",
                f"{30 * n8n.rate:,.0f} requests/s, p99 {n8n.p99_ms / 10:.0f} ms",
                rate >= 30 * n8n.rate and p99 <= n8n.p99_ms / 10,
            )
            _, _, p50, _ = load(url, body, 1, seconds=5)
            goal = n8n.single_p50_ms / 10
            yield Figure(
                f"`{path}`, one connection", f"p50 {p50:.2f} ms", f"{goal:.2f} ms", p50 <= goal
            )
