"""Stated views, each tied to the instrument that it is about. When in doubt, there is none."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ahocorasick_rs import AhoCorasick, MatchKind

from viska_pipeline.fund.signals import view_grammar as grammar
from viska_pipeline.fund.signals.mentions import Mention
from viska_pipeline.fund.signals.model import ViewKind, name_kind
from viska_pipeline.fund.signals.money import read_amount
from viska_pipeline.fund.signals.prose import Prose, stands_alone
from viska_pipeline.fund.signals.ratings import RATINGS, name_rating
from viska_pipeline.fund.signals.subjects import STRANGER, Body, Sentence, Symbols, imply_subject
from viska_pipeline.fund.signals.view_grammar import MARK

_Shape = tuple[str, re.Match[str], bool]


_TRIGGERS = (*grammar.STEMS, *grammar.TARGET_WORDS, *grammar.RATING_WORDS)
_FIND_TRIGGERS = AhoCorasick(_TRIGGERS, matchkind=MatchKind.LeftmostLongest)
_PAST_TENSE = re.compile(r"ed\b|\b(?:cut|took|went|kept|was)\b")
_PARTICLE = re.compile(r" (up|down) (?:to|by) ")
_ABOUT_ANOTHER = re.compile(
    rf" (?:on|for|to) (?:\w+ (?:of |in )?)?[A-Z${MARK}]|(?<=rating) on | for the "
)
_CREDITED = re.compile(r" (?:at|by) [A-Z]")
_LEADING_SHARES = re.compile(rf"\W*(?:{MARK}(?:'s)? (?:shares|stock)|Shares (?:of|in) {MARK}) ")
_ALSO = re.compile(r"[,;] (?:Announces|Sets|With) ")
_OURS = re.compile(r"\b(?:our|my)\b", re.I)


@dataclass(frozen=True)
class Statement:
    """A view as a sentence or a table row gives it."""

    at: int
    symbol: str
    kind: ViewKind
    rule: str
    rating: str | None = None
    target: str | None = None
    prior: str | None = None
    reported: bool = False
    # The words at `at`, when they are not simply the sentence around it.
    quote: str | None = None

    @property
    def direction(self) -> int:
        """For the shares, against them, or neither. A downgrade to Buy is still not a sell."""
        move = {"upgrade": 1, "target_raised": 1, "downgrade": -1, "target_cut": -1}.get(self.kind)
        standing = RATINGS.get(self.rating or "", 0)
        if move is None:
            return standing
        return 0 if standing == -move else move


def read_move(verb: str) -> int:
    return 1 if grammar.UP.fullmatch(verb) else -1 if grammar.DOWN.fullmatch(verb) else 0


def judge_rating(move: int, rating: str | None, was: str | None) -> ViewKind | None:
    """What a verb and two ratings amount to; nothing when they contradict each other."""
    step = RATINGS[rating] - RATINGS[was] if rating and was else 0
    return None if step * move < 0 else name_kind(False, step + move)


def judge_target(move: int, target: str | None, was: str | None) -> ViewKind | None:
    step = int(read_amount(target).compare(read_amount(was))) if target and was else 0
    return None if step * move < 0 or not (move or target) else name_kind(True, step + move)


def _find_shapes(text: str, targets: set[bool]) -> Iterator[_Shape]:
    """The shapes in a sentence, left to right, each with whether it needs a speaker."""
    found = [
        (name, match, shapes is grammar.SPOKEN)
        for shapes in (grammar.SPOKEN, grammar.STATED)
        for name, shape in shapes.items()
        if name.startswith("target") in targets
        for match in shape.finditer(text)
    ]
    reached = 0
    for name, match, spoken in sorted(found, key=lambda item: (item[1].start(), -item[1].end())):
        if match.start() >= reached:
            reached = match.end()
            yield name, match, spoken


def _part(match: re.Match[str], name: str) -> str | None:
    parts = match.groupdict()
    return parts.get(name) or parts.get(f"{name}2")


def _named_in(sentence: Sentence, match: re.Match[str]) -> Symbols:
    slots = [slot for slot in ("who", "who2", "who3") if match.groupdict().get(slot)]
    return sentence.symbols(*match.span(slots[0])) if slots else ()


def _find_speaker(match: re.Match[str], carried: bool | None) -> bool | None:
    """Whether a verb's speaker is somebody other than the source; None when it has no speaker."""
    before = match.string[: match.start()]
    if grammar.WE.search(before):
        return False
    if carried is not None and grammar.CARRIED_ON.search(before):
        return carried
    if grammar.NOBODY.search(before) and not before.endswith(f"{MARK} "):
        return False
    if (ours := grammar.WE_AND.search(before)) and not grammar.DOUBT.search(ours[0]):
        is_participle = match[0].partition(" ")[0].endswith("ing")
        return False if is_participle or not before.endswith(", ") else None
    return True if grammar.SOMEBODY.search(before) else None


