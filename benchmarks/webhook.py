"""Webhook to committed row, driven by wrk."""

from benchmarks.harness import Figure, load, new_home, running, scaled
from benchmarks.n8n import peer
from viska_pipeline.core.database.db import value
from viska_pipeline.demo.simulators.flex import FlexSimulator

_LEAD = '{"Address": "12 Elm St", "Zip": "78664", "Owner": "Ann Lee"}'
_FILING = '{"source": "travis-probate", "rows": [{"Doc Number": "S-1", "Grantor": "LEE ANN"}]}'
# The counter, and every route that commits a JSON body for a later run.
_BODIES = {
    "/intake-event": '{"workflow": "bench", "sensor": "ping", "category": "ping", "delta": 1}',
    "/sourcing": _LEAD,
    "/fsbo90": _LEAD,
    "/write": _FILING,
    "/write-processing": _FILING,
    "/zip-buyers": '{"zip": "78634", "rows": [{"buyer": "Ann Lee", "address": "12 Elm St"}]}',
    "/jv-signals": '{"comments": [{"author": "Ike", "text": "Happy to JV"}]}',
    "/flex-pull": "{}",
}
_STORED = "SELECT (SELECT count(*) FROM inbox) + (SELECT count(*) FROM observability.intake_events)"


def measure():
    n8n = peer()
    with (
        FlexSimulator() as broker,
        new_home(broker.settings()) as app,
        running(app, "serve", "gateway") as (_, client),
        app.db.connection() as connection,
    ):
        urls = {path: str(client.base_url.join(path)) for path in _BODIES}
        alone = {path: load(urls[path], body, 1, seconds=1)[2] for path, body in _BODIES.items()}
        for path, body in _BODIES.items():
            before = value(connection, _STORED)
            answered, rate, _, p99 = load(urls[path], body, 32, seconds=scaled(5))
            assert value(connection, _STORED) - before >= answered
            yield Figure(
                f"`{path}` to committed row, 32 connections",
                f"{rate:,.0f} requests/s ({rate / n8n.rate:.0f}×), p99 {p99:.0f} ms",
                "60×, a tenth of the p99",
                rate >= 60 * n8n.rate and p99 <= n8n.p99_ms / 10,
                f"n8n: {n8n.rate:.0f} requests/s, p99 {n8n.p99_ms:.0f} ms",
            )
    slowest = max(alone, key=alone.get)
    yield Figure(
        "The same routes, one connection",
        f"p50 {min(alone.values()):.2f} to {alone[slowest]:.2f} ms (`{slowest}`)",
        "a tenth",
        alone[slowest] <= n8n.single_p50_ms / 10,
        f"n8n: p50 {n8n.single_p50_ms:.1f} ms",
    )
