"""Handles arrivals for a page that will show their receipts."""

from collections.abc import Iterable, Mapping
from concurrent.futures import wait
from typing import Any

from fastapi import Request, Response

from viska_pipeline.console.page import done
from viska_pipeline.core.database.db import value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.undoing import REPLACES
from viska_pipeline.gateway.access import app_of

_PATIENCE_SECONDS = 3


def handle(request: Request, inbox_ids: Iterable[int]) -> None:
    """Work that takes longer goes on, and its receipt says so until it has ended."""
    pool, process = request.app.state.live, app_of(request).inbox.process
    wait([pool.submit(process, each) for each in inbox_ids], _PATIENCE_SECONDS)


def land(
    request: Request,
    kind: str,
    blob: str,
    name: str,
    meta: Mapping[str, Any] | None = None,
    replaces: int | None = None,
) -> Response:
    """Hand a stored file to the inbox, and go to its receipt.

    The receipt that it `replaces` is undone as it lands, and stands if it is refused.
    """
    app, meta = app_of(request), dict(meta or {})
    with app.db.transaction() as tx:
        if replaces:
            if value(tx, "SELECT blob FROM inbox WHERE id = %s", [replaces]) != blob:
                raise Refused(f"receipt {replaces} is not for this file")
            meta[REPLACES] = replaces
        inbox_id = inbox.add(tx, inbox.envelope(kind, app.now(), blob=blob, name=name, meta=meta))
        is_repeat = inbox.receipt(tx, inbox_id).status != "pending"
    handle(request, [inbox_id])
    notice = "That file had come before, so nothing was added. This is its receipt."
    if app.kinds[kind].undo:
        notice += " To read it another way, press Read again."
    return done(request, f"/arrivals/{inbox_id}", notice * is_repeat)
