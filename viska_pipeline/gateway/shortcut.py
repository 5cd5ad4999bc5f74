"""Calls the routes that read their own request, without FastAPI's router and dependencies.

Those two cost a webhook more than parsing and committing it.
"""

import inspect
from collections.abc import Awaitable, Callable, Iterable

from fastapi import Request, Response
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from viska_pipeline.gateway.access import GuardedRoute


def _is_plain(route: GuardedRoute) -> bool:
    """Whether it takes only the request and optional query text, and makes its own response."""
    signature = inspect.signature(route.endpoint)
    return (
        inspect.iscoroutinefunction(route.endpoint)
        and signature.return_annotation is Response
        and route.dependant.request_param_name == "request"
        and not (route.param_convertors or route.dependencies)
        and all(
            name == "request" or (each.annotation is str and isinstance(each.default, str))
            for name, each in signature.parameters.items()
        )
    )


class Shortcut:
    def __init__(
        self,
        app: ASGIApp,
        routes: Iterable[BaseRoute],
        answer_fault: Callable[[Request, Exception], Awaitable[Response]],
    ) -> None:
        self._next = app
        self._answer_fault = answer_fault
        self._routes = {
            (method, route.path): (route, [each.name for each in route.dependant.query_params])
            for route in routes
            if isinstance(route, GuardedRoute) and _is_plain(route)
            for method in route.methods or ()
        }

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        found = scope["type"] == "http" and self._routes.get((scope["method"], scope["path"]))
        if not found:
            return await self._next(scope, receive, send)
        route, options = found
        scope["route"] = route
        request = Request(scope, receive)
        try:
            route.admit(request)
            query = request.query_params if options and scope["query_string"] else {}
            given = {name: query[name] for name in options if name in query}
            response = await route.endpoint(request=request, **given)
        except Exception as fault:
            response = await self._answer_fault(request, fault)
        await response(scope, receive, send)
        return None
