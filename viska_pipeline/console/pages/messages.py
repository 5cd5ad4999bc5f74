"""Review: messages that are held, failed or in doubt, and those that wait to go."""

import re
from typing import Annotated, Literal

from fastapi import Form, Request, Response
from psycopg import sql

from viska_pipeline.bootstrap.app import App
from viska_pipeline.console import wording
from viska_pipeline.console.access import page_router
from viska_pipeline.console.asking import Sure
from viska_pipeline.console.page import MAX_ID, Before, Fields, Id, Tab, done, read_leaf, show
from viska_pipeline.core.database.db import value
from viska_pipeline.core.faults import Question, Refused
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.gateway.access import AppDep

_STUCK = f"""
SELECT id FROM outbox WHERE status = 'held' AND approved_at IS NULL
    OR status = 'unknown' AND reason IS DISTINCT FROM {sql.quote(outbox.FOUND_SENT)}
UNION ALL SELECT id FROM outbox WHERE status = 'failed'
"""
_COMING = """channel IN ('sms', 'email')
    AND (status = 'queued' OR status = 'held' AND approved_at IS NOT NULL)"""
_CARDS = """
SELECT id, channel, status, reason, payload, next_at, expires_at, name, lead_id, address, (
    SELECT theirs.body FROM messages AS ours JOIN messages AS theirs USING (contact_id)
    WHERE ours.outbox_id = outbox.id AND theirs.author = 'contact'
    ORDER BY theirs.occurred_at DESC LIMIT 1
) AS heard
FROM outbox LEFT JOIN LATERAL (
    SELECT lead_id, address FROM leads WHERE lead_id = ANY(ARRAY(
        SELECT lead_id FROM lead_phones WHERE phone = payload ->> 'to'
        UNION SELECT lead_id FROM lead_emails WHERE email = payload ->> 'to'
    )) ORDER BY state <> 'master', lead_id LIMIT 1
) AS lead ON true LEFT JOIN LATERAL (
    SELECT concat_ws(' ', first_name, last_name) AS name FROM contacts
    WHERE contact_id = (payload ->> 'contact_id')::bigint
) AS contact ON true
"""
_VENDORS_WORDS = re.compile(r'"(?:message|msg|description|detail)":\s*\[?\s*"((?:[^"\\]|\\.)+)')
_NOUNS = {"sms": "text", "email": "email"}
TAB = Tab(34, "Review", "Messages", "/review/messages", _STUCK)
router = page_router()

Action = Literal["approve", "cancel", "retry", "sent", "not sent"]


@router.get(TAB.path)
def messages(
    request: Request, app: AppDep, before: Before = MAX_ID, later: Before = MAX_ID
) -> Response:
    with app.db.connection() as tx:
        leaf = read_leaf(tx, f"{_CARDS} WHERE id = ANY(ARRAY({_STUCK}))", "id", before)
        coming = read_leaf(tx, f"{_CARDS} WHERE {_COMING}", "id", later)
        switches = {
            name: channel.is_open(tx)
            for name, channel in app.channels.items()
            if channel.has_switch(tx)
        }
    for each in (*leaf.rows, *coming.rows):
        each["reason"] = _in_words(each["reason"] or "")
    return show(request, "messages", TAB, leaf=leaf, coming=coming, switches=switches)


def _in_words(reason: str) -> str:
    """Of a vendor's answer, which may be cut short, keep the sentence meant for a person."""
    ours, bracket, theirs = reason.partition("{")
    if not bracket:
        return reason
    said = _VENDORS_WORDS.search(theirs)
    return f"{ours}{said[1]}".replace('\\"', '"') if said else ours.rstrip(": ")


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
            changed, state = outbox.withdraw(tx, ids, now), "cancelled"
        elif action == "retry":
            changed, state = outbox.retry(tx, ids, now), "queued again"
        else:
            changed, state = outbox.resolve(tx, ids, action == "sent", now), f"marked as {action}"
    if not changed:
        raise Refused("that message is past that stage; reload the page")
    return _tell(request, app, outbox_id, state)


@router.post("/channels/{name}/{action}")
def switch(
    request: Request, app: AppDep, name: str, action: Literal["arm", "disarm"], sure: Sure
) -> Response:
    held = "SELECT count(*) FROM outbox WHERE channel = %s AND status = 'held' AND expires_at > %s"
    with app.db.transaction() as tx:
        if name not in app.channels or not app.channels[name].has_switch(tx):
            raise Refused("that channel has no switch")
        if action == "disarm":
            outbox.disarm(tx, name)
        elif "arm" in sure:
            outbox.arm(tx, name, app.now())
        else:
            waiting = wording.count(value(tx, held, [name, app.now()]), "held message")
            asked = f"This sends {waiting} now, and every later one without your approval."
            raise Question(asked, "arm", f"Arm {name}")
    return done(request, TAB.path, f"The channel {name} is {action}ed.")


def _tell(request: Request, app: App, outbox_id: int, state: str) -> Response:
    (message,) = app.db.rows(f"{_CARDS} WHERE id = %s", [outbox_id])
    if message["status"] in ("queued", "held") and message["expires_at"] <= app.now():
        state = "past its time, and will not be sent"
    to = message["payload"].get("to")
    whom = f" to {message['name'] or wording.phone(to)}" if message["name"] or to else ""
    noun = _NOUNS.get(message["channel"])
    return done(request, None, f"The {noun + whom if noun else 'message'} is {state}.")
