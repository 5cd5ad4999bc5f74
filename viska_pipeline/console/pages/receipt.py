"""What became of one arrival, and the ways to take it back."""

from typing import Any

from fastapi import HTTPException, Request, Response

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.handling import land
from viska_pipeline.console.page import Id, Text, done, show
from viska_pipeline.console.pages.imports import TAB
from viska_pipeline.console.wording import link
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox, undoing
from viska_pipeline.gateway.access import AppDep

router = page_router()

# It holds opt-outs, so it is never undone. A second reading adds only what the first missed.
_ONLY_ADDS = "cutover"


def _load(app: App, inbox_id: int) -> dict[str, Any]:
    query = """
        SELECT id, kind, name, blob, meta, status, rows_in, rows, reason, answer, received_at,
            finished_at, due_at
        FROM inbox WHERE id = %s
    """
    found = app.db.rows(query, [inbox_id])
    if not found:
        raise HTTPException(404, f"there is no arrival {inbox_id}")
    return found[0]


@router.get("/arrivals/{inbox_id}")
def receipt(request: Request, app: AppDep, inbox_id: Id) -> Response:
    arrival = _load(app, inbox_id)
    kind = app.kinds.get(arrival["kind"])
    kinds = sorted(app.file_kinds, key=lambda name: name != arrival["kind"])
    can_undo = bool(kind and kind.undo)
    context = {"can_undo": can_undo, "only_adds": arrival["kind"] == _ONLY_ADDS}
    return show(request, "receipt", TAB, arrival=arrival, kinds=kinds, **context)


@router.get("/arrivals/{inbox_id}/undo")
def preview(request: Request, app: AppDep, inbox_id: Id) -> Response:
    arrival = _load(app, inbox_id)
    changes = app.db.call(undoing.preview, app.kinds, inbox_id, app.now())
    return show(request, "undo", TAB, arrival=arrival, changes=changes)


@router.post("/arrivals/{inbox_id}/undo")
def undo(request: Request, app: AppDep, inbox_id: Id) -> Response:
    app.db.call(undoing.undo, app.kinds, inbox_id, app.now())
    return done(request, f"/arrivals/{inbox_id}", "The import is undone.")


@router.post("/arrivals/{inbox_id}/again")
def read_again(request: Request, app: AppDep, inbox_id: Id, kind: Text = "") -> Response:
    """A lead list is previewed first, to correct its columns and sheets."""
    arrival = _load(app, inbox_id)
    blob, name = arrival["blob"], arrival["name"]
    if not (blob and app.blobs.exists(blob)):
        raise Refused("that file is no longer stored; drop it again")
    # A filing's county, or which export a file is, may be known only by its folder.
    meta = {key: each for key, each in arrival["meta"].items() if key in ("folder", "modified_at")}
    if kind == arrival["kind"] == _ONLY_ADDS:
        app.db.transact(inbox.allow_again, inbox_id)
        return land(request, kind, blob, name, meta)
    was = app.kinds.get(arrival["kind"])
    if not (was and was.undo):
        raise Refused(f"an import of {arrival['kind']} cannot be taken back")
    if app.file_kind(kind).name == "leads":
        return done(request, link(f"/import/columns/{blob}", name=name, replaces=inbox_id))
    return land(request, kind, blob, name, meta, replaces=inbox_id)
