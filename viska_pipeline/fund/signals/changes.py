"""The calls that a day's research changed, by a note's own word or against its house's last."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import NamedTuple

from viska_pipeline.fund.signals import money
from viska_pipeline.fund.signals.graph import Entry
from viska_pipeline.fund.signals.model import Parcel, Signal, View, name_kind, name_signal
from viska_pipeline.fund.signals.ratings import RATINGS
from viska_pipeline.fund.signals.standing import CORRECTED

MOVES = ("upgrade", "downgrade", "target_raised", "target_cut")
EARLIER = "the value that the call replaces"

_STARTS = r"(?:initiat(?:e|es|ing)|start(?:ing)?|launch(?:ing)?|begin(?:ning)?)"
_INITIATES = re.compile(
    rf"\b{_STARTS} (?:\w+ )?coverage\b|\binitiat(?:e|es|ing) (?:with|at|on)\b|\bwe initiate\b"
    r"|(?:^|[|:–—-])[#* ]*(?:coverage )?initiation\b(?: of coverage| report| note)?"
    r"[* ]*(?:$|[|:–—-])",
    re.IGNORECASE | re.MULTILINE,
)
_RECEIPT = re.compile(r"\b(?:AD[RS]|GDR)s?\b|(?i:deposit[ao]ry (?:share|receipt))")
_FRONT_CHARACTERS = 1500
# Two targets further apart than this are more likely for two share classes, or across a split.
_WIDEST_STEP = Decimal("1.6")


class Target(NamedTuple):
    """`unit` is a currency, or the bare sign that the note prints, or empty."""

    amount: Decimal
    unit: str
    is_per_receipt: bool


@dataclass(frozen=True)
class Move:
    """`earlier` quotes the old value, where that stands apart from the new."""

    view: View
    earlier: Signal | None = None
    initiates: bool = False


@dataclass(frozen=True)
class Change:
    """What one note changed on one instrument, and the rest of its call."""

    symbol: str
    parcel: Parcel
    moves: tuple[Move, ...]
    kept: tuple[View, ...]


def read_target(view: View, entry: Entry) -> Target | None:
    if not view.target or not (price := money.read_price(view.target)):
        return None
    call = entry.reading.call
    of_call = call.currency if call and call.subject.value == view.subject else None
    sign = next((sign for sign in "$¥" if sign in view.target), "")
    is_per_receipt = view.rule != CORRECTED and bool(_RECEIPT.search(view.quote))
    return Target(price.amount, price.currency or of_call or sign, is_per_receipt)


def read_stance(view: View) -> int | None:
    """Of the rating itself. An upgrade to Hold is bullish news, and a neutral rating."""
    return RATINGS.get(view.rating or "", view.direction if view.kind == "rating" else None)


def _step(view: View, entry: Entry, last: View, its_entry: Entry) -> Decimal | int | None:
    """How far a value is above the house's last one. None when they cannot be compared."""
    if not view.is_target:
        stance, was = read_stance(view), read_stance(last)
        if view.rating and view.rating == last.rating:
            return 0
        return None if stance is None or was is None else (stance - was) or None
    new, old = read_target(view, entry), read_target(last, its_entry)
    if not new or not old or new[1:] != old[1:]:
        return None
    is_near = max(new.amount, old.amount) <= _WIDEST_STEP * min(new.amount, old.amount)
    return new.amount - old.amount if is_near else None


def _quote_prior(view: View, entry: Entry) -> Signal | None:
    call = entry.reading.call
    if not call or call.subject.value != view.subject or view.rule == CORRECTED:
        return None
    prior = call.prior_target if view.is_target else call.prior_rating
    if not prior or prior.value != view.prior or prior.offset < 0 or prior.quote in view.quote:
        return None
    place = (view.parcel_id, view.subject, prior.offset)
    return Signal(name_signal("earlier", *place), *place, prior.quote, EARLIER)


def _find_move(view: View, entry: Entry, before: tuple[View, Entry] | None) -> Move | None:
    step = _step(view, entry, *before) if before else None
    if before and step == 0 and before[0].kind == view.kind:
        return None  # The house has announced this already.
    if view.kind in MOVES and (view.prior or not step):
        return Move(view, _quote_prior(view, entry))
    if not (before and step):
        return None
    last, direction = before[0], 1 if step > 0 else -1
    kind = name_kind(view.is_target, direction)
    if view.kind in MOVES and view.kind != kind:
        return Move(view)  # The note's own word outranks ours: a note between may be missing.
    prior = last.rating or last.target
    return Move(replace(view, kind=kind, direction=direction, prior=prior), last)


def _initiates(view: View, entry: Entry, fetch_body: Callable[[str], str]) -> bool:
    if view.kind != "rating" or view.rule == CORRECTED:
        return False
    texts, call = [view.quote], entry.reading.call
    if call and call.subject.value == view.subject:
        texts += [entry.parcel.title, fetch_body(view.parcel_id)[:_FRONT_CHARACTERS]]
    return any(map(_INITIATES.search, texts))


def find_changes(
    entries: Sequence[Entry], fresh: set[str], symbols: set[str], fetch_body: Callable[[str], str]
) -> Iterator[Change]:
    """The changes that the `fresh` parcels make on `symbols`, in the order of publication."""
    latest: dict[tuple[object, ...], tuple[View, Entry]] = {}
    for entry in sorted(entries, key=lambda one: (one.parcel.dated, one.parcel.batch_date)):
        parcel = entry.parcel
        stated: dict[str, list[View]] = defaultdict(list)
        for view in entry.reading.views:
            if view.subject in symbols and (view.kind in MOVES or not view.reported):
                stated[view.subject].append(view)
        for symbol, views in stated.items():
            views.sort(key=lambda view: view.is_target)
            keys = [(parcel.voice, symbol, view.is_target) for view in views]
            moves, kept = [], []
            for view, key in zip(views, keys, strict=True) if parcel.parcel_id in fresh else ():
                before = None if view.reported else latest.get(key)
                # Of two notes that came and are dated alike, nothing says which was first.
                if before and before[1].parcel.dated == parcel.dated and view.kind not in MOVES:
                    kept.append(view)
                elif move := _find_move(view, entry, before):
                    moves.append(move)
                elif not before and _initiates(view, entry, fetch_body):
                    moves.append(Move(view, initiates=True))
                elif view.kind not in MOVES:
                    kept.append(view)
            latest |= {k: (v, entry) for k, v in zip(keys, views, strict=True) if not v.reported}
            if moves:
                yield Change(symbol, parcel, tuple(moves), tuple(kept))
