"""Buyer intel, from captures to drafts. The roll, the ranking and the buy box are dbt's."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import time

import dagster as dg

from assets.checks import Check, check_result, check_spec, row_landed, sql_check
from assets.health.symptoms import Watched, follows, on_time, symptom
from assets.tables import Table, tables
from resources.app import Database, FileStore
from resources.platform.llm import LanguageModel
from resources.realestate.geo import Geocoder
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.health.checks import Flow
from viska_pipeline.health.timetable import Routine
from viska_pipeline.realestate.buyers import gates
from viska_pipeline.realestate.buyers.settings import DOMAIN, BuyerSettings
from viska_pipeline.wiring.realestate.buyers.feature import deed_pulls, submit

_GROUP = "buyers"
_DEEDS = ["deeds", "zip-buyers"]


def _check(gate: Callable[[Tx], Verdict], *, warn: bool = False) -> Check:
    return sql_check(gate.__name__, gate.__doc__ or "", lambda tx, _: gate(tx), warn=warn)


def _settle_quiet_pulls(app: App) -> dict[str, int]:
    with app.db.transaction() as tx:
        return {
            f"pulls {n}": count for n, count in app.once(deed_pulls).settle_due(tx).rows.items()
        }


captures = tables(
    "captures",
    DOMAIN,
    _GROUP,
    [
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
    ],
    uses=[Geocoder],
)

verdicts = tables(
    "verdicts",
    DOMAIN,
    _GROUP,
    [
        Table(
            "commenter_verdicts",
            "One row per commenter on a post: what they are, and where they buy.",
            deps=["posts", "commenters"],
            kinds=["verdicts"],
            checks=[_check(gates.every_commenter_is_judged)],
        )
    ],
    uses=[LanguageModel],
)

deeds = tables(
    "deeds",
    DOMAIN,
    _GROUP,
    [
        Table(
            "deed_pulls",
            "One row per attempt to add to, or replace, the deeds of one ZIP.",
            kinds=[*_DEEDS, "deeds-quiet", "pull-decision"],
            checks=[_check(gates.no_pull_awaits_the_operator, warn=True)],
        ),
        Table("deed_chunks", "One row per arrival that a pull is made of.", kinds=_DEEDS),
        Table("deed_problems", "One row per deed row that was not read in full.", kinds=_DEEDS),
        Table(
            "zip_buyers",
            "One row per deed of the pulls in use.",
            deps=["deed_pulls", "deed_chunks"],
            reads=["forgotten_houses", "suppressions"],
            checks=[_check(gates.rows_landed)],
        ),
    ],
    _settle_quiet_pulls,
    uses=[FileStore],
)

ranking_inputs = tables(
    "ranking_inputs",
    DOMAIN,
    _GROUP,
    [
        Table(
            "listsource_zips",
            "One row per ZIP that ListSource ranked.",
            kinds=["listsource", "zip-ranks"],
        ),
        Table("zip_status", "One row per ZIP whose progress was set.", kinds=["zip-status"]),
        Table("operator_scores", "One row per ZIP that was scored.", kinds=["operator-score"]),
    ],
    uses=[FileStore],
)

progress = tables(
    "progress_of_zips",
    DOMAIN,
    _GROUP,
    [
        Table(
            "zip_progress",
            "One row per known ZIP: its progress, and its place in the queue for deeds.",
            deps=["posts", "deed_pulls", "listsource_zips", "zip_status", "operator_scores"],
        )
    ],
)

proposer = tables(
    "proposer",
    DOMAIN,
    _GROUP,
    [Table("proposer_runs", "One row per look for new counties.", deps=["commenter_verdicts"])],
    lambda app: {"summary": submit(app, "proposal").answer["summary"]},
    own_schedule=True,
)

proposals = tables(
    "county_proposals",
    DOMAIN,
    _GROUP,
    [
        Table(
            "proposals",
            "One row per county that was proposed or decided on.",
            deps=["commenter_verdicts", "proposer_runs"],
            kinds=["proposal", "county-decision"],
            checks=[row_landed(gates.PROPOSALS)],
            writes=["proposer_runs", "outreach"],
            reads=["commenters"],
        )
    ],
)

drafts = tables(
    "buyer_drafts",
    DOMAIN,
    _GROUP,
    [
        Table(
            "outreach",
            "One row per buyer: a first message, which only the operator sends.",
            deps=["proposals", "commenter_verdicts", "county_buy_box"],
            kinds=["buyer-drafts", "draft-status"],
            checks=[row_landed(gates.DRAFTS)],
            reads=["commenters", "deed_pulls"],
        )
    ],
    uses=[LanguageModel],
)

_ROLL, _FRESH = "zip_buyer_roll", replace(_check(gates.roll_is_as_new_as_its_deeds), blocking=True)


@dg.multi_asset_check(specs=[check_spec(_ROLL, _FRESH)])
def roll_is_fresh(database: Database) -> Iterator[dg.AssetCheckResult]:
    yield check_result(database.app, DOMAIN, _ROLL, _FRESH)


PROPOSER = Routine("propose_counties", (time(8),))


def symptoms(app: App) -> Watched:
    fact = "Most of this week's posts have a ZIP. If not, place them under Review: Proposals."
    yield "posts", symptom("posts_are_placed", fact, gates.posts_are_placed)
    flow = Flow(("messenger", "llm_calls"), ("messenger", "drafts_written"), times=3)
    yield "outreach", follows("spend_yields_drafts", "Paid drafts are written.", flow)
    if app.section(BuyerSettings).propose_daily:
        yield "proposer_runs", on_time(PROPOSER, "proposer", "proposals_received")
