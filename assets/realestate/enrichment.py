"""Listing checks, the prep queue, wrong numbers, scrubs and email repairs.

Each of these changes leads, which lie upstream, so each ends by scoring what it changed.
"""

from datetime import timedelta

from assets.checks import row_landed, sql_check
from assets.realestate.footprints import (
    MERGING_READS,
    MERGING_WRITES,
    SCORING_READS,
    SCORING_WRITES,
    SILENCING_WRITES,
    VERDICT_READS,
)
from assets.tables import Table, tables_of
from resources.app import FileStore
from resources.realestate.enrichment import (
    Batchdata,
    Captainverify,
    OwnLookups,
    Rentcast,
    Tracerfy,
    Twilio,
)
from viska_pipeline.bootstrap.app import App
from viska_pipeline.realestate.contacts import wrong_numbers
from viska_pipeline.realestate.enrichment import checks, round_trip
from viska_pipeline.realestate.enrichment.settings import PrepSettings
from viska_pipeline.wiring.realestate.enrichment.feature import listings
from viska_pipeline.wiring.realestate.ranking.feature import rescore

step = tables_of("realestate", "enrichment")


def _check_new_leads(app: App) -> dict[str, object]:
    return listings(app).check_new_leads() | {"leads scored": rescore(app)}


def _record_returns(app: App) -> dict[str, object]:
    stands = timedelta(days=app.section(PrepSettings).ask_again_days)
    return {"leads back from a CSV": app.db.transact(round_trip.record_returns, stands, app.now())}


def _close_trips(app: App) -> dict[str, object]:
    closed = app.db.transact(wrong_numbers.close_finished_trips, app.now())
    return {"trips closed": closed, "leads scored": rescore(app)}


listing_status = step(
    "listing_status",
    Table(
        "listing_checks",
        "One row per question to a provider about a house's listing.",
        deps=["lead_scores"],
        kinds=["zillow-batch"],
        checks=[row_landed(checks.LISTINGS), sql_check(checks.statuses_are_returned)],
        reads=[*MERGING_READS, *SCORING_READS, "dnc_registry"],
        writes=[*MERGING_WRITES, *SCORING_WRITES],
    ),
    work=_check_new_leads,
    uses=[OwnLookups, Rentcast],
)

prep_work = step(
    "prep_work",
    Table("prep_queue", "At most one row: the last request that was stopped.", kinds=["tps"]),
    Table(
        "imports_logbook",
        "One row per attempt to enrich a lead or hand it to the CRM.",
        deps=["prep_queue", "lead_scores", "listing_checks", "wrong_numbers"],
        checks=[
            row_landed(checks.LOGBOOK),
            sql_check(checks.match_rate_holds),
            sql_check(checks.queue_is_moving, warn=True),
        ],
        reads=[*MERGING_READS, *SCORING_READS, *VERDICT_READS],
        writes=[*MERGING_WRITES, *SCORING_WRITES, "listing_checks", "wrong_numbers"],
    ),
    work=_record_returns,
    uses=[Batchdata, OwnLookups, Rentcast, Tracerfy, Twilio],
    about="imports_logbook",
)

bad_numbers = step(
    "bad_numbers",
    Table(
        "wrong_numbers",
        "One row per lead per wrong number; open until the lead has a good one.",
        deps=["lead_phones"],
        kinds=["wrong-number", "wrong-number-resolved"],
        checks=[row_landed(checks.TRIPS), sql_check(checks.poison_holds, blocking=True)],
        reads=[*MERGING_READS, *SCORING_READS],
        writes=[*MERGING_WRITES, *SCORING_WRITES, *SILENCING_WRITES],
        feedback=["opt_ins"],
    ),
    Table(
        "dnc_scrubs",
        "One row per number or area code per registry: its newest scrub.",
        kinds=["dnc"],
        checks=[sql_check(checks.scrubs_are_fresh, warn=True)],
    ),
    Table(
        "dnc_registry",
        "One row per exchange, with a bit for each number on a registry's list.",
        kinds=["dnc"],
    ),
    Table(
        "phone_screening",
        "One row per lead per number, with its newest national scrub.",
        deps=["lead_phones", "dnc_scrubs"],
    ),
    Table(
        "codexcore",
        "One row per suppressed number: poisoned, DNC, or both. Not those of dnc_registry.",
        deps=["suppressions", "wrong_numbers", "dnc_scrubs"],
    ),
    work=_close_trips,
    uses=[FileStore],
)

email_repair = step(
    "email_repair",
    Table(
        "email_repairs",
        "One row per lead per request to verify one of its addresses.",
        deps=["lead_emails"],
        kinds=["emailverify"],
        checks=[
            row_landed(checks.REPAIRS),
            sql_check(checks.repairs_hold, "Repaired addresses do not bounce in their turn."),
        ],
        reads=[*MERGING_READS, *SCORING_READS, "contacts", "dnc_registry"],
        writes=[*MERGING_WRITES, *SCORING_WRITES],
    ),
    work=lambda app: {"leads scored": rescore(app)},
    uses=[Captainverify],
)
