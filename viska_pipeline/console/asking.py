"""A form that looks like a slip is asked about once, and goes through when it is sent again."""

from typing import Annotated

from fastapi import Query, Request, Response
from fastapi.responses import JSONResponse

from viska_pipeline.console.page import show, wants_json
from viska_pipeline.core.faults import Question

Sure = Annotated[list[str], Query(default_factory=list)]
"""The keys of the questions that have been answered."""


async def ask(request: Request, question: Exception) -> Response:
    assert isinstance(question, Question)
    query = "&".join(filter(None, (request.url.query, f"sure={question.key}")))
    asked = {"reason": str(question), "yes": question.yes, "again": f"{request.url.path}?{query}"}
    if wants_json(request):
        return JSONResponse({"ok": False, **asked}, 409)
    return show(request, "question", None, 409, **asked, typed=await request.form())
