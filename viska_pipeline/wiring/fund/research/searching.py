"""A search of the parcels, read against the book and the watchlist."""

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.fund.research.search import Answer, Query, answer
from viska_pipeline.fund.research.settings import EmbeddingSettings, ResearchSettings
from viska_pipeline.fund.signals.holding import identify_on
from viska_pipeline.fund.signals.lexicon import trim_name
from viska_pipeline.wiring.fund.research.feature import embeddings


def list_companies(app: App) -> dict[str, list[str]]:
    """The names and aliases of what is held or watched, by symbol."""
    _, known = app.db.call(identify_on, app.now().date())
    return {
        one.symbol: [*filter(None, map(trim_name, one.names)), *one.aliases] or [one.symbol]
        for one in sorted(known.instruments)
    }


def search_parcels(app: App, query: Query) -> Answer:
    companies = list_companies(app) if query.words or query.holding else {}
    meaning, caveat = None, None
    if query.words.strip() and app.section(EmbeddingSettings).is_on:
        try:
            meaning = embeddings(app).embed_query(query.subject)
        except ViskaError as fault:
            caveat = str(fault)
    today, brokers = app.now().date(), app.section(ResearchSettings).brokers
    return app.db.call(answer, query, today, brokers, companies, meaning)._replace(caveat=caveat)
