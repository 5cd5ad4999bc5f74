"""Reads each parcel once for a whole range of days, however many windows it falls in."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from viska_pipeline.fund.research.houses import name_source
from viska_pipeline.fund.signals.call_subject import find_subject, opens_with_stranger
from viska_pipeline.fund.signals.calls import keep_named, read_call
from viska_pipeline.fund.signals.front import Page, find_pages
from viska_pipeline.fund.signals.lexicon import Lexicon
from viska_pipeline.fund.signals.mentions import Mention, find_mentions
from viska_pipeline.fund.signals.model import Instrument, Parcel, Reading, Tally, View, name_signal
from viska_pipeline.fund.signals.prose import Prose
from viska_pipeline.fund.signals.subjects import Sentence
from viska_pipeline.fund.signals.themes import Vocabulary
from viska_pipeline.fund.signals.view_tables import find_table_views
from viska_pipeline.fund.signals.views import Statement, find_views

# Brokers stamp each copy with its recipient, so those lines say nothing about the report.
_STAMP = re.compile(r"\w@\w|exclusive use|prepared for|downloaded (?:by|on)|intended for")
_LONGEST_STAMP = 200
# A figure's path holds its parcel's id. A chart's labels are its words.
_FRAME = re.compile(r"<!--.*|!\[figure on page \d+|\]\(figures/.*")


class _Survey(NamedTuple):
    """What is true of a parcel whatever the fund holds."""

    spelt: frozenset[Instrument]
    themes: tuple[Tally, ...]
    fingerprint: str


def _fingerprint(body: str) -> str:
    """Notes that are nothing but pictures have no words by which to be the same."""
    lines = _FRAME.sub("", body.lower()).split("\n")
    kept = (line for line in lines if len(line) > _LONGEST_STAMP or not _STAMP.search(line))
    return hashlib.sha256(("".join(kept).replace(" ", "") or body).encode()).hexdigest()


def _is_signature(parcel: Parcel, prose: Prose, mention: Mention) -> bool:
    """A bank names itself in every note, which is no coverage of its shares."""
    if parcel.tier != "conviction" or mention.rule == "explicit ticker":
        return False
    name = name_source(prose.flat[mention.start : mention.end], {})
    return f"{parcel.source}-".startswith(f"{name}-")


def _tally(
    leg: str, parcel_id: str, prose: Prose, uses: Iterable[tuple[int, str, str]]
) -> tuple[Tally, ...]:
    """One signal per subject, quoting its first use."""
    by_subject = defaultdict(list)
    for at, subject, rule in sorted(uses):
        by_subject[subject].append((at, rule))
    tallies = []
    for subject, found in sorted(by_subject.items()):
        at, rule = found[0]
        offset, quote = prose.quote(at)
        signal_id = name_signal(leg, parcel_id, subject, offset)
        tallies.append(Tally(signal_id, parcel_id, subject, offset, quote, rule, len(found)))
    return tuple(tallies)


def _distil(parcel_id: str, prose: Prose, statements: Iterable[Statement]) -> tuple[View, ...]:
    """A report repeats its call in the heading, the summary and the text. Keep the fullest."""
    fullest: dict[tuple[object, ...], Statement] = {}

    def rank(one: Statement) -> tuple[object, ...]:
        return (
            one.kind in ("rating", "target"),
            not (one.rating or one.target),
            not one.prior,
            one.at,
        )

    for one in sorted(statements, key=rank):
        about = (one.symbol, one.kind.startswith("target"), one.reported)
        value = one.rating or re.sub(r"[^\d.]|\.0+$", "", one.target or "")
        if value or (*about, one.kind) not in fullest:
            fullest.setdefault((*about, value), one)
            fullest.setdefault((*about, one.kind), fullest[*about, value])
    views = []
    for one in sorted(set(fullest.values()), key=lambda one: (one.at, one.symbol, repr(one))):
        offset, quote = (one.at, one.quote) if one.quote else prose.quote(one.at)
        identity = (parcel_id, one.symbol, offset, one.kind, one.rating, one.target, one.reported)
        place = (name_signal("view", *identity), parcel_id, one.symbol, offset, quote, one.rule)
        said = (one.kind, one.direction, one.rating, one.target, one.prior, one.reported)
        views.append(View(*place, *said))
    return tuple(views)


class Reader:
    """A parcel is read again only when an instrument that it spells joins or leaves the book.

    `instruments` is every instrument of every day in the range.
    """

    def __init__(
        self,
        fetch_body: Callable[[str], str],
        instruments: Iterable[Instrument],
        vocabulary: Mapping[str, Sequence[str]],
    ) -> None:
        self._fetch_body = fetch_body
        self._instruments = instruments
        self._vocabulary = Vocabulary(vocabulary)
        self._surveys: dict[str, _Survey] = {}
        self._readings: dict[tuple[str, frozenset[Instrument]], Reading] = {}

    @cached_property
    def _lexicon(self) -> Lexicon:
        """It loads a dictionary, which a day with no research does not need."""
        return Lexicon(self._instruments)

    def read(self, parcel: Parcel, instruments: frozenset[Instrument]) -> Reading:
        prose = None
        if not (survey := self._surveys.get(parcel.parcel_id)):
            prose = Prose(self._fetch_body(parcel.parcel_id))
            survey = self._surveys[parcel.parcel_id] = self._survey(parcel, prose)
        key = (parcel.parcel_id, survey.spelt & instruments)
        if not (reading := self._readings.get(key)):
            prose = prose or Prose(self._fetch_body(parcel.parcel_id))
            reading = self._readings[key] = self._read(parcel, prose, Lexicon(key[1]), survey)
        return reading

    def _survey(self, parcel: Parcel, prose: Prose) -> _Survey:
        hits = (*self._lexicon.find(prose), *self._lexicon.find(Prose(parcel.title)))
        return _Survey(
            frozenset().union(*{hit.instruments for hit in hits}),
            _tally("theme", parcel.parcel_id, prose, self._vocabulary.find(prose)),
            _fingerprint(prose.body),
        )

    def _read(self, parcel: Parcel, prose: Prose, lexicon: Lexicon, survey: _Survey) -> Reading:
        title = Prose(parcel.title)
        mentions = find_mentions(prose, lexicon)
        in_body = {symbol for mention in mentions for symbol in mention.symbols}
        titled = find_mentions(title, lexicon, in_body)
        titled = [one for one in titled if not _is_signature(parcel, title, one)]
        named = [one for one in mentions if not _is_signature(parcel, prose, one)]
        topic = Sentence(title.flat, 0, len(title.flat), titled).topic()
        statements = [*find_views(prose, named, topic), *find_table_views(prose, named)]
        call = None
        if parcel.tier == "conviction" and (named or titled):
            page = Page(prose, *find_pages(prose.body, 1)[0])
            if subject := find_subject(title, titled, prose, page, named):
                call, statements = read_call(prose, page, subject, named, statements)
            elif opens_with_stranger(page, named):
                statements = keep_named(prose, named, statements)
        uses = ((one.start, symbol, one.rule) for one in named for symbol in one.symbols)
        tallies = _tally("mention", parcel.parcel_id, prose, uses)
        views = _distil(parcel.parcel_id, prose, statements)
        return Reading(tallies, views, survey.themes, survey.fingerprint, call)
