"""The regression gate: frozen inputs must give the same reports again, byte for byte."""

import difflib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.resources import files
from itertools import islice

import orjson
from pydantic import TypeAdapter

from viska_pipeline.fund.signals.day import open_days
from viska_pipeline.fund.signals.model import Inputs
from viska_pipeline.fund.signals.report import FILES, render

SHIPPED = files(__package__) / "pin"
_DIFF_LINES = 200


@dataclass(frozen=True)
class _Frozen:
    inputs: Inputs
    bodies: dict[str, str]


_FROZEN = TypeAdapter(_Frozen)


@dataclass(frozen=True)
class Pin:
    name: str
    frozen: str
    files: dict[str, str]


def freeze(inputs: Inputs, bodies: dict[str, str]) -> str:
    return _FROZEN.dump_json(_Frozen(inputs, bodies), indent=1).decode() + "\n"


def recompute(frozen: str) -> dict[str, str]:
    thawed = _FROZEN.validate_json(frozen)
    (day,) = open_days([thawed.inputs], thawed.bodies.__getitem__)
    return render(day).files


def read_shipped() -> Pin:
    texts = {name: (SHIPPED / name).read_bytes().decode() for name in ("inputs.json", *FILES)}
    return Pin("the built-in pin", texts.pop("inputs.json"), texts)


@cache
def read_edition() -> str:
    """Of the rules. They may change with a release, and between releases with the built-in pin."""
    digest = hashlib.sha256("".join(read_shipped().files.values()).encode()).hexdigest()
    return f"{version('viska_pipeline')}+{digest[:12]}"


def _lines(name: str, text: str) -> list[str]:
    """The JSON is one line, so it is spread out for a reader of the diff."""
    if name.endswith(".json") and text:
        text = orjson.dumps(orjson.loads(text), option=orjson.OPT_INDENT_2).decode()
    return text.split("\n")


def find_differences(pin: Pin, again: dict[str, str]) -> Iterator[str]:
    """The lines of a unified diff; none when every byte is as pinned."""
    for name in FILES:
        pinned = pin.files.get(name, "")
        if pinned != again[name]:
            yield f"{name} differs:"
            diff = difflib.unified_diff(_lines(name, pinned), _lines(name, again[name]), n=0)
            yield from (line.rstrip("\n") for line in islice(diff, 2, _DIFF_LINES))