def _state(name: str, match: re.Match[str], verb: str, at: int) -> Statement | None:
    move = read_move(verb)
    if name == "exit":
        return Statement(at, "", "rating", name, rating="Bearish")
    if name.startswith("target"):
        target, prior = _part(match, "target"), _part(match, "from")
        kind = judge_target(move, target, prior)
        return kind and Statement(at, "", kind, name, target=target, prior=prior)
    rating, prior = name_rating(_part(match, "rating")), name_rating(_part(match, "was"))
    if not rating and (late := grammar.LATE_RATING.match(match.string, match.end())):
        match, rating = late, name_rating(late["rating"])
    if not prior and (late := grammar.LATE_PRIOR.match(match.string, match.end())):
        prior = name_rating(late["was"])
    kind = judge_rating(move, rating, prior)
    return kind and Statement(at, "", kind, name, rating=rating, prior=prior)


def _is_sound(shape: _Shape, reported: bool, follows: bool) -> bool:
    """Turn away look-alikes: a company's own targets, and an upgrade of its products."""
    name, match, spoken = shape
    noun, target = (_part(match, "noun") or "").lower(), _part(match, "target") or ""
    start = match.start()
    is_bare = noun and not (spoken or _part(match, "who"))
    if is_bare and not grammar.BEFORE_TARGET.search(match.string, max(0, start - 16), start):
        return False
    if noun in ("target", "po", "fair value"):
        ours = _OURS.search(match.string, max(0, start - 5), match.end())
        priced = target.strip("0123456789.,")
        if not (follows or (priced and (ours or _part(match, "who") or _part(match, "who3")))):
            return False
    if name == "rating change" and not _part(match, "rating"):
        return not (_part(match, "it") and (reported or _part(match, "it") in ("it", "them")))
    return not (name == "stance" and reported)


def _is_doubtful(name: str, match: re.Match[str], is_ours: bool) -> bool:
    """Whether a shape is denied, supposed or only remembered."""
    clause = grammar.CLAUSE.split(match.string[: match.start()])[-1]
    remembered = match.string if _PAST_TENSE.search(match[0]) else clause
    if name == "rating label" and "(" in match[0]:
        return False  # A bracket is an aside, which the sentence around it does not touch.
    hearsay = not is_ours and grammar.HEARSAY.search(clause)
    return bool(hearsay or grammar.DOUBT.search(clause) or grammar.PAST.search(remembered))


def _share_subject(sentence: Sentence, match: re.Match[str], shapes: list[_Shape]) -> Symbols:
    joint = grammar.SHARED.match(sentence.text, match.end())
    following = [other for _, other, _ in shapes if joint and other.start() == joint.end()]
    return _named_in(sentence, following[0]) if following else ()


def _is_only_rated(sentence: Sentence, match: re.Match[str]) -> bool:
    """ "A shares fell after B downgraded the stock": B speaks, so the stock is A's."""
    before = grammar.SOMEBODY.sub("", sentence.text[: match.start()])
    return before.count(MARK) == 1 and not sentence.names_stranger(0, len(before))


