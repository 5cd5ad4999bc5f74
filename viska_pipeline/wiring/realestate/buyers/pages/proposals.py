"""Review: counties to approve, deed pulls that were held, and posts that need a place."""

from fastapi import Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import MAX_ID, Before, Id, Tab, Text, done, read_leaf, show
from viska_pipeline.console.wording import count
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.buyers.counties.store import get_last_run, list_proposals
from viska_pipeline.realestate.buyers.deeds.store import UNSETTLED, list_unsettled
from viska_pipeline.wiring.realestate.buyers.feature import submit

_WAITING = f"""
SELECT FROM proposals WHERE status = 'proposed'
UNION ALL SELECT FROM ({UNSETTLED}) AS pulls
UNION ALL SELECT FROM posts WHERE needs_review
"""
_DISMISSED = "SELECT * FROM posts WHERE resolver_source = 'dismissed'"
TAB = Tab(33, "Review", "Proposals", "/review/proposals", _WAITING)
router = page_router()


@router.get(TAB.path)
def proposals(
    request: Request, app: AppDep, before: Before = MAX_ID, dismissed_before: Before = MAX_ID
) -> Response:
    with app.db.connection() as tx:
        found = {
            "proposals": list_proposals(tx),
            "last_run": get_last_run(tx),
            "pulls": list_unsettled(tx),
            "posts": read_leaf(tx, "SELECT * FROM posts WHERE needs_review", "post_id", before),
            "dismissed": read_leaf(tx, _DISMISSED, "post_id", dismissed_before),
        }
    return show(request, "proposals", TAB, **found)


@router.post("/counties/decide")
def decide(request: Request, app: AppDep, county: Text, action: Text) -> Response:
    receipt = submit(app, "county-decision", county=county, action=action)
    return done(request, None, receipt.answer["summary"])


@router.post("/counties/draft")
def draft(request: Request, app: AppDep, county: Text) -> Response:
    receipt = submit(app, "buyer-drafts", county=county)
    written = count(receipt.rows.get("drafted", 0), "new draft")
    return done(request, "/review/drafts", f"{written} for {county}. Nothing was sent.")


@router.post("/pulls/{pull_id}")
def decide_pull(request: Request, app: AppDep, pull_id: Id, action: Text) -> Response:
    submit(app, "pull-decision", pull_id=pull_id, action=action)
    return done(request, None, f"Pull {pull_id} is {action}d.")


@router.post("/posts/{post_id}/place")
def place(request: Request, app: AppDep, post_id: Id, where: Text) -> Response:
    receipt = submit(app, "post-location", post_id=post_id, where=where)
    return done(request, None, f"The post is placed. {receipt.answer['summary']}")


@router.post("/posts/{post_id}/dismiss")
def dismiss(request: Request, app: AppDep, post_id: Id) -> Response:
    submit(app, "post-location", post_id=post_id, dismiss=True)
    return done(request, None, "The post is dismissed.")
