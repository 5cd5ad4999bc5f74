"""Review: messages that are held, failed or in doubt."""

from typing import Annotated, Literal

from fastapi import Form, Request, Response
from psycopg import sql

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import (
    MAX_ID,
    Before,
    Fields,
    Id,
    Tab,
    done,
    read_leaf,
    show,
)
from viska_pipeline.core.database.db import value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.gateway.access import AppDep

_STUCK = f"""
SELECT id FROM outbox WHERE status = 'held' AND approved_at IS NULL
    OR status = 'unknown' AND reason IS DISTINCT FROM {sql.quote(outbox.FOUND_SENT)}
UNION ALL SELECT id FROM outbox WHERE status = 'failed'
"""
TAB = Tab(34, "Review", "Messages", "/review/messages", _STUCK)
router = page_router()

Action = Literal["approve", "cancel", "retry", "sent", "not sent"]


@router.get(TAB.path)
def messages(request: Request, app: AppDep, before: Before = MAX_ID) -> Response:
    query = f"""
        SELECT id, channel, status, reason, payload, due_at, expires_at, (
            SELECT theirs.body FROM messages AS ours JOIN messages AS theirs USING (contact_id)
            WHERE ours.outbox_id = outbox.id AND theirs.author = 'contact'
            ORDER BY theirs.occurred_at DESC LIMIT 1
        ) AS heard
        FROM outbox WHERE id = ANY(ARRAY({_STUCK}))
    """
    with app.db.connection() as tx:
        leaf = read_leaf(tx, query, "id", before)
        switches = {
            name: channel.is_open(tx)
            for name, channel in app.channels.items()
            if channel.has_switch(tx)
        }
    return show(request, "messages", TAB, leaf=leaf, switches=switches)


@router.post("/messages/{outbox_id}/edit")
def edit(request: Request, app: AppDep, outbox_id: Id, fields: Fields) -> Response:
    """Approving saves too, so what goes out is what the operator has in front of them."""
    from viska_pipeline.realestate.outreach.sending import edit_message
    from viska_pipeline.realestate.outreach.settings import OutreachSettings

    settings, approves = app.section(OutreachSettings), "approve" in fields
    with app.db.transaction() as tx:
        edit_message(tx, settings, outbox_id, fields.get("body", ""), fields.get("subject"))
        if approves:
            outbox.approve(tx, [outbox_id], app.now())
    return _tell(request, app, outbox_id, "approved" if approves else "saved")


@router.post("/messages/{outbox_id}")
def settle(
    request: Request, app: AppDep, outbox_id: Id, action: Annotated[Action, Form()]
) -> Response:
    ids, now = [outbox_id], app.now()
    with app.db.transaction() as tx:
        if action == "approve":
            changed, state = outbox.approve(tx, ids, now), "approved"
        elif action == "cancel":
            changed, state = outbox.cancel(tx, ids, "cancelled by the operator", now), "cancelled"
        elif action == "retry":
            changed, state = outbox.retry(tx, ids, now), "queued again"
        else:
            changed, state = outbox.resolve(tx, ids, action == "sent", now), f"marked as {action}"
    if not changed:
        raise Refused(f"message {outbox_id} is past that stage; reload the page")
    return _tell(request, app, outbox_id, state)


def _tell(request: Request, app: App, outbox_id: int, state: str) -> Response:
    query = "SELECT expires_at <= %s FROM outbox WHERE id = %s AND status IN ('queued', 'held')"
    with app.db.connection() as tx:
        if value(tx, query, [app.now(), outbox_id]):
            state = "past its time, and will not be sent"
    return done(request, None, f"Message {outbox_id} is {state}.")
