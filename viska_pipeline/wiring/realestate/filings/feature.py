"""County filings, their sources and the appraisal roll."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding, Story
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind, Outcome, Undone
from viska_pipeline.core.outgoing.courier import Channel, Message, Result
from viska_pipeline.core.vendors.browsing import BrowserSettings
from viska_pipeline.core.vendors.google import GoogleSettings
from viska_pipeline.realestate.filings import settings
from viska_pipeline.realestate.filings.settings import FilingsSettings

if TYPE_CHECKING:
    from viska_pipeline.adapters.drive import Drive
    from viska_pipeline.realestate.filings.handlers import FilingHandlers
    from viska_pipeline.realestate.filings.matching import Geocoded
    from viska_pipeline.realestate.filings.reading.documents import DocumentFilings
    from viska_pipeline.realestate.filings.records import Filing
    from viska_pipeline.realestate.filings.sources.health import Standing
    from viska_pipeline.realestate.filings.sources.pulling import Feed
    from viska_pipeline.realestate.filings.sources.registry import Registry, Source
    from viska_pipeline.realestate.filings.sources.store import Pull


def registry(app: App) -> "Registry":
    from viska_pipeline.realestate.filings.sources.registry import Registry

    return Registry(app.section(FilingsSettings))


def _documents(app: App) -> "DocumentFilings":
    from viska_pipeline.adapters.page_pictures import draw_pages
    from viska_pipeline.bootstrap.platform.documents import local_reader
    from viska_pipeline.bootstrap.platform.llm import llm
    from viska_pipeline.realestate.filings.reading.documents import DocumentFilings

    reader, types = app.once(local_reader), app.once(registry).types
    return DocumentFilings(reader, app.once(llm), draw_pages, types)


def handlers(app: App) -> "FilingHandlers":
    from viska_pipeline.adapters.tabular import read_tables
    from viska_pipeline.realestate.filings.handlers import FilingHandlers
    from viska_pipeline.realestate.filings.reading.arrivals import ArrivalReader
    from viska_pipeline.realestate.filings.roll.layouts import Layouts
    from viska_pipeline.wiring.realestate.geo.feature import geocoding
    from viska_pipeline.wiring.realestate.leads.feature import catalogue, layouts_folder

    sources = app.once(registry)
    documents = partial(app.once, _documents)
    reader = ArrivalReader(sources, read_tables, documents, partial(catalogue, app))
    rolls = partial(Layouts.read, layouts_folder(app) / "rolls")
    return FilingHandlers(
        app.db, sources, reader, read_tables, app.once(geocoding), app.now, rolls, app.blobs.path
    )


def scraper(app: App) -> "Feed":
    from viska_pipeline.adapters.scraper import Scraper

    given = app.section(FilingsSettings)
    return Scraper(str(given.scraper_url), given.scraper_token)


def drive(app: App) -> "Drive":
    from viska_pipeline.adapters.drive import Drive
    from viska_pipeline.bootstrap.platform.google import google_api

    scope = "drive" if app.section(FilingsSettings).drive_trash else "drive.readonly"
    return Drive(google_api(app, "Google Drive", scope))


def portal(app: App) -> "Feed":
    from viska_pipeline.adapters.portal import Portal
    from viska_pipeline.bootstrap.platform.browser import browser

    return Portal(app.once(browser), app.section(BrowserSettings).timeout_seconds)


def county_sites(_: App) -> "Feed":
    from viska_pipeline.adapters.county_sites.feed import CountySites

    return CountySites()


def find_source(app: App, name: str) -> "Source":
    """As it is fed now: by its connector, if that is switched on."""
    from viska_pipeline.realestate.filings.sources.registry import CONNECTOR
    from viska_pipeline.realestate.filings.sources.store import is_on

    source = app.once(registry).find(name)
    if not source.connector:
        return source
    return replace(source, feed=CONNECTOR) if app.db.call(is_on, source.name) else source


def pull_source(app: App, name: str, lookback_days: int | None = None) -> "Pull | None":
    """None for a source that is fed by files, and so has nothing to fetch."""
    from viska_pipeline.realestate.filings.sources.pulling import pull

    source = find_source(app, name)
    if source.feed == "files":
        return None
    feeds = {"scraper": scraper, "drive": drive, "recipe": portal, "connector": county_sites}
    feed = partial(app.once, feeds[source.feed])
    days = lookback_days or app.section(FilingsSettings).lookback_days
    return pull(app.db, app.blobs, app.once(registry), source, feed, days, app.now)


def _handle_pull(app: App, request: Arrival) -> Apply:
    """A failed pull has its own incident, so the request is done either way."""
    pulled = pull_source(app, request.json()["source"])
    reason = pulled.reason if pulled else "it is switched off"
    return lambda _: Outcome(status="done" if pulled else "skipped", reason=reason)


def survey_sources(app: App) -> list["Standing"]:
    from viska_pipeline.realestate.filings.sources.health import survey

    return app.db.call(survey, app.once(registry), app.now())


def catch_up(app: App) -> dict[str, int]:
    """Finish what waited, then clear the scans that are done with."""
    from viska_pipeline.realestate.filings.sources import trash

    done = app.once(handlers).catch_up()
    app.landing.clear(app.kinds["filings"])
    if app.section(FilingsSettings).drive_trash:
        done["scans queued for Drive's trash"] = app.db.transact(trash.queue, app.now())
    return done


def correct_filing(
    app: App, filing_id: int, typed: Mapping[str, str], *, another: bool = False
) -> "Filing":
    """With `another`, the fields are of a further property that the same document covers."""
    from viska_pipeline.realestate.filings.correcting import BY_HAND, add_property, correct
    from viska_pipeline.realestate.filings.recording import Recorder
    from viska_pipeline.wiring.realestate.geo.feature import geocoding

    # What still needs the geocoder waits for the next run.
    unasked: Geocoded | None = {} if app.once(geocoding).finds_addresses else None
    with app.db.transaction() as tx:
        recorder = Recorder(tx, app.once(registry).types, BY_HAND, app.now(), unasked)
        return (add_property if another else correct)(recorder, filing_id, typed)


def _kinds(app: App) -> Iterator[Kind]:
    def read(arrival: Arrival) -> Apply:
        return app.once(handlers).handle_filings(arrival)

    def reread(arrival: Arrival) -> Apply:
        return app.once(handlers).handle_reread(arrival)

    def load_roll(arrival: Arrival) -> Apply:
        return app.once(handlers).handle_roll(arrival)

    def undo(tx: Tx, inbox_id: int) -> Undone:
        from viska_pipeline.realestate.filings.undoing import undo_filings

        return undo_filings(app.once(handlers), tx, inbox_id)

    def undo_roll(tx: Tx, inbox_id: int) -> Undone:
        from viska_pipeline.realestate.filings.roll.undoing import undo_roll

        return undo_roll(app.once(handlers), tx, inbox_id)

    of_files, workers = partial(Kind, domain="realestate", files=True), min(os.cpu_count() or 1, 4)
    yield Kind(settings.PULLS, "realestate", partial(_handle_pull, app), settings.INTAKE)
    yield of_files(
        "filings",
        handle=read,
        workflow=settings.EXTRACTOR,
        max_bytes=300 << 20,
        workers=workers,
        undo=undo,
    )
    yield Kind(settings.REREADS, "realestate", reread, settings.EXTRACTOR)
    yield of_files(
        "roll",
        handle=load_roll,
        workflow=settings.ROLL,
        max_bytes=settings.MAX_ROLL_BYTES,
        undo=undo_roll,
    )


def _channels(app: App) -> Iterator[Channel]:
    from viska_pipeline.realestate.filings.sources import trash

    def send(message: Message) -> Result:
        app.once(drive).trash(message.payload["drive_id"], message.payload["key"])
        return {}

    yield Channel(
        trash.CHANNEL,
        "realestate",
        send,
        None if app.section(FilingsSettings).drive_trash else "filings.drive_trash",
        gate=lambda tx, message, _: trash.gate(app.blobs, tx, message),
        # Trashing twice does no harm.
        reconcile=lambda _: None,
        changed=lambda tx, message, status, _: trash.note(tx, message, status, app.now()),
    )


def _doctor(app: App) -> Iterator[Finding]:
    standings = survey_sources(app)
    feeds = {standing.source.feed for standing in standings}
    fetched = sum(standing.source.feed != "files" for standing in standings)
    where = "see Import, Sources (`viska sources`)"
    summary = f"{len(standings)} sources, {fetched} fetched on a schedule; {where}"
    yield Finding("Filing sources", "ok", summary)
    for standing in standings:
        if down := standing.problems.get("down") or standing.problems.get("unread"):
            yield Finding(standing.source.name, "broken", down)
    if "drive" in feeds:
        key = app.section(GoogleSettings).key_file
        yield Finding.of_setting("Google Drive", key, "google.key_file", "filings from Drive")
    if "recipe" in feeds:
        from viska_pipeline.adapters.browser import find_chromium

        program = find_chromium(app.section(BrowserSettings))
        yield Finding.of_setting("Chromium", program, "browser.chromium", "portal recipes")
    rolls = app.db.value("select string_agg(distinct county, ', ') from roll_loads")
    advice = "import a roll (`viska ingest roll`) to find the addresses that filings leave out"
    yield Finding("Appraisal rolls", "ok" if rolls else "missing", rolls or advice)


def _why(app: App, query: str) -> list[Story]:
    from viska_pipeline.realestate.filings.history import tell_all

    with app.db.connection() as connection:
        told = tell_all(connection, query, day_of(app.now()))
        return [Story(*story) for story in told]


def _prune(app: App) -> int:
    from viska_pipeline.realestate.filings.sources.pruning import prune_rolls

    return app.db.call(prune_rolls, app.blobs)


FEATURE = Feature((FilingsSettings,), _kinds, _channels, _doctor, _why, prune=_prune)
