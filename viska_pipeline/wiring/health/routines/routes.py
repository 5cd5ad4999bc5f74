"""Outside scripts report their errors, and their counts under the older path."""

from contextlib import suppress
from typing import Annotated

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, ConfigDict, Field

from viska_pipeline.core.database.db import DatabaseDown
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.monitoring.errors import Incident, Severity
from viska_pipeline.gateway.access import AppDep, webhook_router
from viska_pipeline.gateway.arrive import body_schema
from viska_pipeline.gateway.routes.counters import intake_event
from viska_pipeline.health.incidents import WORKFLOW

router = webhook_router("health")
router.post("/Count", openapi_extra=body_schema(events.IntakeEvent), name="count")(intake_event)


def _grade(given: object) -> str:
    """A report is never refused over the word for how bad it is."""
    word = str(given).strip().lower()
    if word in ("critical", "fatal"):
        return "critical"
    return "warning" if word in ("warning", "warn", "info", "low") else "error"


class Report(BaseModel):
    """The output of n8n's Error Trigger is understood too."""

    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)

    workflow: str = Field(
        min_length=1, validation_alias=AliasChoices(AliasPath("workflow", "name"), "workflow")
    )
    message: str = Field(
        min_length=1,
        validation_alias=AliasChoices(
            "message", AliasPath("execution", "error", "message"), "error"
        ),
    )
    node: str | None = Field(
        None, validation_alias=AliasChoices("node", AliasPath("execution", "lastNodeExecuted"))
    )
    domain: str | None = None
    severity: Annotated[Severity, BeforeValidator(_grade)] = "error"


@router.post("/report-error")
def report_error(app: AppDep, report: Report) -> dict[str, bool]:
    """Open or join an incident. With Postgres down it is kept on disk.

    It also takes the output of n8n's Error Trigger.
    """
    domain = (report.domain or "outside").lower()
    node = report.node or "crash"
    app.errors.report(Incident(domain, report.workflow, node, report.message, report.severity))
    with suppress(DatabaseDown), app.db.connection() as connection:
        events.count(connection, WORKFLOW, {"errors_reported": 1}, app.now())
    return {"ok": True}
