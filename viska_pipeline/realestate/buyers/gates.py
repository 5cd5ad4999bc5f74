"""What must hold of buyer intel's tables. Each gate is named for the fact that it checks."""

from collections.abc import Sequence
from datetime import datetime

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Ledger, Verdict, judge_share
from viska_pipeline.realestate.buyers.capture import store as captures
from viska_pipeline.realestate.buyers.deeds import store as deeds
from viska_pipeline.realestate.buyers.ranking import store as ranking

POSTS = Ledger(("capture",), ("posts",), "SELECT inbox_id FROM posts")
COMMENTERS = Ledger(("capture",), ("commenters",), "SELECT inbox_id FROM commenters")
PROPOSALS = Ledger(
    ("proposal", "county-decision"), ("proposed", "added"), "SELECT inbox_id FROM proposals"
)
# A request that is waiting has drafts already, and no receipt yet.
DRAFTS = Ledger(("buyer-drafts",), ("drafted",), "SELECT inbox_id FROM outreach", "status = 'done'")


def every_commenter_is_judged(tx: Tx) -> Verdict:
    """Each commenter has a verdict."""
    missing = captures.count_unjudged(tx)
    return Verdict(not missing, f"{missing} commenters have no verdict")


def rows_landed(tx: Tx) -> Verdict:
    """Each ZIP holds exactly the deeds of its pulls in use."""
    return _name_zips("deeds differ from the current pull in", deeds.list_unbalanced_zips(tx))


def no_pull_awaits_the_operator(tx: Tx) -> Verdict:
    """No ZIP's newest pull is held, incomplete or empty."""
    fault = "Review, Proposals lists (`viska deeds pulls`) a failed pull for"
    return _name_zips(fault, sorted({pull["zip"] for pull in deeds.list_unsettled(tx)}))


def roll_is_as_new_as_its_deeds(tx: Tx) -> Verdict:
    """The roll was built from every ZIP's current pull."""
    return _name_zips("the roll is older than the deeds of", ranking.list_stale_zips(tx))


def _name_zips(fault: str, codes: Sequence[str]) -> Verdict:
    reason = f"{fault} {', '.join(codes[:20])}" if codes else ""
    return Verdict(not codes, reason, {"zips": len(codes)})


def posts_are_placed(tx: Tx, now: datetime) -> Verdict:
    query = "SELECT count(*), count(*) FILTER (WHERE zip IS NULL) FROM posts WHERE captured_at > %s"
    return judge_share(tx, query, "posts have no ZIP", now)
