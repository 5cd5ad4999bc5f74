"""What the operator has said to the bot."""

import dagster as dg

from assets.realestate.footprints import JUDGING_READS, JUDGING_WRITES, VERDICT_READS
from assets.tables import Table, tables
from resources.platform.llm import LanguageModel
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.outgoing.chat import KIND

# What the wholesaler's commands use: /cap, /coach, /decide and the rest.
_READS = (
    *(*JUDGING_READS, *VERDICT_READS, "crm_imports", "import_caps", "doubts", "opt_ins"),
    *("call_findings", "call_outcomes", "call_readings", "call_transcripts"),
)
_WRITES = (
    *(*JUDGING_WRITES, "lead_phones", "suppressions", "coach_primers", "import_caps"),
    *("contacts", "doubts", "messages", "opt_outs", "outbound_sequences"),
)


def define(app: App) -> dg.Definitions:
    reads, writes = (_READS, _WRITES) if "realestate" in app.settings.businesses else ((), ())
    grain = "One row per message from the operator's chat."
    table = Table(
        "telegram_commands",
        grain,
        kinds=[KIND],
        reads=["daily_intelligence", *reads],
        writes=writes,
    )
    return dg.Definitions(
        assets=[tables("chat", "platform", "platform", [table], uses=[LanguageModel])]
    )
