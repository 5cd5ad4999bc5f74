"""A note's call as it stands: what was read, with the manager's corrections laid over it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Literal

from viska_pipeline.fund.research.corrections import NONE
from viska_pipeline.fund.signals.model import (
    Parcel,
    Reading,
    Said,
    Tally,
    View,
    name_kind,
    name_signal,
)
from viska_pipeline.fund.signals.money import read_price
from viska_pipeline.fund.signals.ratings import RATINGS

CORRECTED = "the manager's correction"
STANCES = {"bullish": 1, "neutral": 0, "bearish": -1}

Status = Literal["read", "corrected", "unread", "none"]

_FIELDS = ("subject", "rating", "prior_rating", "target", "prior_target", "horizon", "dated")
_FIRST_WORDS = re.compile(r"^(?!<!--|!\[)[^\w\n]*(\w.{0,200})", re.MULTILINE)
# With no subject read, a note is about a name that it uses this often, and twice as much as any.
_DOMINANT_USES = 3


@dataclass(frozen=True)
class StandingCall:
    """Its fields are the columns of `signal_calls`, in order."""

    parcel_id: str
    source: str
    subject: str
    status: Status
    rating: str | None
    prior_rating: str | None
    stance: int | None
    target: Decimal | None
    prior_target: Decimal | None
    currency: str | None
    horizon: str | None
    call_date: date
    quotes: dict[str, dict[str, object]]


def _find_subject(parcel: Parcel, reading: Reading) -> str | None:
    """The reader's. Failing that, a note must not pass in silence for want of a subject."""
    if reading.call:
        return reading.call.subject.value
    if parcel.tier != "conviction" or len({view.subject for view in reading.views}) > 1:
        return None
    first, second, *_ = [*sorted((one.count for one in reading.mentions), reverse=True), 0, 0]
    if first >= max(_DOMINANT_USES, 2 * second):
        return next(one.subject for one in reading.mentions if one.count == first)
    return reading.views[0].subject if reading.views and not second else None


def _list_own(reading: Reading, subject: str | None) -> list[View]:
    return [view for view in reading.views if view.subject == subject and not view.reported]


def _list_read(reading: Reading, subject: str | None) -> Iterator[tuple[str, str, int, str]]:
    """Each field with its value, offset and quote. A later one outranks an earlier."""
    for view in reversed(_list_own(reading, subject)):
        field = "target" if view.is_target else "rating"
        for name, text in ((field, view.target or view.rating), (f"prior_{field}", view.prior)):
            if text:
                yield name, text, view.offset, view.quote
    for name in _FIELDS:
        if quoted := getattr(reading.call, name, None):
            yield name, *quoted


def _settle(parcel: Parcel, reading: Reading, said: Said) -> tuple[str | None, dict[str, str]]:
    """The subject whose views are the note's call, and each field's standing text."""
    subject = _find_subject(parcel, reading) or said.subject
    texts = {name: text for name, text, *_ in _list_read(reading, subject)}
    texts |= {"subject": subject or NONE} | {k: v for k, v in vars(said).items() if v}
    for field in ("rating", "target"):
        if texts.get(field) == NONE:
            texts[f"prior_{field}"] = NONE
    return subject, {name: text for name, text in texts.items() if text != NONE}


def find_call(parcel: Parcel, reading: Reading, said: Said) -> StandingCall | None:
    """None for a note that is not about one instrument."""
    subject, texts = _settle(parcel, reading, said)
    if "subject" not in texts:
        return None
    target, prior = (read_price(texts.get(k)) for k in ("target", "prior_target"))
    # A target that has not moved says nothing of a rating that may have.
    views = [view for view in reading.views if view.subject == subject]
    is_read = "rating" in texts or any(view.kind != "target" for view in views)
    status: Status = "read" if is_read else "unread"
    if said.rating == NONE and not target:
        status = "none"
    elif said.rating or said.target or (is_read and said != Said()):
        status = "corrected"
    stated = [view.direction for view in _list_own(reading, subject) if view.kind == "rating"]
    stance = RATINGS.get(texts.get("rating", ""), None if said.rating else next(iter(stated), None))
    read_currency = reading.call and reading.call.currency
    return StandingCall(
        parcel.parcel_id,
        parcel.source,
        texts["subject"],
        status,
        texts.get("rating"),
        texts.get("prior_rating"),
        STANCES.get(texts.get("stance", ""), stance) if "rating" in texts else None,
        target and target.amount,
        prior and prior.amount,
        target and ((target.currency if said.target else None) or read_currency or target.currency),
        texts.get("horizon"),
        date.fromisoformat(texts["dated"]) if "dated" in texts else parcel.dated,
        {
            name: {"offset": offset, "quote": quote}
            for name, _, offset, quote in _list_read(reading, subject)
            if offset >= 0 and name in texts and not getattr(said, name, None)
        },
    )


def _find_move(call: StandingCall, is_target: bool) -> int:
    new = call.target if is_target else call.stance or 0
    old = call.prior_target if is_target else RATINGS.get(call.prior_rating or "")
    return 0 if new is None or old is None else (new > old) - (new < old)


def correct(parcel: Parcel, reading: Reading, fetch_body: Callable[[str], str]) -> Reading:
    """Replace the views that the manager has corrected, and move those of a wrong subject."""
    said = parcel.said
    if said == Said():
        return reading
    read_subject, texts = _settle(parcel, reading, said)
    own = _list_own(reading, read_subject)
    views = [view for view in reading.views if view not in own]
    call = find_call(parcel, reading, said)
    if not call:
        return replace(reading, views=tuple(views))
    # Every signal stands on words of its parcel. One that a person gave stands on the first.
    body = fetch_body(parcel.parcel_id)
    first = _FIRST_WORDS.search(body)
    anchor = (first.start(1), first[1], CORRECTED) if first else (0, body[:1], CORRECTED)
    for field, is_said in (
        ("rating", said.rating or said.prior_rating or said.stance),
        ("target", said.target or said.prior_target),
    ):
        is_target = field == "target"
        kept = [view for view in own if view.is_target == is_target and not is_said]
        if is_said and (text := texts.get(field)):
            move = _find_move(call, is_target)
            side = name_kind(is_target, move), move if is_target else move or call.stance or 0
            rating, target = (None, text) if is_target else (text, None)
            prior = texts.get(f"prior_{field}")
            kept = [View("", parcel.parcel_id, "", *anchor, *side, rating, target, prior, False)]
        if kept or is_said:
            outranked = [v for v in _list_own(reading, call.subject) if v.is_target == is_target]
            views = [view for view in views if view not in outranked]
        views += (_put_on(call.subject, view) for view in kept)
    mentions = reading.mentions
    if call.subject not in {one.subject for one in mentions}:
        signal_id = name_signal("mention", parcel.parcel_id, call.subject, CORRECTED)
        mentions += (Tally(signal_id, parcel.parcel_id, call.subject, *anchor, 1),)
    return replace(reading, views=tuple(views), mentions=mentions)


def _put_on(subject: str, view: View) -> View:
    if view.subject == subject:
        return view
    moved = replace(view, subject=subject, rule=CORRECTED)
    return replace(moved, signal_id=name_signal("view", *vars(moved).values()))
