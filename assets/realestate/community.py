"""What investor communities say."""

from assets.checks import row_landed
from assets.health.symptoms import Watched, follows
from assets.tables import Table, tables
from resources.platform.browser import Browser
from resources.platform.llm import LanguageModel
from resources.realestate.community import CommunityFeeds
from viska_pipeline.bootstrap.app import App
from viska_pipeline.health.checks import Flow
from viska_pipeline.realestate.community.handlers import LEDGER
from viska_pipeline.realestate.community.settings import PULL_KIND, SIGNALS_KIND

community = tables(
    "community",
    "realestate",
    "community",
    [
        Table(
            "jv_signals",
            "One row per community comment, with the gatekeeper's verdict.",
            kinds=[PULL_KIND, SIGNALS_KIND],
            checks=[row_landed(LEDGER)],
        ),
        Table("jv_tips", "One row per comment that teaches something.", ["jv_signals"]),
        Table("jv_leads", "One row per comment by a possible partner.", ["jv_signals"]),
        Table("jv_rejected", "One row per other comment, with the reason.", ["jv_signals"]),
    ],
    uses=[Browser, CommunityFeeds, LanguageModel],
)


def symptoms(_: App) -> Watched:
    flow = Flow(("community-pull", "pull_button_pressed"), ("jv-signals", "signals_received"))
    fact = "The pull button brings comments. If not, `viska inbox` has the reason."
    yield "jv_signals", follows("pulls_bring_signals", fact, flow)
