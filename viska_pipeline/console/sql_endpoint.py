"""`/webhook/cipher-sql`: one statement for an assistant that cannot reach Postgres itself."""

import asyncio
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import DatabaseDown
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.sql_console.json_text import to_json
from viska_pipeline.core.sql_console.query import ReadOnly, SqlSettings, Statement, run_statement
from viska_pipeline.gateway.access import app_of, matches
from viska_pipeline.gateway.arrive import body_schema

MAX_ROWS = 500
"""SQL endpoint: rows in an answer, which then says `truncated`."""
MAX_BODY_BYTES = 2**20
"""SQL endpoint: a request's body."""

router = APIRouter(tags=["health"])


class Question(BaseModel):
    sql: str = Field(validation_alias=AliasChoices("sql", "query"))
    params: list[Any] = Field([], description="Values for $1, $2 and so on.")

    @field_validator("params")
    @classmethod
    def _fit_the_audit(cls, params: list[Any]) -> list[Any]:
        try:
            orjson.dumps(params)
        except TypeError:
            raise Refused("give a number that is too long for 64 bits as a string") from None
        return params


def _reply(status: int, **fields: Any) -> Response:
    return Response(to_json({"ok": status == 200, **fields}), status, media_type="application/json")


@router.post("/webhook/cipher-sql", openapi_extra=body_schema(Question))
@router.post("/cipher-sql", include_in_schema=False)
async def cipher_sql(request: Request) -> Response:
    """Run one statement. Needs `X-Cipher-Key`; `ok` is false on any failure."""
    app = app_of(request)
    if not (key := app.section(SqlSettings).key):
        return _reply(404, reason="the SQL endpoint is off; set sql.key")
    if not matches(request.headers.get("x-cipher-key"), key):
        wrong = Incident("health", "cipher-sql", "key", "X-Cipher-Key was wrong", "warning")
        await asyncio.to_thread(app.errors.report, wrong)
        return _reply(403, reason="missing or wrong X-Cipher-Key")
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            return _reply(413, reason=f"the body is over {MAX_BODY_BYTES >> 20} MB")
    try:
        question = Question.model_validate_json(body)
    except ValidationError:
        return _reply(422, reason='send JSON such as {"sql": "SELECT $1", "params": ["a"]}')
    return await asyncio.to_thread(_answer, app, question)


def _answer(app: App, question: Question) -> Response:
    settings = app.section(SqlSettings)
    statement = Statement(
        question.sql,
        "endpoint",
        question.params,
        settings.writes,
        MAX_ROWS,
        settings.timeout_seconds,
    )
    try:
        answer = run_statement(app.db, statement, app.now())
        return _reply(
            200,
            columns=answer.columns,
            rows=answer.records(),
            row_count=answer.row_count,
            truncated=answer.truncated,
        )
    except ReadOnly as fault:
        return _reply(422, reason=f"{fault}; INSERT, UPDATE and DELETE need sql.writes = true")
    except Refused as fault:
        return _reply(422, reason=str(fault))
    except Exception as fault:
        app.errors.caught("health", "cipher-sql", "statement", fault)
        status = 503 if isinstance(fault, DatabaseDown | ViskaError) else 500
        return _reply(status, reason=describe(fault))
