"""Asks the graph's gates from outside a run."""

from assets.checks import Gate, gates_of
from assets.gate_map import GateMap, map_of
from assets.tables import key
from viska_pipeline.bootstrap.app import App
from viska_pipeline.definitions.build import build_definitions


def list_gates(app: App, above: str | None = None) -> list[Gate]:
    """All of them, or those above a table; upstream first."""
    graph = _read_map(app)
    return gates_of(graph.above([key(above)]) if above else graph.gates)


def _read_map(app: App) -> GateMap:
    if not map_of(app):
        app.once(build_definitions)
    graph = map_of(app)
    assert graph
    return graph
