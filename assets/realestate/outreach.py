"""The CRM import, and the conversations that follow from it."""

from datetime import timedelta
from functools import partial

import dagster as dg

from assets.checks import Check, sql_check
from assets.realestate.footprints import (
    JUDGING_READS,
    JUDGING_WRITES,
    SCORING_READS,
    SCORING_WRITES,
    SILENCING_WRITES,
    VERDICT_READS,
)
from assets.tables import Table, tables_of
from resources.platform.llm import LanguageModel
from resources.realestate.calls import GoogleCalendar
from resources.realestate.outreach import Highlevel
from viska_pipeline.bootstrap.app import App
from viska_pipeline.realestate.outreach import checks, importing, sweep
from viska_pipeline.realestate.outreach.services import REPLY_KINDS
from viska_pipeline.wiring.realestate.outreach.feature import has_crm, services

step = tables_of("realestate", "outreach")


def _replies_are_handled(channel: str) -> Check:
    description = (
        "Every reply was answered or escalated within ten minutes."
        " If not, see that the worker runs."
    )
    return sql_check(
        partial(checks.replies_are_handled, channel), description, name="replies_are_handled"
    )


def _import(app: App) -> dict[str, object]:
    with app.db.transaction() as tx:
        run = importing.run(app.once(services), tx, "job")
    said = {"skipped" if run.stale_cap else "detail": str(run), "date": run.date}
    return {**said, "stale_cap": run.stale_cap, "textable": run.textable, "landline": run.landline}


def _sweep(app: App) -> dict[str, object]:
    if not has_crm(app):
        return {"skipped": "set highlevel.token and highlevel.location_id"}
    return dict(sweep.sweep(app.once(services)))


# What decides who may go to the CRM. The morning's run and an agreed cap choose alike.
_CHOICE = (
    *(*VERDICT_READS, *SCORING_READS),
    *("imported_earlier", "wrong_numbers", "import_caps", "imports_logbook"),
)

agreements = step(
    "agreements",
    Table("import_caps", "One row per Chicago day for which the operator agreed a cap."),
    Table("consents", "One row per consent recorded by command, route, email or call."),
)

import_runs = step(
    "import_runs",
    Table(
        "import_runs",
        "One row per run of the CRM import.",
        ["master"],
        checks=[sql_check(checks.import_has_a_cap, warn=True)],
        reads=_CHOICE,
        writes=["crm_imports", *SCORING_WRITES],
    ),
    work=_import,
    own_schedule=True,
)

handoff = step(
    "handoff",
    Table(
        "crm_imports",
        "One row per lead chosen for the CRM under a day's cap.",
        ["import_runs"],
        ["crm-import"],
        [sql_check(checks.imports_land), sql_check(checks.imports_are_tagged, warn=True)],
        reads=_CHOICE,
        writes=["import_runs", *SCORING_WRITES],
    ),
)


conversations = step(
    "conversations",
    Table("contacts", "One row per CRM contact.", kinds=["crm-notice"], feedback=["crm_imports"]),
    Table(
        "outbound_sequences",
        "One row per phone that /outbound has started on.",
        ["contacts"],
        ["outbound", "outbound-attempt"],
        [sql_check(checks.attempts_keep_firing)],
        reads=["dnc_registry", "consents", "dnc_scrubs", "lead_scores", "call_plans"],
    ),
    Table(
        "messages",
        "One row per text or email, in either direction, sent or not.",
        ["contacts", "outbound_sequences", "crm_sweeps"],
        [*REPLY_KINDS.values(), "followup-generator"],
        [
            sql_check(checks.escalations_arrive, "Every escalation reached the operator."),
            sql_check(checks.followups_are_fresh),
            sql_check(checks.webhooks_arrive, warn=True),
            sql_check(checks.sweep_is_recent, "The sweep has not stopped."),
        ],
        reads=JUDGING_READS,
        writes=[*JUDGING_WRITES, "lead_phones", "suppressions"],
    ),
    Table(
        "opt_outs",
        "One row per contact who opted out.",
        ["contacts", "messages"],
        checks=[sql_check(checks.nothing_follows_an_opt_out)],
    ),
    Table(
        "doubts",
        "One row per reply, or remark on a call, that held its speaker.",
        ["contacts", "messages"],
    ),
    Table("opt_ins", "One row per opt-out that the operator lifted.", ["opt_outs"]),
    Table("message_log", "One row per message, with what became of it.", ["messages"]),
    Table("nimbus", "One row per text.", ["message_log"], checks=[_replies_are_handled("sms")]),
    Table(
        "couriernet",
        "One row per email.",
        ["message_log"],
        checks=[_replies_are_handled("email")],
    ),
    Table("smstatus", "One row per phone in a text conversation.", ["nimbus", "opt_outs"]),
    Table("smsretry", "One row per send that did not plainly succeed.", ["messages"]),
    Table(
        "stage",
        "One row per call.",
        ["contacts", "crm_sweeps"],
        ["inbound-call-notify", "ghl-call-ext"],
        writes=["call_alerts", "call_transcripts"],
    ),
    Table("conversation", "One row per text, email or call.", ["message_log", "stage"]),
    uses=[GoogleCalendar, Highlevel, LanguageModel],
)


def define(app: App) -> dg.Definitions:
    grain = "One row per channel, and one for DND: how far the CRM has been swept."
    table = Table(
        "crm_sweeps",
        grain,
        reads=[*JUDGING_READS, "call_plans", "dnc_registry", "dnc_scrubs"],
        writes=[*JUDGING_WRITES, *SILENCING_WRITES, "messages", "stage", "opt_outs", "doubts"],
        feedback=["opt_ins"],
        fresh=timedelta(hours=1) if has_crm(app) else None,
    )
    sweeps = step("crm_sweeps", table, work=_sweep, uses=[Highlevel], own_schedule=True)
    return dg.Definitions(assets=[sweeps])
