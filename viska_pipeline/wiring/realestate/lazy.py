"""Names a handler without importing it, so that a command which needs none starts quickly."""

from collections.abc import Callable
from functools import partial
from pkgutil import resolve_name
from typing import Any

from viska_pipeline.bootstrap.app import App, Make
from viska_pipeline.core.incoming.arrivals import Handler, Outcome


def lazy(app: App, target: str, *makers: Make[Any]) -> Callable[..., Any]:
    """The function `module:name` of `realestate`, given first what each of `makers` builds."""
    name = f"viska_pipeline.realestate.{target}"
    return lambda *given: resolve_name(name)(*map(app.once, makers), *given)


def in_one_step(handle: Callable[..., Outcome]) -> Handler:
    """For a handler with nothing slow to do first. It is given the arrival and the transaction."""
    return lambda arrival: partial(handle, arrival)
