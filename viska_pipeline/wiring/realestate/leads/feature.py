"""Lead lists."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding, Story
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Kind, Undone
from viska_pipeline.realestate.leads.settings import WORKFLOW, CriteriaSettings, LeadSettings

if TYPE_CHECKING:
    from viska_pipeline.realestate.leads.handlers import LeadHandlers
    from viska_pipeline.realestate.leads.layouts import Catalogue


def layouts_folder(app: App) -> Path:
    return app.home / "layouts"


def catalogue(app: App) -> "Catalogue":
    """Read afresh each time, so that a new layout or mapping needs no restart."""
    from viska_pipeline.realestate.leads.importing import load_catalogue

    return app.db.call(load_catalogue, layouts_folder(app))


def _handlers(app: App) -> "LeadHandlers":
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.realestate.leads.handlers import LeadHandlers

    return LeadHandlers(
        read_tables,
        layouts_folder(app),
        app.section(CriteriaSettings),
        app.section(LeadSettings),
        app.now,
    )


def _undo(app: App, tx: Tx, inbox_id: int) -> Undone:
    from viska_pipeline.realestate.leads.importing import load_catalogue
    from viska_pipeline.realestate.leads.undoing import undo_import

    return undo_import(tx, inbox_id, load_catalogue(tx, layouts_folder(app)), app.now())


def _kinds(app: App) -> list[Kind]:
    kind = partial(Kind, domain="realestate", workflow=WORKFLOW, undo=partial(_undo, app))
    return [
        kind("leads", handle=lambda arrival: _handlers(app).handle_file(arrival), files=True),
        kind("sourcing", handle=lambda arrival: _handlers(app).handle_rows(arrival)),
    ]


def _doctor(app: App) -> Iterator[Finding]:
    from viska_pipeline.realestate.leads.layouts import Catalogue, read_layout_folder

    try:
        own = read_layout_folder(layouts_folder(app))
        Catalogue(own)
    except Refused as fault:
        yield Finding("lead layouts", "broken", str(fault))
    else:
        yield Finding("lead layouts", "ok", f"built in, and {len(own)} in {layouts_folder(app)}")


def _why(app: App, query: str) -> list[Story]:
    from viska_pipeline.realestate.leads.history import find_leads, tell

    with app.db.connection() as connection:
        return [Story(*tell(connection, lead_id)) for lead_id in find_leads(connection, query)]


FEATURE = Feature(sections=(CriteriaSettings, LeadSettings), kinds=_kinds, doctor=_doctor, why=_why)
