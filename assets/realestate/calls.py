"""Calls, what was heard on them, and the appointments that follow."""

from assets.checks import Check, row_landed, sql_check
from assets.health.symptoms import Watched, symptom
from assets.tables import Table, tables_of
from resources.platform.llm import LanguageModel
from resources.realestate.calls import GoogleCalendar
from resources.realestate.outreach import Highlevel
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform.llm import llm
from viska_pipeline.core.monitoring.gates import Ledger, Verdict
from viska_pipeline.realestate.calls import checks
from viska_pipeline.realestate.calls.calendar import booking
from viska_pipeline.realestate.calls.funnel import store_funnel
from viska_pipeline.realestate.calls.settings import CALL_EXT, DOMAIN, READING, RING, CallSettings
from viska_pipeline.wiring.realestate.calendar.feature import CALENDAR, diary, has_calendar
from viska_pipeline.wiring.realestate.calls.feature import ring_spool

step = tables_of(DOMAIN, "calls")
_RINGS = Ledger((RING,), ("rings",), "SELECT inbox_id FROM call_alerts")
_TRANSCRIPTS = Ledger((CALL_EXT,), ("transcripts",), "SELECT inbox_id FROM call_transcripts")
_FINDINGS = Ledger(
    (READING,),
    ("findings",),
    "SELECT inbox_id FROM call_findings JOIN call_readings USING (transcript_id, lens)",
)


def _calls_are_read(app: App) -> Verdict:
    if not app.once(llm).configured:
        return Verdict(True, "transcripts wait for llm.api_key")
    return app.db.call(checks.calls_are_read, app.now())


def _rings_are_stored(app: App) -> Verdict:
    spool = app.once(ring_spool)
    spool.replay(app.db)
    left = len(spool.waiting())
    return Verdict(not left, f"{left} files in spool/rings/ are not in the database")


def _sync(app: App) -> dict[str, object]:
    return (
        dict(booking.sync(app.once(diary))) if has_calendar(app) else {"skipped": f"set {CALENDAR}"}
    )


rings = step(
    "rings",
    Table(
        "call_alerts",
        "One row per ring, with what became of its alert.",
        ["stage", "leads", "lead_scores"],
        [RING],
        [
            row_landed(_RINGS),
            Check("rings_are_stored", "No ring is left on disk.", _rings_are_stored),
            sql_check(checks.alerts_arrive),
            sql_check(checks.alerts_are_deleted, "No alert outlives its call.", warn=True),
        ],
        writes=["contacts", "outbound_sequences", "stage"],
        reads=["contacts", "lead_emails", "messages"],
    ),
)

transcripts = step(
    "transcripts",
    Table(
        "call_transcripts",
        "One row per transcript of a call.",
        ["stage"],
        [CALL_EXT],
        [row_landed(_TRANSCRIPTS)],
        writes=["stage", "doubts", "suppressions"],
        reads=["contacts", "messages"],
    ),
    uses=[Highlevel],
)

readings = step(
    "readings",
    Table(
        "call_readings",
        "One row per transcript per extractor that has read it.",
        ["call_transcripts"],
        [READING],
        [
            Check(
                "calls_are_read",
                "Both extractors read every transcript."
                " If not, `viska inbox` names the setting or the budget.",
                _calls_are_read,
            )
        ],
        writes=["stage", "doubts", "suppressions"],
        reads=["contacts"],
    ),
    Table(
        "call_findings",
        "One row per field of the deal or the coach that a transcript bears out.",
        ["call_readings"],
        checks=[
            row_landed(_FINDINGS),
            sql_check(checks.quotes_hold, "The model quotes what was said.", warn=True),
        ],
    ),
    Table(
        "coach_primers",
        "One row per press of the coach button.",
        ["stage", "call_findings", "call_outcomes"],
    ),
    Table(
        "boxingcoachqueue",
        "One row per primer, with its delivery.",
        ["coach_primers"],
        checks=[sql_check(checks.primers_are_delivered, warn=True)],
    ),
    uses=[LanguageModel],
)

bookings = step(
    "bookings",
    Table(
        "bookings",
        "One row per appointment that Viska asked the calendar for.",
        ["leads"],
        checks=[sql_check(checks.bookings_are_known), sql_check(checks.no_slot_is_booked_twice)],
    ),
    work=_sync,
    own_schedule=True,
    uses=[GoogleCalendar],
)

outcomes = step(
    "outcomes",
    Table(
        "call_outcomes",
        "One row per outcome recorded for a lead.",
        ["leads", "stage", "bookings"],
        checks=[sql_check(checks.calls_have_outcomes, "Answered calls have outcomes.", warn=True)],
        reads=["contacts", "lead_phones"],
        writes=["deals"],
        feedback=["deals"],
    ),
    Table("offer_terms", "One row per lead: what was typed in its calculator.", reads=["leads"]),
)


def _store_funnel(app: App) -> dict[str, object]:
    app.db.call(store_funnel, app.section(CallSettings).list_cost_usd, app.now())
    return {}


_TOUCHES = ["contacts", "messages", "message_log", "stage", "call_outcomes", "deals"]

funnel = step(
    "measures",
    Table(
        "progress_backlog",
        "One row per change that `lead_progress` has yet to follow.",
        reads=["leads", *_TOUCHES],
    ),
    Table(
        "lead_progress",
        "One row per lead that was contacted: its stage, and when it first got how far.",
        reads=[
            *("progress_backlog", "leads", "lead_phones", "lead_emails", "crm_imports"),
            *(*_TOUCHES, "deal_board"),
        ],
    ),
    Table(
        "funnel_counts",
        "One row per day, county and set of lists: its leads, or a vendor's questions.",
        reads=["leads", "imports_logbook", "listing_checks"],
    ),
    Table(
        "funnel",
        "One row per county and list, from leads to fees. Null stands for all of them.",
        reads=["lead_progress", "funnel_counts", "paid_calls"],
    ),
    work=_store_funnel,
    about="funnel",
)


def symptoms(_: App) -> Watched:
    fact = (
        "Most of this week's call briefs had an owner and comparables."
        " If not, load deeds for those ZIPs, or set up RentCast."
    )
    yield "call_outcomes", symptom(checks.briefs_are_full, fact, name="call_briefs_are_full")
