"""The exports of the system that Viska replaces."""

from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature
from viska_pipeline.core.incoming.arrivals import Kind

if TYPE_CHECKING:
    from viska_pipeline.realestate.cutover.handlers import CutoverHandlers


def handlers(app: App) -> "CutoverHandlers":
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.realestate.cutover.exports import MAPPING_FILE
    from viska_pipeline.realestate.cutover.handlers import CutoverHandlers
    from viska_pipeline.realestate.leads.settings import CriteriaSettings
    from viska_pipeline.wiring.realestate.filings.feature import registry
    from viska_pipeline.wiring.realestate.leads.feature import catalogue

    return CutoverHandlers(
        read_tables,
        app.home / MAPPING_FILE,
        partial(catalogue, app),
        app.section(CriteriaSettings),
        app.once(registry),
        app.now,
    )


def _kinds(app: App) -> list[Kind]:
    return [Kind("cutover", "realestate", lambda a: handlers(app).handle(a), files=True)]


FEATURE = Feature(kinds=_kinds)
