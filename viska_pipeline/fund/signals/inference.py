"""What a newsletter argues without giving a rating, as a language model reads it.

Each answer is stored and never asked for again, so a replay gives the same bytes.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.vendors.llm import Llm, Prompt
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.fund.signals import store
from viska_pipeline.fund.signals.day import Day
from viska_pipeline.fund.signals.model import INFERRED, Inference, Instrument, Parcel, name_signal
from viska_pipeline.fund.signals.prose import QUOTE_CHARS
from viska_pipeline.fund.signals.run import Run
from viska_pipeline.fund.signals.standing import STANCES

_PROMPT = Prompt("newsletter_view", Payer("fund", "signal_inferences"), max_tokens=3000)
_MOST_COMPANIES, _MOST_CHARACTERS, _FEWEST_WORDS = 12, 60_000, 4


class _Answer(BaseModel):
    symbol: str
    stance: Literal["bullish", "bearish", "none"]
    quote: str


class _Answers(BaseModel):
    views: list[_Answer]


def _list_unrated(day: Day) -> Iterator[tuple[Parcel, list[Instrument]]]:
    """Each of the day's newsletters, with what it names most and states no view of."""
    known = {one.symbol: one for one in day.instruments}
    for parcel, reading, _ in day.fresh:
        if parcel.tier == "commentary":
            unrated = known.keys() - {one.subject for one in reading.views if not one.reported}
            named = sorted(reading.mentions, key=lambda one: -one.count)
            companies = [known[one.subject] for one in named if one.subject in unrated]
            yield parcel, companies[:_MOST_COMPANIES]


def _check(parcel_id: str, body: str, answer: _Answer) -> Inference | None:
    """A view counts only if its quote is in the text. Line breaks may differ."""
    words = answer.quote.split()
    if answer.stance == "none" or len(words) < _FEWEST_WORDS or len(answer.quote) > QUOTE_CHARS:
        return None
    if not (found := re.search(r"\s+".join(map(re.escape, words)), body)):
        return None
    place = (parcel_id, answer.symbol, found.start())
    signal_id = name_signal("inferred", *place)
    return Inference(signal_id, *place, found[0], INFERRED, STANCES[answer.stance])


def infer(run: Run, llm: Llm) -> dict[str, object]:
    """Ask what has not been asked. An outage or a spent budget is raised; earlier answers stay."""
    asked = refused = 0
    try:
        for parcel, companies in (pair for day in run.days for pair in _list_unrated(day)):
            done = run.db.call(store.read_asked, parcel.parcel_id)
            if not (wanted := [one for one in companies if one.symbol not in done]):
                continue
            body = run.fetch_body(parcel.parcel_id)
            listed = [{"symbol": one.symbol, "names": one.names} for one in wanted]
            data = {"title": parcel.title, "text": body[:_MOST_CHARACTERS], "companies": listed}
            try:
                answers = llm.ask(_PROMPT, data, _Answers).views
            except Refused:
                refused += 1
                continue
            views = {one.symbol: _check(parcel.parcel_id, body, one) for one in answers}
            kept = {one.symbol: views.get(one.symbol) for one in wanted}
            run.db.transact(store.save_inferences, parcel.parcel_id, kept, run.now())
            asked += 1
    finally:
        with run.db.connection() as connection:
            for day in run.days if asked else ():
                inferred = store.read_inferences(connection, day.batch)
                day.inputs = replace(day.inputs, inferred=inferred)
    return {"newsletters read": asked, "answers refused": refused}
