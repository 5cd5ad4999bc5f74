"""Reads the funnel that dbt builds."""

from typing import Any

from viska_pipeline.core.database import catalog
from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Waiting


def read_funnel(tx: Tx) -> list[dict[str, Any]]:
    """The total first. A null county or list stands for all of them."""
    if not catalog.exists(tx, "funnel"):
        raise Waiting("the funnel has not been built yet: viska run derived")
    return rows(tx, "SELECT * FROM funnel ORDER BY county NULLS FIRST, list NULLS FIRST")
