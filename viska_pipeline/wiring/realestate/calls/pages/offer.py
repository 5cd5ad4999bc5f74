"""The calculator on a lead's page."""

from typing import Annotated

from fastapi import Form, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import Fields, Id, done, parse
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.gateway.refusals import told_apart
from viska_pipeline.realestate.calls import naming, terms
from viska_pipeline.realestate.calls.requests import BriefRequest

router = page_router()


@router.post("/leads/{lead_id}/terms")
def calculate(request: Request, app: AppDep, lead_id: Id, fields: Fields) -> Response:
    asked = parse(BriefRequest, {**fields, "lead_id": lead_id})
    with told_apart(), app.db.transaction() as tx:
        terms.keep(tx, naming.require(tx, asked)[0], terms.given_in(asked))
    return done(request, None)


@router.post("/leads/{lead_id}/strike")
def strike(
    request: Request,
    app: AppDep,
    lead_id: Id,
    key: Annotated[str, Form(pattern="^[0-9a-f]{16}$")],
    out: Annotated[bool, Form()],
) -> Response:
    asked = parse(BriefRequest, {"lead_id": lead_id})
    with told_apart(), app.db.transaction() as tx:
        terms.strike(tx, naming.require(tx, asked)[0], key, out=out)
    return done(request, None)