def _read_sentence(body: Body, index: int, targets: set[bool]) -> Iterator[Statement]:
    sentence = body.sentence(index)
    text = sentence.text
    shapes = list(_find_shapes(text, targets))
    if not shapes or grammar.NOT_A_VIEW.search(text):
        return
    subject: Symbols = ()
    speaker: bool | None = None
    reached, denied = 0, False
    for name, match, spoken in shapes:
        start = match.start()
        if start < reached:
            continue
        symbols = _named_in(sentence, match)
        if not symbols and _part(match, "it") and (led := _LEADING_SHARES.match(text)):
            symbols = sentence.symbols(0, led.end()) if _is_only_rated(sentence, match) else ()
        if not symbols and _ABOUT_ANOTHER.match(text, match.end()):
            pass  # "A Buy rating on Zorblax": it names its subject, but not one that is known.
        elif not symbols and not reached:
            symbols = _share_subject(sentence, match, shapes)
            symbols = symbols or imply_subject(body, index, sentence, match)
        elif not symbols and MARK not in text[reached:start]:
            is_same = _ALSO.fullmatch(text, reached, start)
            symbols = subject if is_same or not sentence.names_another(reached, start) else ()
        follows, reached = bool(subject), match.end()
        if spoken:
            reported = _find_speaker(match, speaker)
        else:
            reported = bool(speaker or grammar.THEIRS.search(text, 0, start))
        if reported is None or _is_doubtful(name, match, spoken and not reported):
            subject, speaker = symbols if reported is False else (), None
            denied = True
            continue
        if denied and not (spoken or _named_in(sentence, match)):
            continue  # "We would upgrade A, with a target of $50."
        if not _is_sound((name, match, spoken), reported, follows):
            continue
        speaker = reported or bool(_CREDITED.match(text, reached))
        particle = _PARTICLE.search(match[0])
        verb = particle[1] if particle else _part(match, "verb") or ""
        shape: re.Match[str] | None = match
        while shape:
            subject, reached = _named_in(sentence, shape) or symbols, shape.end()
            if statement := _state(name, shape, verb, sentence.locate(shape)):
                yield from (replace(statement, symbol=one, reported=speaker) for one in subject)
            continuation = grammar.CONTINUATIONS.get(name)
            shape = continuation.match(text, reached) if continuation else None
    if subject:
        body.subjects[index] = subject


def _find_candidates(body: Body) -> dict[int, set[bool]]:
    """The sentences worth trying, each with whether for targets (True), ratings (False) or both."""
    prose = body.prose
    candidates = defaultdict(set)
    for which, start, end in _FIND_TRIGGERS.find_matches_as_indexes(prose.folded):
        word = _TRIGGERS[which]
        is_target = word in grammar.TARGET_WORDS
        if word not in grammar.STEMS:
            if not stands_alone(prose.folded, start, end):
                continue
            if not is_target and prose.flat[start].islower() and not _may_rate(body, start, end):
                continue
        candidates[prose.index(start)].add(is_target)
    return candidates


def _may_rate(body: Body, start: int, end: int) -> bool:
    """Turns away "buy back" and "the long run" cheaply, since most prose is full of them."""
    prose = body.prose
    if not grammar.AFTER_RATING.match(prose.folded, end):
        follows = not body.mention_starts.isdisjoint(range(end, end + 4))
        return follows and prose.index(start) in body.mentions
    first, last = prose.sentence(start)
    speaks = grammar.SPEAKS.search(prose.folded, max(first, start - 200), min(last, end + 20))
    return bool(speaks) or prose.index(start) in body.mentions


def find_views(prose: Prose, mentions: list[Mention], topic: Symbols | None) -> list[Statement]:
    """The views in a body's sentences, in order. `topic` is what its title is about."""
    if not mentions and topic in (None, STRANGER):
        return []
    body = Body(prose, mentions, topic)
    candidates = sorted(_find_candidates(body).items())
    return [found for index, about in candidates for found in _read_sentence(body, index, about)]
