"""The pull button, and what the gatekeeper made of the comments."""

from fastapi import Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import MAX_ID, Before, Tab, done, read_leaf, show
from viska_pipeline.core.database.db import rows
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.community.handlers import request_pull
from viska_pipeline.realestate.community.rules import Verdict
from viska_pipeline.realestate.community.settings import PULL_KIND, CommunitySettings
from viska_pipeline.wiring.realestate.community.feature import require_feeds

TAB = Tab(51, "Markets", "Community", "/community")
router = page_router()

_PULL = "SELECT id FROM inbox WHERE kind = %s AND status = 'pending' LIMIT 1"


@router.get(TAB.path)
def community(
    request: Request, app: AppDep, verdict: Verdict = "lead", before: Before = MAX_ID
) -> Response:
    query = f"SELECT * FROM jv_signals WHERE verdict = '{verdict}'"
    with app.db.connection() as tx:
        found = {
            "leaf": read_leaf(tx, query, "signal_id", before),
            "pulls": rows(tx, _PULL, [PULL_KIND]),
        }
    feeds = app.section(CommunitySettings).feeds
    return show(request, "community", TAB, verdict=verdict, feeds=feeds, **found)


@router.post("/community/pull")
def pull(request: Request, app: AppDep) -> Response:
    require_feeds(app)
    app.db.call(request_pull, app.now())
    return done(request, TAB.path)
