"""The manager corrects a note: what was typed is checked and kept, and the reports follow."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.research import attribution, corrections, houses
from viska_pipeline.fund.research import store as library
from viska_pipeline.fund.research.corrections import FIELDS, NONE
from viska_pipeline.fund.signals import delivery, lists, money, standing, store
from viska_pipeline.fund.signals.day import Day
from viska_pipeline.fund.signals.lexicon import trim_name
from viska_pipeline.fund.signals.model import Instrument, Said
from viska_pipeline.fund.signals.ratings import name_rating
from viska_pipeline.fund.signals.run import Halt, Run
from viska_pipeline.fund.signals.wording import count, say_date

MAX_CHARACTERS = 60
PARTS = {
    "publisher": ["publisher"],
    "subject": ["subject"],
    "call": ["rating", "stance", "prior_rating", "target", "prior_target"],
}


def _read_publisher(text: str, brokers: houses.Brokers) -> str:
    if source := houses.name_source(houses.drop_legal_form(text) or text, brokers):
        return source
    raise Refused("write the publisher's name in Latin letters")


def _read_subject(text: str, instruments: Iterable[Instrument]) -> str:
    """A symbol, or any ticker, name or alias of something that is held or watched."""
    typed = {text.upper(), trim_name(text).upper()}
    known = sorted(instruments)
    if any(one.symbol == text.upper() for one in known):
        return text.upper()
    if re.fullmatch(r"\$?[\w.]{1,10}(?: [A-Za-z]{1,2})?", text, re.ASCII):
        typed.add(lists.read_symbol(text))
    meant = []
    for one in known:
        tickers = (listing.ticker for listing in one.listings)
        spellings = (*tickers, *map(trim_name, one.names), *one.aliases, *one.isins)
        if typed.intersection(map(str.upper, spellings)):
            meant.append(one.symbol)
    if len(meant) > 1:
        raise Refused(f"{text} may be {' or '.join(meant)}: give one of those")
    if not meant and text not in (text.upper(), text.lower()):
        raise Refused(f"nothing that is held or watched is called {text}: give its symbol")
    return meant[0] if meant else lists.read_symbol(text)


def _read_field(field: str, text: str, day: Day, brokers: houses.Brokers) -> str:
    if len(text) > MAX_CHARACTERS or not text.isprintable():
        raise Refused(
            f"the {FIELDS[field]} must be plain text of {MAX_CHARACTERS} characters at most"
        )
    if field == "publisher":
        return _read_publisher(text, brokers)
    if field == "stance":
        if text.lower() not in standing.STANCES:
            raise Refused("the stance is bullish, neutral or bearish")
        return text.lower()
    if text.lower() == NONE:
        return NONE
    if field == "subject":
        return _read_subject(text, day.instruments)
    if field.endswith("target") and not (money.TYPED.fullmatch(text) and money.read_price(text)):
        raise Refused(f"{text!r} is not a price such as 40, $40.50 or HKD 1,250")
    return (field.endswith("rating") and name_rating(text)) or text


def _judge(day: Day, document_id: str, said: Said) -> None:
    """Refuse what would be kept and then count for nothing."""
    parcel = next((one for one in day.batch if one.document_id == document_id), None)
    if not parcel or not any(getattr(said, field) for field in PARTS["call"]):
        return
    call = day.find_call(parcel, said)
    if not call:
        if said.subject != NONE:
            raise Refused("name the subject too: the company that the call is about")
    elif call.rating and call.stance is None:
        raise Refused(f"say whether {call.rating} is bullish, neutral or bearish, as its stance")
    elif not call.rating and (said.stance or said.prior_rating not in (None, NONE)):
        raise Refused("give the rating too")
    elif not call.target and said.prior_target not in (None, NONE):
        raise Refused("give the target too")
    elif said.target or said.prior_target:
        prices = map(money.read_price, {said.target, said.prior_target} - {NONE})
        if len({price.currency for price in prices if price} - {None}) > 1:
            raise Refused("give both targets in one currency")


@dataclass(frozen=True)
class Corrector:
    db: Database
    now: Clock
    brokers: houses.Brokers
    open_run: Callable[[date, date], Run]

    def correct(self, parcel_id: str, typed: Mapping[str, str], *, remember: bool = True) -> str:
        """`typed` has a text for some of `FIELDS`. Gives what happened, in sentences."""
        typed = {field: " ".join(text.split()) for field, text in typed.items() if text.strip()}
        if not typed:
            raise Refused("give a publisher, a subject, a rating or a target")
        with self.db.connection() as connection:
            note, arrived = _find(connection, parcel_id)
        (day,) = self.open_run(arrived, arrived).days
        said = {field: _read_field(field, typed[field], day, self.brokers) for field in typed}
        with self.db.transaction() as tx:
            stood = corrections.read_standing(tx, note.document_id)
            # A stance was said of the rating that stood then.
            if said.get("rating", stood.get("rating")) != stood.get("rating") and "stance" in stood:
                corrections.withdraw(tx, note.document_id, ["stance"], self.now())
            # One misread note must not hand all of a house's research to another house.
            house = said.get("publisher")
            is_misread = house and attribution.are_two_houses(tx, note.parcel_id, house)
            may_spread = remember and not is_misread
            others = corrections.record(tx, note, said, self.now(), remember=may_spread)
            _judge(day, note.document_id, Said.of(corrections.read_standing(tx, note.document_id)))
        words = ", ".join(f"{FIELDS[field]} {text}" for field, text in said.items())
        words = f"Corrected: {words}."
        if is_misread and remember:
            words += " That is for this note only, since both houses sign other notes."
        if said.get("subject", NONE) not in (NONE, *(one.symbol for one in day.instruments)):
            words += f" {said['subject']} is neither held nor watched."
        return self._conclude(words, others, arrived)

    def withdraw(self, parcel_id: str, parts: Sequence[str] = ()) -> str:
        """Each part is a key of `PARTS`. With none, everything that was said of the note goes."""
        if not set(parts) <= PARTS.keys():
            raise Refused("withdraw the publisher, the subject or the call")
        fields = [field for part in parts or PARTS for field in PARTS[part]]
        with self.db.transaction() as tx:
            note, arrived = _find(tx, parcel_id)
            others = corrections.withdraw(tx, note.document_id, fields, self.now())
        return self._conclude("Withdrawn: what was read stands again.", others, arrived)

    def _conclude(self, words: str, others: int, arrived: date) -> str:
        if others:
            words += f" The publisher of {count(others, 'other note')} with its marks changed too."
        window = timedelta(days=self.open_run(arrived, arrived).policy.window_days - 1)
        span = self.db.call(store.find_reported, (arrived, arrived + window))
        if not span:
            return f"{words} The next report will show it."
        try:
            delivery.rebuild(self.open_run(*span))
        except Halt as halt:
            again = (
                f"Dagster's job signals passes for {span[0]} to {span[1]}"
                f" (`viska run signals --from {span[0]} --to {span[1]}`)"
            )
            return f"{words} The reports do not show it until {again}. {halt}"
        if span[0] == span[1]:
            return f"{words} The report of {say_date(span[0])} is rebuilt."
        return f"{words} The reports of {' to '.join(map(say_date, span))} are rebuilt."


def _find(tx: Tx, parcel_id: str) -> tuple[library.Stored, date]:
    """The document's latest revision, and the day on which that arrived."""
    note = library.read_revisions(tx, library.read_one(tx, parcel_id).document_id)[-1]
    return note, store.read_arrival(tx, note.parcel_id)
