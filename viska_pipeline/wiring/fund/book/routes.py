"""The on-demand Flex pull."""

from fastapi import Request, Response
from pydantic import BaseModel, Field, ValidationError

from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.book.settings import PULL_KIND
from viska_pipeline.gateway import arrive
from viska_pipeline.gateway.access import app_of, operator_router
from viska_pipeline.wiring.fund.book.feature import broker

router = operator_router("fund")


class PullRequest(BaseModel, coerce_numbers_to_str=True):
    report_date: str | None = Field(
        None,
        pattern=r"^[ -~]{0,40}$",
        description="Only recorded: the Flex query decides the period.",
    )


@router.post(
    "/flex-pull",
    status_code=202,
    response_model=arrive.Accepted,
    openapi_extra=arrive.body_schema(PullRequest),
)
async def request_pull(request: Request) -> Response:
    """Pull the latest statement from the broker, in a run that starts within seconds."""
    try:
        asked = PullRequest.model_validate_json((await request.body()).strip() or b"{}")
    except ValidationError:
        raise Refused('send no body, or JSON such as {"report_date": "2026-08-14"}') from None
    # With no token set, the caller hears so now.
    app_of(request).once(broker)
    return await arrive.defer(request, PULL_KIND, body=asked.model_dump_json().encode())
