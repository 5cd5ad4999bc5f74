"""The parcel profile. Minting, the asset check, the daily run and the CLI all ask `find_faults`."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research.parcel import TIERS, Parcel

MAX_PARCEL_BYTES = 64 * 2**20
MIN_POST_CHARACTERS = 50

_LAYOUT = re.compile(r"--- *\n(.*?\n)?--- *(?:\n|\Z)", re.DOTALL)
_LINE = re.compile(r"([A-Za-z_][\w-]*): (.*)")

Test = Callable[[Any], bool]


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _matches(pattern: str) -> Test:
    return lambda value: isinstance(value, str) and re.fullmatch(pattern, value) is not None


def _parses(pattern: str) -> Test:
    def test(value: Any) -> bool:
        with suppress(ValueError):
            return _matches(pattern)(value) and bool(datetime.fromisoformat(value))
        return False

    return test


def _one_of(*choices: str) -> tuple[Test, str]:
    return choices.__contains__, " or ".join(map(json.dumps, choices))


def _has(**members: Test) -> Test:
    return lambda value: (
        isinstance(value, dict) and all(test(value.get(name)) for name, test in members.items())
    )


def _list_of(test: Test, at_least: int = 0) -> Test:
    return lambda value: (
        isinstance(value, list) and len(value) >= at_least and all(map(test, value))
    )


_is_date = _parses(r"\d{4}-\d\d-\d\d")
_is_moment = _parses(r"\d{4}-\d\d-\d\dT.+(Z|[+-]\d\d:\d\d)")

REQUIRED: dict[str, tuple[Test, str]] = {
    "type": _one_of("source-document"),
    "title": (_is_text, "text that is not blank"),
    "description": (_is_text, "text that is not blank"),
    "resource": (_matches(r"(https?://|urn:)\S+"), "a web address or a URN"),
    "status": _one_of("stable", "deprecated"),
    "generated": (
        _has(by=_matches(r"process:\S+"), at=_is_moment),
        'an object with "by" (process:NAME) and "at" (a time with its offset)',
    ),
    "sources": (
        _list_of(_has(resource=_is_text), at_least=1),
        'a list of at least one object with "resource"',
    ),
    "parcel_id": (_matches("sha1:[0-9a-f]{20}"), '"sha1:" and 20 lower-case hex digits'),
    "source": (_matches("[a-z0-9]+([-_][a-z0-9]+)*"), "a lower-case slug"),
    "source_kind": _one_of(*TIERS),
    "source_tier": _one_of(*TIERS.values()),
    "origin": (
        lambda value: _is_text(value) and not _matches(r"\s*<.*>\s*")(value),
        "a path, or a Message-ID without its angle brackets",
    ),
    "report_date": (_is_date, "a date as YYYY-MM-DD"),
    "source_meta": (_has(extraction_contract=_is_text), 'an object with "extraction_contract"'),
}
OPTIONAL: dict[str, tuple[Test, str]] = {
    "published": (_is_date, "a date as YYYY-MM-DD"),
    "media": (
        _list_of(_has(url=_matches(r"(https://|figures/)\S+"))),
        'a list of objects whose "url" is HTTPS or under figures/',
    ),
    "tags": (_list_of(_is_text), "a list of words"),
    "superseded_by": (_is_text, "the name of the parcel that replaced it"),
}


def find_faults(data: bytes, key: str | None = None) -> list[str]:
    """Every way in which the bytes break the profile, each led by its field. Empty: conformant.

    `key` is the place where the parcel is to be stored, when it has one.
    """
    return _inspect(data, key)[1]


def read_parcel(data: bytes, key: str | None = None) -> Parcel:
    """The parcel in these bytes, or `Refused` naming every fault."""
    parcel, faults = _inspect(data, key)
    if faults or not parcel:
        raise Refused("the parcel does not conform: " + "; ".join(faults))
    return parcel


def split_parcel(data: bytes) -> Parcel:
    """The fields and the body, whether or not they meet the profile."""
    parcel, faults = _split(data)
    if faults or not parcel:
        raise Refused("it is not a parcel: " + "; ".join(faults[:5]))
    return parcel


def _split(data: bytes) -> tuple[Parcel | None, list[str]]:
    if len(data) > MAX_PARCEL_BYTES:
        return None, [f"file: larger than {MAX_PARCEL_BYTES // 2**20} MB"]
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        return None, [f"file: not UTF-8 at byte {error.start}"]
    if not (layout := _LAYOUT.match(text)):
        return None, ["frontmatter: the file must open with a block between two --- lines"]
    fields, faults = _read_fields(layout[1] or "")
    return Parcel(fields, text[layout.end() :]), faults


def _inspect(data: bytes, key: str | None) -> tuple[Parcel | None, list[str]]:
    parcel, faults = _split(data)
    if not parcel:
        return parcel, faults
    fields = parcel.fields
    named = {fault.partition(":")[0] for fault in faults}
    faults += [f"{name}: missing" for name in REQUIRED if name not in fields.keys() | named]
    for name, (test, wanted) in (REQUIRED | OPTIONAL).items():
        if name in fields and not test(fields[name]):
            faults.append(f"{name}: must be {wanted}")
    if not _is_text(parcel.body):
        faults.append("body: must be text that is not blank, with no NUL character")
    # These rules read several fields together, so each must be sound by itself first.
    return parcel, faults or list(_find_disagreements(parcel, key))


def _read_fields(block: str) -> tuple[dict[str, Any], list[str]]:
    fields: dict[str, Any] = {}
    faults = []
    for number, line in enumerate(block.split("\n"), start=2):
        if not line.strip():
            continue
        if not (found := _LINE.fullmatch(line)):
            faults.append(f"frontmatter: line {number} is not `key: JSON`")
        elif found[1] in fields:
            faults.append(f"{found[1]}: given twice")
        else:
            try:
                fields[found[1]] = json.loads(found[2])
            except (ValueError, RecursionError):
                faults.append(f"{found[1]}: the value on line {number} is not JSON")
    return fields, faults


def _find_disagreements(parcel: Parcel, key: str | None) -> Iterator[str]:
    fields = parcel.fields
    kind = fields["source_kind"]
    if fields["source_tier"] != TIERS[kind]:
        yield f'source_tier: must be "{TIERS[kind]}" when source_kind is "{kind}"'
    if (fields["status"] == "deprecated") != ("superseded_by" in fields):
        yield 'status: "deprecated" and superseded_by go together'
    if kind == "substack":
        if re.search("[<>]", fields["origin"]):
            yield "origin: a Message-ID must have no angle brackets"
        if len(parcel.body.strip()) < MIN_POST_CHARACTERS:
            yield f"body: a post must have at least {MIN_POST_CHARACTERS} characters"
    if key is not None and key != parcel.key:
        yield f"key: must be {parcel.key}"
