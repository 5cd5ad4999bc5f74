"""Dropbox's webhook. A notification names no file, so it only brings the next poll forward."""

from typing import Annotated

from fastapi import Header, HTTPException, Query, Request
from fastapi.responses import PlainTextResponse
from pydantic import SecretStr
from starlette.concurrency import run_in_threadpool

from viska_pipeline.adapters.dropbox import sign
from viska_pipeline.fund.research import watching
from viska_pipeline.fund.research.settings import DropboxSettings
from viska_pipeline.gateway.access import AppDep, matches, signed_router
from viska_pipeline.wiring.fund.research.feature import dropbox, library

router = signed_router("research")


@router.get("/dropbox", response_class=PlainTextResponse)
def verify_endpoint(
    app: AppDep, challenge: Annotated[str, Query(max_length=200)]
) -> PlainTextResponse:
    """Echoes the challenge with which Dropbox tests a new webhook address."""
    if not app.section(DropboxSettings).app_secret:
        raise HTTPException(401, "set dropbox.app_secret first")
    return PlainTextResponse(challenge, headers={"X-Content-Type-Options": "nosniff"})


@router.post("/dropbox")
async def notify(
    app: AppDep, request: Request, x_dropbox_signature: Annotated[str | None, Header()] = None
) -> dict[str, bool]:
    """Wakes the Dropbox sensor. The body must be signed with the app's secret."""
    secret = app.section(DropboxSettings).app_secret
    expected = secret and SecretStr(sign(await request.body(), secret.get_secret_value()))
    if not matches(x_dropbox_signature, expected or None):
        raise HTTPException(401, "missing or wrong signature")
    if folder := app.once(dropbox):
        await run_in_threadpool(watching.wake, app.once(library), folder)
    return {"ok": True}
