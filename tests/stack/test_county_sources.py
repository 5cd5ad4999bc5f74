"""County sources under the real daemon, against loopback sites."""

from contextlib import suppress

import pytest

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import DatabaseDown, value
from viska_pipeline.demo.simulators.county_sites import CountySitesSimulator
from viska_pipeline.wiring.realestate.filings.feature import survey_sources
from viska_pipeline.wiring.realestate.filings.sources import switch_source

STATES = {
    "williamson-trustee-sale": "ok",
    "burnet-trustee-sale": "ok",
    "hays-trustee-sale": "failed",
    "bell-trustee-sale": "blocked",
    "bexar-trustee-sale": "empty",
    "bastrop-trustee-sale": "off",
}


@pytest.fixture
def sites():
    with CountySitesSimulator() as sites:
        yield sites


@pytest.fixture
def config(sites):
    each_minute = {"filings": {"sources": {name: {"cron": "* * * * *"} for name in STATES}}}
    return [{"database_url": None}, sites.settings(), each_minute]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_schedule_ticks_become_leads_with_auction_dates(app, sites, up, until):
    sites.publish(day_of(app.now()))
    sites.move("hays-trustee-sale")
    sites.block("bell-trustee-sale")
    sites.empty("bexar-trustee-sale")
    up()
    assert not sites.calls
    for name, state in STATES.items():
        switch_source(app, name, on=state != "off")

    def has_settled():
        with suppress(DatabaseDown):
            return {s.source.name: s.state for s in survey_sources(app)}.items() >= STATES.items()

    until(has_settled, 420)
    with app.db.connection() as connection:
        dated = "select array_agg(county order by county) from leads where auction_date is not null"
        assert value(connection, dated) == ["Burnet", "Williamson"]
    assert len(sites.sent) == len(set(sites.sent)) == 3
    assert not any("bastrop" in call.path for call in sites.calls)
