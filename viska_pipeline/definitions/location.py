"""The code location that Dagster loads."""

import dagster as dg

from viska_pipeline.bootstrap.app import App
from viska_pipeline.definitions.build import build_definitions
from viska_pipeline.definitions.gates import require_gates


@dg.definitions
def defs() -> dg.Definitions:
    return build_definitions(App(gates=require_gates))
