"""Names a handler without importing it, so that a command which needs none starts quickly."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any

from viska_pipeline.bootstrap.app import App, Make


def lazy(app: App, target: str, *makers: Make[Any]) -> Callable[..., Any]:
    """The function `module:name` of `realestate`, given first what each of `makers` builds."""
    name = f"viska_pipeline.realestate.{target}"
    return lambda *given: resolve_name(name)(*map(app.once, makers), *given)
