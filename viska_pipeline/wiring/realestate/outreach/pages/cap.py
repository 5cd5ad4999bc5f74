"""The form on Today that agrees the import cap."""

from datetime import date
from typing import Annotated

from fastapi import Form, Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import done
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.outreach import caps

router = page_router()
Count = Annotated[int, Form()]
Day = Annotated[date, Form()]


@router.post("/cap")
def agree(request: Request, app: AppDep, textable: Count, landline: Count, day: Day) -> Response:
    """`day` is the one that the page showed, so a page left open overnight agrees to nothing."""
    cap = app.db.transact(caps.agree_cap, textable, landline, "the console", app.now(), day)
    return done(request, "/", f"Agreed: {cap}.")
