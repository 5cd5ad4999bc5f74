"""Review: first messages to buyers, which the operator sends by hand."""

from fastapi import Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import MAX_ID, Before, Id, Tab, Text, done, read_leaf, show
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.buyers.counties.messenger import reword_draft
from viska_pipeline.realestate.buyers.counties.store import NOT_FORGOTTEN
from viska_pipeline.wiring.realestate.buyers.feature import submit

TAB = Tab(35, "Review", "Drafts", "/review/drafts", "SELECT FROM outreach WHERE status = 'draft'")
router = page_router()

_DRAFTS = """
SELECT draft_id, name, profile_url, county, state, message, ARRAY(
    SELECT DISTINCT unnest(phones || emails) FROM commenter_verdicts
    WHERE person_key = outreach.person_key ORDER BY 1
) AS contacts
FROM outreach WHERE status = '{}'
"""


@router.get(TAB.path)
def drafts(
    request: Request,
    app: AppDep,
    before: Before = MAX_ID,
    sent_before: Before = MAX_ID,
    dropped_before: Before = MAX_ID,
) -> Response:
    with app.db.connection() as tx:
        unsent = read_leaf(tx, _DRAFTS.format("draft"), "draft_id", before)
        sent = read_leaf(tx, _DRAFTS.format("sent"), "draft_id", sent_before)
        query = f"{_DRAFTS.format('dropped')} AND {NOT_FORGOTTEN}"
        dropped = read_leaf(tx, query, "draft_id", dropped_before)
    return show(request, "drafts", TAB, drafts=unsent, sent=sent, dropped=dropped)


@router.post("/drafts/{draft_id}")
def settle(
    request: Request, app: AppDep, draft_id: Id, status: Text = "", message: Text = ""
) -> Response:
    if status in ("", "sent"):
        app.db.call(reword_draft, draft_id, message)
    if status:
        submit(app, "draft-status", draft_id=draft_id, status=status)
    became = {"": "saved", "draft": "back"}.get(status, f"marked as {status}")
    return done(request, None, f"The draft is {became}.")
