"""The operator's routes around a call: the brief, the outcome, the coach and the funnel."""

from dataclasses import asdict
from datetime import date
from typing import Annotated, Any

import orjson
from fastapi import Query, Response
from fastapi.responses import JSONResponse

from viska_pipeline.gateway.access import AppDep, operator_router
from viska_pipeline.realestate.calls.requests import BriefRequest, OutcomeRequest, WithdrawalRequest
from viska_pipeline.realestate.calls.rules.wording import say_brief
from viska_pipeline.wiring.realestate.calls import actions

router = operator_router("calls")


@router.post("/due-diligence")
def due_diligence(body: BriefRequest, app: AppDep) -> Response:
    """The call brief, with comparables and the maximum offer. `text` holds it as lines."""
    brief = actions.read_brief(app, body)
    answer = {"ok": True, **brief, "text": "\n".join(say_brief(brief))}
    return Response(orjson.dumps(answer), media_type="application/json")


@router.post("/call-outcome")
def call_outcome(body: OutcomeRequest, app: AppDep) -> dict[str, Any]:
    """Record how a call went. The answer says when the lead is next on the list."""
    return {"ok": True, **asdict(actions.record_outcome(app, body, "route"))}


@router.post("/call-outcome/withdraw")
def withdraw(body: WithdrawalRequest, app: AppDep) -> dict[str, Any]:
    """Take back an outcome. The lead's stage, its place on the list and the funnel follow."""
    return {"ok": True, **asdict(actions.withdraw_outcome(app, body))}


@router.post("/coach-primer")
def coach_primer(app: AppDep) -> JSONResponse:
    """Send the operator a primer from today's calls. A failure is sent too, and is a 502."""
    primer = actions.press_coach(app, "route")
    return JSONResponse({"ok": not primer.reason, **asdict(primer)}, 502 if primer.reason else 200)


@router.get("/funnel")
def funnel(
    app: AppDep,
    first: Annotated[date | None, Query(alias="from")] = None,
    last: Annotated[date | None, Query(alias="to")] = None,
) -> dict[str, Any]:
    """From leads to fees, by county and list. A null county or list stands for all."""
    found = actions.read_funnel(app, first, last)
    return {"ok": True, "built_at": found[0]["built_at"], "rows": found}
