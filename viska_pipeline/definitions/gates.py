"""Asks the graph's gates from outside a run. Every command imports this, so Dagster loads late."""

from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import Waiting

if TYPE_CHECKING:
    from assets.checks import Gate


def list_gates(app: App, above: str | None = None) -> list["Gate"]:
    """All of them, or those above a table; upstream first."""
    from assets.checks import gates_of
    from assets.gate_map import map_of
    from assets.tables import key
    from viska_pipeline.definitions.build import build_definitions

    if not map_of(app):
        app.once(build_definitions)
    graph = map_of(app)
    assert graph
    return gates_of(graph.above([key(above)]) if above else graph.gates)


def require_gates(app: App, table: str) -> None:
    """Raises unless every gate above a table passes. An entry point hands this to its `App`."""
    for gate in list_gates(app, above=table):
        verdict = gate.judge(app)
        if not verdict.ok:
            raise Waiting(
                f"{gate} is failing: {verdict.reason}; Today shows its incident (`viska gates`)"
            )
