"""The gates, for work that can start outside a Dagster run."""

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import Waiting


def require_gates(app: App, table: str) -> None:
    """Raises unless every gate above a table passes."""
    # Only the asset graph knows them, and loading it takes a second.
    from viska_pipeline.definitions.gates import list_gates

    for gate in list_gates(app, above=table):
        verdict = gate.judge(app)
        if not verdict.ok:
            raise Waiting(
                f"{gate} is failing: {verdict.reason}; Today shows its incident (`viska gates`)"
            )
