"""Reads a TOML file that an operator wrote."""

import tomllib
from importlib.resources.abc import Traversable
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from viska_pipeline.core.faults import Refused

Model = TypeVar("Model", bound=BaseModel)


def read_toml(model: type[Model], file: Traversable, name: str | None = None) -> Model:
    """A fault is refused with its key, and with the file's `name` or else its path."""
    try:
        return model.model_validate(tomllib.loads(file.read_text("utf-8-sig")))
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        raise Refused(f"{name or file}: {key}: {first['msg']}") from None
    except ValueError as error:
        raise Refused(f"{name or file} is not valid TOML: {error}") from None
