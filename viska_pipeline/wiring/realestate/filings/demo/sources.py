"""County records arrive by themselves, and a source that breaks says how."""

from viska_pipeline.core.clock import day_of
from viska_pipeline.demo.simulators.county_sites import CountySitesSimulator
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.wiring.realestate.filings import sources
from viska_pipeline.wiring.realestate.filings.feature import pull_source, survey_sources

_WORKING = ("burnet-trustee-sale", "travis-code-case", "collin-tax-delinquent")
_MOVED, _BLOCKED, _EMPTY = "hays-trustee-sale", "bell-trustee-sale", "bexar-trustee-sale"


def _fetch(stage: Stage) -> None:
    app, sites = stage.app, stage.vendor(CountySitesSimulator)
    sites.publish(today := day_of(app.now()))
    stage.say(f"With every connector off, the county sites have had {len(sites.calls)} requests.")
    stage.say(
        f"A trial of {_WORKING[0]}: {' '.join(sources.try_source(app, _WORKING[0]).steps[1:3])}"
    )
    sites.move(_MOVED)
    sites.block(_BLOCKED)
    sites.empty(_EMPTY)
    for name in (*_WORKING, _MOVED, _BLOCKED, _EMPTY):
        sources.switch_source(app, name, on=True)
    stage.run("pull_filings", partition=_WORKING[0])
    for name in (*_WORKING[1:], _MOVED, _BLOCKED, _EMPTY):
        sources.request_pull(app, name)
    app.apply_pending(["pull"])
    sites.publish(today)
    sites.empty(_EMPTY)
    sites.sent.clear()
    pull_source(app, _WORKING[0])
    stage.say(
        f"Six are switched on and pulled. Burnet then posts a second notice, and the next pull"
        f" downloads {len(sites.sent)} of its 2 files."
    )


def _report(stage: Stage) -> None:
    leads = sources.count_leads(stage.app)
    for standing in survey_sources(stage.app):
        if standing.is_on:
            name = standing.source.name
            told = standing.reason or f"{standing.state}; leads: {leads.get(name, 0)}"
            stage.say(f"{name}: {told}.")
    dated = "select * from leads where county = 'Burnet' and auction_date is not null order by 1"
    for lead in stage.rows(dated):
        stage.say(f"{lead['address']}, {lead['city']}, goes to auction on {lead['auction_date']}.")


CHAPTER = Chapter(
    26, "realestate", "County sources", (CountySitesSimulator,), before=_fetch, after=_report
)
