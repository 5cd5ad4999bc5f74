"""Notes, and what is done to several leads at once. Nothing here sends a message."""

import re
from typing import Literal

import orjson
from fastapi import Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.handling import handle
from viska_pipeline.console.page import Fields, Id, Text, done
from viska_pipeline.console.wording import count, link
from viska_pipeline.core.faults import Refused
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.enrichment import queue, requests
from viska_pipeline.realestate.finding.browsing import MOST_COUNTED
from viska_pipeline.realestate.leads import corrections, notes

router = page_router()


def _read_chosen(fields: dict[str, str]) -> list[int]:
    """The form names each lead, so one that has come since the page was drawn is not touched."""
    named = " ".join(text for name, text in fields.items() if name.startswith("tick-"))
    chosen = sorted(set(map(int, re.findall("[0-9]{1,18}", named))))
    if not 0 < len(chosen) <= MOST_COUNTED:
        raise Refused(f"tick 1 to {MOST_COUNTED:,} leads first")
    return chosen


@router.post("/chosen-leads/only")
def show_only(request: Request, fields: Fields) -> Response:
    return done(request, link("/leads", only="-".join(map(str, _read_chosen(fields)))))


@router.post("/chosen-leads/trace")
def trace(request: Request, app: AppDep, fields: Fields) -> Response:
    """As `viska prep start` would, within each provider's budget. The receipt tells the result."""
    asked = requests.PrepRequest.parse(orjson.dumps({"lead_ids": _read_chosen(fields)}))
    inbox_id = app.db.call(queue.submit, queue.KIND, asked, "the console", app.now())
    handle(request, [inbox_id])
    return done(request, f"/arrivals/{inbox_id}")


@router.post("/chosen-leads/{action}")
def act(
    request: Request, app: AppDep, action: Literal["note", "set-aside", "restore"], fields: Fields
) -> Response:
    chosen, refusals = _read_chosen(fields), []
    with app.db.transaction() as tx:
        for lead_id in chosen:
            try:
                with tx.transaction():
                    if action == "note":
                        notes.add(tx, lead_id, fields.get("body", ""), app.now())
                    elif action == "restore":
                        corrections.restore(tx, lead_id, app.now())
                    else:
                        corrections.set_aside(tx, lead_id, app.now())
            except Refused as refusal:
                refusals.append(refusal)
    if len(refusals) == len(chosen):
        raise refusals[0]
    verb = {"note": "Added the note to", "set-aside": "Set aside", "restore": "Restored"}[action]
    notice = f"{verb} {count(len(chosen) - len(refusals), 'lead')}."
    if refusals:
        notice += f" Left {len(refusals):,} unchanged. The first reason: {refusals[0]}."
    return done(request, None, notice)


@router.post("/leads/{lead_id}/notes")
def add_note(request: Request, app: AppDep, lead_id: Id, body: Text = "") -> Response:
    app.db.transact(notes.add, lead_id, body, app.now())
    return done(request, None, "The note is saved.")


@router.post("/lead-notes/{note_id}/delete")
def delete_note(request: Request, app: AppDep, note_id: Id) -> Response:
    app.db.transact(notes.remove, note_id)
    return done(request, None, "The note is deleted.")
