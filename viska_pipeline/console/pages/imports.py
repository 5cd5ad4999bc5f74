"""Import: drop a file, and see the files that came before."""

from pathlib import Path

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from viska_pipeline.console.access import page_router
from viska_pipeline.console.handling import land
from viska_pipeline.console.page import PAGE_ROWS, Tab, done, show
from viska_pipeline.console.wording import link
from viska_pipeline.core.database.db import rows
from viska_pipeline.core.parsing.tables import Choice
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.gateway.routes.files import store_upload

TAB = Tab(40, "Import", "Import", "/import")
router = page_router()

_RECENT = """
SELECT id, kind, name, status, reason, rows_in, rows, received_at FROM inbox
WHERE kind = ANY(%s) AND (blob IS NOT NULL OR %s) ORDER BY id DESC LIMIT %s
"""


@router.get(TAB.path)
def imports(request: Request, app: AppDep, kind: str = "") -> Response:
    kinds = sorted(app.file_kinds, key=lambda name: name != "leads")
    chosen = app.file_kind(kind or kinds[0]) if kinds else None
    posted = [name for name, each in app.kinds.items() if each.undo and not each.files]
    with app.db.connection() as tx:
        recent = {
            "files": rows(tx, _RECENT, [kinds, False, PAGE_ROWS]),
            "posts": rows(tx, _RECENT, [posted, True, PAGE_ROWS]),
        }
    folder = app.landing.root
    return show(request, "imports", TAB, kinds=kinds, kind=chosen, recent=recent, folder=folder)


def _require_table(path: Path, name: str) -> None:
    """A file that has no preview is refused here, inside the form that sent it."""
    from viska_pipeline.adapters.tabular import read_tables

    next(read_tables(path, name, (), Choice()))


@router.post("/files/{kind}")
async def upload(request: Request, app: AppDep, kind: str) -> Response:
    """A lead list is previewed first, because its columns may need correcting."""
    blob, name = await store_upload(request, app.file_kind(kind))
    if kind == "leads":
        await run_in_threadpool(_require_table, app.blobs.path(blob), name)
        return done(request, link(f"/import/columns/{blob}", name=name))
    return await run_in_threadpool(land, request, kind, blob, name)
