"""Signing in, by a link or with the operator's token, and out."""

from typing import Annotated
from urllib.parse import quote

from fastapi import HTTPException, Query, Request, Response

from viska_pipeline.console import access
from viska_pipeline.console.page import Text, done, show
from viska_pipeline.core import passes
from viska_pipeline.gateway.access import AppDep, app_of, matches

router = access.open_router()


def _onward(request: Request, dagster: str) -> Response:
    """To the console, or back to the page of Dagster's that sent the visitor here."""
    if not dagster.startswith("/"):
        return done(request, "/")
    port = app_of(request).settings.platform.dagster_port
    return done(request, str(request.url.replace(port=port, path=quote(dagster), query="")))


def _admit(request: Request, dagster: str = "") -> Response:
    app, response = app_of(request), _onward(request, dagster)
    # The browser is about to lose its old cookie, and could never sign that session out.
    access.sessions(app).end(access.session_cookie(request), app.now())
    session = access.sessions(app).begin(app.now())
    seconds = int(passes.SESSION_LASTS.total_seconds())
    response.set_cookie(access.cookie_name(request, "session"), session, seconds, httponly=True)
    return response


@router.get("/sign-in")
def follow_link(
    request: Request,
    app: AppDep,
    proof: Annotated[str, Query(alias="pass")] = "",
    dagster: str = "",
) -> Response:
    if passes.holds(proof, app.settings.platform.operator_token, app.now()):
        return _admit(request)
    if access.is_signed_in(request):
        return _onward(request, dagster)
    refusal = proof and "That link has expired, or belongs to another home."
    return show(request, "sign_in", None, 401 if proof else 200, refusal=refusal, dagster=dagster)


@router.post("/sign-in")
def give_token(request: Request, app: AppDep, token: Text = "", dagster: Text = "") -> Response:
    if not matches(token.strip(), app.settings.platform.operator_token):
        raise HTTPException(403, "that is not the operator's token")
    return _admit(request, dagster)


@router.post("/sign-out")
def sign_out(request: Request, app: AppDep) -> Response:
    access.sessions(app).end(access.session_cookie(request), app.now())
    response = done(request, "/sign-in")
    response.delete_cookie(access.cookie_name(request, "session"))
    return response
