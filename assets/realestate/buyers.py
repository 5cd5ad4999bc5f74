"""Buyer intel, from captures to drafts. The roll, the ranking and the buy box are dbt's."""

from datetime import time

from assets.checks import check_step, row_landed, sql_check
from assets.health.symptoms import Watched, follows, on_time, symptom
from assets.tables import Table, tables_of
from resources.app import FileStore
from resources.platform.llm import LanguageModel
from resources.realestate.geo import Geocoder
from viska_pipeline.bootstrap.app import App
from viska_pipeline.health.checks import Flow
from viska_pipeline.health.timetable import Routine
from viska_pipeline.realestate.buyers import gates
from viska_pipeline.realestate.buyers.settings import DOMAIN, BuyerSettings
from viska_pipeline.wiring.realestate.buyers.feature import deed_pulls, submit

step = tables_of(DOMAIN, "buyers")
_DEEDS = ["deeds", "zip-buyers"]


def _settle_quiet_pulls(app: App) -> dict[str, int]:
    settled = app.db.transact(app.once(deed_pulls).settle_due)
    return {f"pulls {status}": count for status, count in settled.rows.items()}


captures = step(
    "captures",
    Table("posters", "One row per person who wrote a captured post.", kinds=["capture"]),
    Table(
        "posts",
        "One row per captured post.",
        kinds=["capture", "post-location"],
        checks=[row_landed(gates.POSTS)],
    ),
    Table(
        "commenters",
        "One row per commenter on a post.",
        kinds=["capture"],
        checks=[row_landed(gates.COMMENTERS)],
        writes=["commenter_verdicts"],
    ),
    uses=[Geocoder],
)

verdicts = step(
    "verdicts",
    Table(
        "commenter_verdicts",
        "One row per commenter on a post: what they are, and where they buy.",
        deps=["posts", "commenters"],
        kinds=["verdicts"],
        checks=[sql_check(gates.every_commenter_is_judged)],
    ),
    uses=[LanguageModel],
)

deeds = step(
    "deeds",
    Table(
        "deed_pulls",
        "One row per attempt to add to, or replace, the deeds of one ZIP.",
        kinds=[*_DEEDS, "deeds-quiet", "pull-decision"],
        checks=[sql_check(gates.no_pull_awaits_the_operator, warn=True)],
    ),
    Table("deed_chunks", "One row per arrival that a pull is made of.", kinds=_DEEDS),
    Table("deed_problems", "One row per deed row that was not read in full.", kinds=_DEEDS),
    Table(
        "zip_buyers",
        "One row per deed of the pulls in use.",
        deps=["deed_pulls", "deed_chunks"],
        reads=["forgotten_houses", "suppressions"],
        checks=[sql_check(gates.rows_landed)],
    ),
    work=_settle_quiet_pulls,
    uses=[FileStore],
)

ranking_inputs = step(
    "ranking_inputs",
    Table(
        "listsource_zips",
        "One row per ZIP that ListSource ranked.",
        kinds=["listsource", "zip-ranks"],
    ),
    Table("zip_status", "One row per ZIP whose progress was set.", kinds=["zip-status"]),
    Table("operator_scores", "One row per ZIP that was scored.", kinds=["operator-score"]),
    uses=[FileStore],
)

progress = step(
    "progress_of_zips",
    Table(
        "zip_progress",
        "One row per known ZIP: its progress, and its place in the queue for deeds.",
        deps=["posts", "deed_pulls", "listsource_zips", "zip_status", "operator_scores"],
    ),
)

proposer = step(
    "proposer",
    Table("proposer_runs", "One row per look for new counties.", deps=["commenter_verdicts"]),
    work=lambda app: {"summary": submit(app, "proposal").answer["summary"]},
    own_schedule=True,
)

proposals = step(
    "county_proposals",
    Table(
        "proposals",
        "One row per county that was proposed or decided on.",
        deps=["commenter_verdicts", "proposer_runs"],
        kinds=["proposal", "county-decision"],
        checks=[row_landed(gates.PROPOSALS)],
        writes=["proposer_runs", "outreach"],
        reads=["commenters"],
    ),
)

drafts = step(
    "buyer_drafts",
    Table(
        "outreach",
        "One row per buyer: a first message, which only the operator sends.",
        deps=["proposals", "commenter_verdicts", "county_buy_box"],
        kinds=["buyer-drafts", "draft-status"],
        checks=[row_landed(gates.DRAFTS)],
        reads=["commenters", "deed_pulls"],
    ),
    uses=[LanguageModel],
)

_FRESH = sql_check(gates.roll_is_as_new_as_its_deeds, blocking=True)
roll_is_fresh = check_step("roll_is_fresh", DOMAIN, [("zip_buyer_roll", _FRESH)])

PROPOSER = Routine("propose_counties", (time(8),))


def symptoms(app: App) -> Watched:
    fact = "Most of this week's posts have a ZIP. If not, place them under Review: Proposals."
    yield "posts", symptom(gates.posts_are_placed, fact)
    flow = Flow(("messenger", "llm_calls"), ("messenger", "drafts_written"), times=3)
    yield "outreach", follows("spend_yields_drafts", "Paid drafts are written.", flow)
    if app.section(BuyerSettings).propose_daily:
        yield "proposer_runs", on_time(PROPOSER, "proposer", "proposals_received")
