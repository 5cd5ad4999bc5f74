"""Where a signal or a flag came from, for `viska why`."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from viska_pipeline.core.database.db import Tx
from viska_pipeline.fund.research import corrections
from viska_pipeline.fund.research.parcel import find_page
from viska_pipeline.fund.signals import store
from viska_pipeline.fund.signals.standing import CORRECTED
from viska_pipeline.fund.signals.wording import FLAG_LABELS

_SIDES = {1: "for the shares", 0: "neither for nor against the shares", -1: "against the shares"}


def _say_position(flag: dict[str, Any]) -> str:
    if not flag["direction"]:
        return "no position in it is on record"
    share = f" {abs(flag['nav_share']):.1%} of NAV" if flag["nav_share"] is not None else ""
    return f"the fund was {flag['direction']}{share}"


def _trace_signal(signal: dict[str, Any], flags: list[dict[str, Any]]) -> Iterator[str]:
    body, offset = signal["body"], signal["quote_offset"]
    page = find_page(body, offset)
    yield (
        f"From {signal['parcel_id']}, “{signal['title']}”, by {signal['source']} "
        f"({signal['source_tier']}), in the batch of {signal['arrived_date']}."
    )
    yield f"Quote: “{signal['quote']}”"
    found = "stands" if body.startswith(signal["quote"], offset) else "IS NOT"
    yield f"It {found} at offset {offset} of the body{f', on page {page}' if page else ''}."
    yield f"Matched as: {signal['rule']}."
    if view := signal["stated"]:
        said = f"{view['kind'].replace('_', ' ')} {view['rating'] or view['target'] or ''}".strip()
        voice = "relayed from somebody else" if view["reported"] else "the source's own"
        was = f" (was {view['prior']})" if view["prior"] else ""
        verb = "Corrected to" if signal["rule"] == CORRECTED else "Read as"
        yield f"{verb}: {said}{was}; {_SIDES[view['direction']]}; {voice}."
    for kind, same in groupby(sorted(flags, key=lambda flag: flag["kind"]), lambda f: f["kind"]):
        first, *later = same
        until = f" to {later[-1]['batch_date']}" if later else ""
        yield (
            f"Evidence for “{FLAG_LABELS[kind]}” on {first['batch_date']}{until} "
            f"({first['flag_id']}); {_say_position(first)}."
        )


def _trace_flag(flags: list[dict[str, Any]]) -> Iterator[str]:
    first = flags[0]
    yield f"Raised for the batch of {first['batch_date']}; {_say_position(first)}."
    if not first["signal_id"]:
        yield "No recent parcel names it."
    for flag in flags if first["signal_id"] else ():
        where = f"{flag['parcel_id']} at offset {flag['quote_offset']}"
        yield f"{flag['signal_id']}, {where}: “{flag['quote']}”"


def explain(tx: Tx, wanted: str) -> tuple[str, list[str]] | None:
    """A title and its steps, or None when no signal or flag has this id."""
    flags = store.read_flags(tx, wanted)
    if signal := store.read_signal(tx, wanted):
        title = f"Signal {wanted}: {signal['leg']}, {signal['subject']}"
        return title, [*_trace_signal(signal, flags), *corrections.tell(tx, signal["parcel_id"])]
    if flags:
        title = f"Flag {wanted}: {FLAG_LABELS[flags[0]['kind']].lower()}, {flags[0]['subject']}"
        return title, list(_trace_flag(flags))
    return None
