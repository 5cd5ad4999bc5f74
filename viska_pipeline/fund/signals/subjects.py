"""What a sentence is about, whether it says so itself or leaves that to what came before."""

import re
from collections import defaultdict

from viska_pipeline.fund.signals import words
from viska_pipeline.fund.signals.mentions import Mention
from viska_pipeline.fund.signals.prose import Prose
from viska_pipeline.fund.signals.ratings import RATINGS
from viska_pipeline.fund.signals.view_grammar import CLAUSE, MARK

Symbols = tuple[str, ...]

LONGEST_SENTENCE = 1500
# The topic is a company that neither the book nor the watchlist knows.
STRANGER: Symbols = ("",)

_LEGAL = "|".join(sorted(map(re.escape, words.LEGAL_FORMS | words.TRADES), key=len, reverse=True))
_NAME_TAIL = re.compile(rf"(?:,? +(?=[A-Z&]|plc)(?:& )?(?i:{_LEGAL})\b(?:\.(?= *[^A-Z\s]))?)*")
_OWN_TICKER = re.compile(r"\s*\(\s*(?:\w+ ?: ?)?")
_ASIDE = re.compile(rf"(?<={MARK}) \((?:[A-Z.: ]{{1,14}}|[$€£][\d.,]+)\)")
_LEADS = re.compile(
    rf"^[\W\d]*?(?:(?:on|for|at|as for|turning to|although|while|we (?:like|prefer|own)) )?{MARK}",
    re.I,
)
_LABELS = re.compile(rf"^[\W\d]*?(?:(?:on|for|as for) {MARK},|{MARK} ?[:(-])", re.I)
_OUR_WORK = re.compile(
    rf"\b(?:(?:estimates|numbers|forecasts|sidelines|cautious|constructive) (?:on|for)|buyers of"
    rf"|upside in) {MARK}|\bour {MARK} (?:estimates|numbers|model|forecasts)"
)
_CAPITALISED = re.compile(r"\b[A-Z][A-Za-z]{2,}\b")
_COMPANY = re.compile(r"\([A-Z]{2,5}\b|\b(?:Inc|Corp|Ltd|plc|PLC|Holdings)\b")
_PROPER_NOUN = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
_NOT_NAMES = {part.lower() for name in RATINGS for part in re.split("[ -]", name)}
_NOT_NAMES |= {"price", "target", "rating", "ebitda", "capex", "outperform", "underperform"}


class Sentence:
    """A sentence with each instrument, its legal form and its bracketed ticker as one mark."""

    def __init__(self, flat: str, start: int, end: int, mentions: list[Mention]) -> None:
        self.start = start
        self.length = end - start
        self.named: list[Symbols] = []
        pieces, at = [], start
        for mention in mentions:
            if mention.start < at:
                continue
            gap = flat[at : mention.start].replace(MARK, " ")
            shared = self.named and tuple(s for s in self.named[-1] if s in mention.symbols)
            tail = _NAME_TAIL.match(flat, mention.end, max(end, mention.end))
            at = tail.end() if tail else mention.end
            if shared and _OWN_TICKER.fullmatch(gap):
                self.named[-1] = shared
                pieces.append("" if flat[at : at + 1] == ")" else " (")
                at += flat[at : at + 1] in (")", ",", ";")
            else:
                pieces += [gap, MARK]
                self.named.append(mention.symbols)
        text = " ".join("".join([*pieces, flat[at:end].replace(MARK, " ")]).split())
        self.text = _ASIDE.sub("", re.sub(r" (?='s\b|[,.:;)])|(?<=\() ", "", text))

    def locate(self, match: re.Match[str]) -> int:
        """About where a shape stands in the body: near enough to centre a clipped quote on."""
        return self.start + self.length * match.start() // len(self.text)

    def symbols(self, start: int, end: int) -> Symbols:
        first = self.text.count(MARK, 0, start)
        named = self.named[first : first + self.text.count(MARK, start, end)]
        return tuple(symbol for symbols in named for symbol in symbols)

    def names_stranger(self, start: int = 0, end: int = LONGEST_SENTENCE) -> bool:
        """Whether a span seems to name a company that has no mark."""
        return self.has_stranger(self.text[start:end])

    @staticmethod
    def has_stranger(text: str) -> bool:
        return bool(_COMPANY.search(text)) or any(
            not words.is_ordinary(word)
            and word not in words.ACRONYMS
            and word.lower() not in _NOT_NAMES
            for word in _CAPITALISED.findall(text)
        )

    def names_another(self, start: int, end: int) -> bool:
        """A stricter test, which any proper noun fails: "Summit" may be a company."""
        nouns = map(str.lower, _PROPER_NOUN.findall(self.text, start, end))
        return self.names_stranger(start, end) or not _NOT_NAMES.issuperset(nouns)

    def topic(self) -> Symbols | None:
        """What a title, a heading or an earlier sentence makes the text about."""
        if len(set(self.named)) == 1 and _LEADS.match(self.text):
            return self.named[0]
        if self.named:
            alone = len(set(self.named)) == 1 and not self.names_stranger()
            about = re.search(rf"(?:grad\w+|initiat\w+(?: coverage)?(?: o[nf])?) {MARK}", self.text)
            return self.named[0] if alone and about else STRANGER
        return STRANGER if self.names_stranger(0, 40) else None


