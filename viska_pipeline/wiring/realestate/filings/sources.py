"""What the operator does with a source, from the command line or the console."""

from dataclasses import replace

import orjson

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.filings.settings import PULLS, Connector
from viska_pipeline.realestate.filings.sources import store
from viska_pipeline.realestate.filings.sources.registry import CONNECTOR, Source, source_name
from viska_pipeline.realestate.filings.sources.trying import Trial, try_out
from viska_pipeline.wiring.realestate.filings import feature


def count_leads(app: App) -> dict[str, int]:
    """Each source's yield: the leads that its filings have made or joined."""
    return {source_name(*named): count for *named, count in app.db.call(store.count_leads)}


def find_connector(app: App, name: str) -> tuple[Source, Connector]:
    source = app.once(feature.registry).find(name)
    if not source.connector:
        raise Refused(f"{source.name} has no connector; add one under filings.connectors")
    return source, source.connector


def switch_source(app: App, name: str, on: bool) -> None:
    """Before switching one on, the caller shows its connector's `url`, `hosts` and `terms`."""
    source, connector = find_connector(app, name)
    with app.db.transaction() as tx:
        if on:
            store.switch_on(tx, source.name, connector.url, connector.terms, app.now())
        else:
            store.switch_off(tx, source.name)


def try_source(app: App, name: str) -> Trial:
    """Contacts the site, whether its connector is on or off, and stores nothing."""
    source, _ = find_connector(app, name)
    feed, reader = app.once(feature.county_sites), app.once(feature.handlers).reader
    return try_out(replace(source, feed=CONNECTOR), feed, reader, app.now())


def request_pull(app: App, name: str) -> int:
    """Ask the next run to pull it, which may take minutes. Gives the request's receipt id."""
    source = feature.find_source(app, name)
    if source.feed == "files":
        why = "is switched off" if source.connector else "is fed by files, so nothing is fetched"
        raise Refused(f"{source.name} {why}")
    body = orjson.dumps({"source": source.name})
    return app.db.transact(inbox.add, inbox.envelope(PULLS, app.now(), body=body, name=source.name))
