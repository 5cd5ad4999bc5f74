"""County filings: the pulls that fetch them, the roll that places them, and the table itself."""

import dagster as dg
from pydantic import Field

from assets.checks import Check, current_run, row_landed, sql_check
from assets.realestate.footprints import JUDGING_WRITES, MERGING_READS, MERGING_WRITES
from assets.tables import DAILY, Facts, Table, tables_of
from resources.app import FileStore
from resources.platform.browser import Browser
from resources.platform.llm import LanguageModel
from resources.realestate.filings import CountySites, GoogleDrive, Scraper
from resources.realestate.geo import Geocoder
from viska_pipeline.bootstrap.app import App
from viska_pipeline.realestate.filings import checks
from viska_pipeline.realestate.filings.roll.filling import fill_leads
from viska_pipeline.realestate.filings.sources import health
from viska_pipeline.wiring.realestate.filings.feature import (
    catch_up,
    pull_source,
    registry,
    survey_sources,
)

step = tables_of("realestate", "filings")

# Not a partition: Dagster cannot backfill a graph whose roots are partitioned in two ways.
SOURCE_TAG = "viska/source"
# What follows a lead when a filing shows it to be another's property.
_ON_A_LEAD = (
    *("bookings", "call_outcomes", "call_plans", "crm_imports", "deals", "email_repairs"),
    *("imports_logbook", "lead_notes", "listing_checks", "offer_terms", "wrong_numbers"),
)
_FEEDS = (Browser, CountySites, GoogleDrive, Scraper)


def _source_check(name: str, fact: str, problem: health.Problem) -> Check:
    return Check(name, fact, lambda app: health.judge(survey_sources(app), problem), warn=True)


def _fill(app: App) -> dict[str, int]:
    return {"leads filled in": app.db.transact(fill_leads, app.now())}


_PARTS = {
    "roll_properties": "One row per parcel of real property.",
    "roll_owners": "One row per owner per parcel. A confidential owner has no name.",
    "roll_buildings": "One row per parcel with living area.",
    "roll_land": "One row per parcel with land records.",
    "roll_values": "One row per parcel, for a district that lists its values apart.",
}
_WHOLE = sql_check(checks.roll_is_whole, warn=True)

roll = step(
    "roll",
    Table(
        "roll_loads",
        "One row per part of an appraisal roll that was loaded.",
        kinds=["roll"],
        feedback=["forgotten_houses", "leads", "lis_pendens", "roll_matches"],
    ),
    *(Table(name, grain, ["roll_loads"]) for name, grain in _PARTS.items()),
    Table(
        "appraisal_roll",
        "One row per parcel, with its owners, building and land.",
        list(_PARTS),
        checks=[_WHOLE],
    ),
    uses=[FileStore],
)

switches = step(
    "source_switches",
    Table("source_switches", "One row per source whose connector is switched on."),
)

filings = step(
    "filings",
    Table(
        "filing_downloads",
        "One row per file fetched from a site, a portal or Drive.",
        ["filing_pulls"],
        kinds=["pull"],
        reads=["source_switches", "consents"],
        writes=["filing_pulls"],
    ),
    Table(
        "filing_rows",
        "One row per index row or document received.",
        ["filing_downloads"],
        kinds=["filings", "reread"],
        checks=[row_landed(checks.ROWS)],
        feedback=["contacts", "messages", "opt_outs"],
    ),
    Table(
        "filing_deliveries",
        "One row per source per file or request that it delivered.",
        ["filing_rows"],
        checks=[
            _source_check(
                "no_source_is_quiet",
                "Each source in use brings new filings. If not, see `viska sources`.",
                "quiet",
            ),
            _source_check(
                "no_file_is_unchanged", "No source's last file is a repeat.", "unchanged"
            ),
            _source_check("no_source_is_capped", "No source's results were cut short.", "capped"),
        ],
    ),
    Table(
        "lis_pendens",
        "One row per county document, of every type.",
        ["filing_rows", "appraisal_roll"],
        checks=[row_landed(checks.FILINGS), sql_check(checks.addresses_are_found, warn=True)],
        fresh=DAILY,
        writes=[
            *MERGING_WRITES,
            "lead_aliases",
            "lead_list_ranks",
            "lead_scores",
            "roll_matches",
        ],
        feedback=[
            *(name for name in MERGING_READS if name != "consents"),
            *("dnc_registry", "lead_mappings", *_ON_A_LEAD),
        ],
    ),
    Table(
        "filing_changes",
        "One row per value of a stored filing that was changed.",
        ["lis_pendens"],
    ),
    Table(
        "filing_signals",
        "One row per filing that still stands against a lead.",
        ["lis_pendens"],
    ),
    work=catch_up,
    uses=[FileStore, Geocoder, LanguageModel, *_FEEDS],
    about="lis_pendens",
)

roll_matches = step(
    "roll_filling",
    Table(
        "roll_matches",
        "One row per lead that was found on an appraisal roll, and filled in from it.",
        ["leads", "appraisal_roll"],
        writes=JUDGING_WRITES,
    ),
    work=_fill,
)


class PullOptions(dg.Config):
    source: str | None = Field(None, description="One source to fetch from. Unset, all are.")
    lookback_days: int | None = Field(
        None, ge=1, le=365, description="How far back to search, instead of filings.lookback_days."
    )


def _pull(app: App, options: PullOptions) -> Facts:
    run = current_run()
    named = options.source or (run and run.tags.get(SOURCE_TAG))
    sources = [named] if named else list(app.once(registry).sources)
    days = options.lookback_days
    pulls = {name: pull for name in sources if (pull := pull_source(app, name, days))}
    if faults := [f"{s} is {p.outcome}: {p.reason}" for s, p in pulls.items() if p.outcome != "ok"]:
        raise dg.Failure("; ".join(faults), {"reported": True})
    if not pulls:
        return {"skipped": f"{', '.join(sources)} is fed by files"}
    return {"files": sum(pull.files for pull in pulls.values())}


_PULLS = Table(
    "filing_pulls",
    "One row per attempt to fetch from a source.",
    ["source_switches"],
    writes=["filing_downloads"],
    feedback=["filing_deliveries"],
)
pulls = step(
    "filing_pulls",
    _PULLS,
    work=_pull,
    uses=[FileStore, *_FEEDS],
    config=PullOptions,
    own_schedule=True,
)