class Body:
    """Finds what a sentence is about when it does not say: "We raise our target to $250."."""

    def __init__(self, prose: Prose, mentions: list[Mention], title: Symbols | None) -> None:
        self.prose = prose
        self.title = title
        self.mentions: dict[int, list[Mention]] = defaultdict(list)
        for mention in mentions:
            self.mentions[prose.index(mention.start)].append(mention)
        self.mention_starts = {mention.start for mention in mentions}
        self.subjects: dict[int, Symbols] = {}
        self._read_to = 0
        self._headings: list[tuple[int, Symbols | None]] = []

    def sentence(self, index: int) -> Sentence:
        start, end = self.prose.starts[index : index + 2]
        end = min(end, start + LONGEST_SENTENCE)
        mentions = [mention for mention in self.mentions.get(index, ()) if mention.end <= end]
        return Sentence(self.prose.flat, start, end, mentions)

    def section(self, index: int) -> Symbols | None:
        """The topic of the nearest heading that has one, or else the title's. Call in order."""
        for earlier in range(self._read_to, index):
            start = self.prose.starts[earlier]
            opening = self.prose.body[start : start + 8].lstrip()
            if level := len(opening) - len(opening.lstrip("#")):
                self._headings = [entry for entry in self._headings if entry[0] < level]
                self._headings.append((level, self.sentence(earlier).topic()))
        self._read_to = max(index, self._read_to)
        topics = [topic for _, topic in self._headings if topic]
        return topics[-1] if topics else self.title

    def topic(self, index: int) -> Symbols | None:
        section = self.section(index)
        for earlier in range(index - 1, max(-1, index - 6), -1):
            start, end = self.prose.starts[earlier : earlier + 2]
            opens_paragraph = (
                self.prose.body[end - 1] == "\n" and not self.prose.body[end].isalnum()
            )
            if opens_paragraph or self.prose.body.endswith("\n\n", start, end):
                break
            if topic := self.subjects.get(earlier):
                return topic
            if topic := self.sentence(earlier).topic():
                return topic if section in (None, topic) else STRANGER
        return section


def imply_subject(body: Body, index: int, sentence: Sentence, match: re.Match[str]) -> Symbols:
    """The instrument meant by a shape that names none, and follows no other shape."""
    text, start = sentence.text, match.start()
    if sentence.names_stranger(0, start):
        return ()
    if MARK not in text[:start]:
        # With a title to go by, only the shape's own clause can change the subject.
        clause = start - len(CLAUSE.split(text[:start])[-1]) if body.title else 0
        topic = None if sentence.names_another(clause, start) else body.topic(index)
        return topic if topic and topic != STRANGER else ()
    first = sentence.named[0]
    if set(sentence.symbols(0, start)) != set(first):
        return ()
    section = body.section(index)
    if section == first or _LABELS.match(text):
        return first
    is_topic = _LEADS.match(text) or _OUR_WORK.search(text, 0, start)
    return first if section is None and is_topic else ()
