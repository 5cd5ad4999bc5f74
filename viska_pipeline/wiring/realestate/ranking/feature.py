"""The two scores, and what `viska why` tells of a lead's enrichment and rank."""

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Story
from viska_pipeline.realestate.ranking.settings import ScoringSettings


def rescore(app: App) -> int:
    """Bring every score up to date with the leads, the buy boxes and the settings."""
    from viska_pipeline.realestate.ranking.scoring import refresh

    return app.db.call(refresh, app.section(ScoringSettings), app.now())


def _why(app: App, query: str) -> list[Story]:
    from viska_pipeline.realestate.enrichment.history import tell
    from viska_pipeline.realestate.leads.history import find_leads
    from viska_pipeline.realestate.ranking.scoring import score_now

    with app.db.connection() as connection:
        found = find_leads(connection, query)
        score_now(connection, found, app.now())
        return [
            Story(
                f"Lead {lead_id}: enrichment and rank", list(tell(connection, lead_id, app.now()))
            )
            for lead_id in found
        ]


FEATURE = Feature(sections=(ScoringSettings,), why=_why)
