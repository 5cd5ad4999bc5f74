"""The platform's own tables."""

from assets.checks import Check
from assets.tables import Table, tables_of
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform import queues

step = tables_of("platform", "platform")


def _catch_up(app: App) -> dict[str, object]:
    return {"replayed from the spool": queues.replay_spools(app)}


# No gate: what waits in a spool is safe, and the incidents must be readable meanwhile.
_SPOOLED = Check(
    "rows_landed",
    "Nothing that was accepted is still only on disk.",
    queues.spools_are_empty,
    warn=True,
)

observability = step(
    "observability",
    Table("observability.intake_events", "One row per counter event.", checks=[_SPOOLED]),
    Table("obsidian_error_handler", "One row per incident.", checks=[_SPOOLED]),
    Table("accepted_losses", "One row per loss of rows that the operator accepted."),
    Table(
        "incident_items",
        "One row per arrival or message that an incident concerns.",
        deps=["obsidian_error_handler"],
    ),
    work=_catch_up,
)

inbox_and_outbox = step(
    "inbox_and_outbox",
    Table(
        "inbox",
        "One row per arrival, with its outcome.",
        checks=[
            Check(
                "arrivals_are_handled",
                "No arrival has been due for an hour.",
                queues.arrivals_are_handled,
                warn=True,
            ),
            Check(
                "landing_is_tidy",
                "No file was dropped where nothing would take it.",
                queues.landing_is_tidy,
            ),
        ],
    ),
    Table(
        "outbox",
        "One row per message or outside change, with its outcome.",
        checks=[
            Check(
                "sends_are_known",
                "No message has an unknown outcome or is an hour overdue.",
                queues.sends_are_known,
            )
        ],
    ),
)

spending = step(
    "spending",
    Table("paid_calls", "One row per call to a vendor that may have cost money."),
)
