"""The two scores, and what the call list is read from."""

from assets.checks import sql_check
from assets.tables import DAILY, Table, tables
from viska_pipeline.bootstrap.app import App
from viska_pipeline.realestate.ranking.scoring import every_lead_is_scored, queue_strays
from viska_pipeline.wiring.realestate.ranking.feature import rescore

_SCORED = sql_check(
    every_lead_is_scored,
    "Every lead has one score. If not, run `viska run apply_leads`.",
    name="rows_landed",
)


def _score(app: App) -> dict[str, int]:
    app.db.call(queue_strays)
    return {"leads scored": rescore(app)}


scores = tables(
    "scores",
    "realestate",
    "ranking",
    [
        Table("scoring_weights", "One row: the weights that every lead was last scored by."),
        Table(
            "scoring_boxes",
            "One row per county: the buy box that its leads were scored by.",
            deps=["county_buy_box"],
        ),
        Table(
            "score_backlog",
            "One row per write that changed leads which have not been scored since.",
            deps=["leads", "lis_pendens", "roll_matches"],
        ),
        Table(
            "lead_scores",
            "One row per lead: motivation, buy-box fit and call tier, each with its reasons.",
            deps=["leads", "lis_pendens", "scoring_boxes", "scoring_weights", "score_backlog"],
            reads=["lead_phones"],
            checks=[_SCORED],
            fresh=DAILY,
        ),
        Table("lead_list_ranks", "One row per list per callable lead.", deps=["lead_scores"]),
        Table("lead_notes", "One row per note written on a lead.", reads=["leads"]),
        Table("lead_views", "One row per saved view of the Leads page."),
        Table(
            "call_plans",
            "One row per lead whose last call changed its place on the call list.",
            deps=["leads"],
        ),
    ],
    _score,
    about="lead_scores",
)
