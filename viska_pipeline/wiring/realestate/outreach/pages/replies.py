"""Review: people who are held, as what they said may be a refusal."""

from typing import Annotated

from fastapi import Form, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import MAX_ID, Before, Id, Tab, done, read_leaf, show
from viska_pipeline.core.database.db import value
from viska_pipeline.core.faults import Refused
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.outreach import doubts, history

_LATEST = f"SELECT max(doubt_id) FROM doubts WHERE {doubts.OPEN} GROUP BY contact_id"
TAB = Tab(29, "Review", "Replies", "/review/replies", _LATEST)
router = page_router()


@router.get(TAB.path)
def replies(request: Request, app: AppDep, before: Before = MAX_ID) -> Response:
    query = f"SELECT * FROM doubts WHERE doubt_id = ANY(ARRAY({_LATEST}))"
    with app.db.connection() as tx:
        leaf = read_leaf(tx, query, "doubt_id", before)
        for each in leaf.rows:
            contact = people.load(tx, each["contact_id"])
            said = [d for d in doubts.list_open(tx, contact) if d["doubt_id"] <= each["doubt_id"]]
            lines, leads = history.read(tx, contact.contact_id, 6), people.find_leads(tx, contact)
            each.update(name=contact.name, leads=leads[:3], said=said, lines=lines)
    return show(request, "replies", TAB, leaf=leaf)


@router.post("/replies/{doubt_id}")
def decide(request: Request, app: AppDep, doubt_id: Id, action: Annotated[str, Form()]) -> Response:
    """`doubt_id` is the last that the page showed, so later words are never cleared unread."""
    with app.db.transaction() as tx:
        contact_id = value(tx, "SELECT contact_id FROM doubts WHERE doubt_id = %s", [doubt_id])
        if not contact_id:
            raise Refused("that reply is gone; reload the page")
        contact = people.load(tx, contact_id)
        result = doubts.decide(tx, contact, action, "in the console", app.now(), doubt_id)
    return done(request, None, result)
