"""A call's stock phrases, which need name no company on the front page of a note about one."""

import re
from collections import defaultdict
from collections.abc import Iterator

from ahocorasick_rs import AhoCorasick, MatchKind

from viska_pipeline.fund.signals import call_grammar as grammar
from viska_pipeline.fund.signals import money, view_grammar
from viska_pipeline.fund.signals.call_boxes import name_grade
from viska_pipeline.fund.signals.call_grammar import Claim
from viska_pipeline.fund.signals.front import Page
from viska_pipeline.fund.signals.prose import Prose, stands_alone
from viska_pipeline.fund.signals.subjects import STRANGER, Body, Sentence
from viska_pipeline.fund.signals.view_grammar import MARK
from viska_pipeline.fund.signals.views import read_move

_TARGET_WORDS = (*view_grammar.TARGET_WORDS, "intrinsic", "fv", "fve", "tgt", "implied")
_TRIGGERS = (*_TARGET_WORDS, *view_grammar.RATING_WORDS, "o pf", "u pf")
_FIND_TRIGGERS = AhoCorasick(_TRIGGERS, matchkind=MatchKind.LeftmostLongest)
_RATES = re.compile(r"rating|recommend|grad")
_OURS = re.compile(r"\b(?:we|our|my|I)\b", re.I)
# These explain a scale, or are about something other than the shares.
_ASIDE = re.compile(
    r"\b(?:stocks|ratings|distribution|means|indicates|defin\w+|each stock|scenario)\b", re.I
)
_LED_BY_STRANGER = re.compile(
    r"\W*(?:[A-Z][\w.&-]* ){1,4}\((?:\w+: ?)?[A-Z\d]{2,6}(?:[ .][A-Z]{1,2})?[,)]"
)
_BEFORE_TARGET = re.compile(
    f"{view_grammar.BEFORE_TARGET.pattern}|{grammar.METHOD.pattern}|revised|new|unchanged"
    f"|{view_grammar.UP.pattern}|{view_grammar.DOWN.pattern}",
    re.I,
)
_OF_A_SECTOR = re.compile(r"(?:[- ]\w+)? (?:on|for) (?:the )?(?:sector|industry|group|market)")
_OTHERS = re.compile(r"\b(?:analysts|brokers|consensus)\b", re.I)
_SUPPOSED = re.compile(r"\b(?:would|could|should|might|may|if)\b", re.I)


def _is_about(sentence: Sentence, found: re.Match[str], symbol: str) -> bool:
    """Whether a phrase can only be about the note's subject."""
    text, start = sentence.text, found.start()
    if other := grammar.ELSEWHERE.match(text, found.end()):
        return sentence.symbols(other.end(), other.end() + 1) == (symbol,)
    if sentence.symbols(0, found.end())[-1:] not in ((), (symbol,)):
        return False
    opened = text.rfind("(", 0, start)
    if opened > text.rfind(")", 0, start):  # "Zorblax (Buy, TP $40)"
        owner = text[:opened].rstrip()
        return owner.endswith(MARK) or bool(grammar.ANY_GRADE.search(owner[-14:]))
    clause = start - len(view_grammar.CLAUSE.split(text[:start])[-1])
    if MARK not in text[:start] and re.match(r"\W*(?:For|On|At) [A-Z]", text):
        return False
    blanked = grammar.METHOD.sub(lambda one: " " * len(one[0]), text)
    since = max(
        clause if _OURS.search(text, clause, found.end()) else 0, text.rfind(MARK, 0, start)
    )
    return not sentence.has_stranger(blanked[since : found.start("value")])


def _is_under_peer(body: Body, page: Page, index: int, symbol: str) -> bool:
    """Whether the sentence before, or the heading above, has turned to another company."""
    prose = body.prose
    start = prose.starts[index]
    headings = [cell for cell in page.cells if cell.is_heading and cell.start < start]
    earlier = [prose.index(cell.start) for cell in headings[-1:]]
    if index and not prose.body.endswith("\n", 0, start):
        earlier.insert(0, index - 1)
    for sentence in map(body.sentence, earlier):
        if (symbol,) in sentence.named:
            return False
        if sentence.topic() not in (None, STRANGER) or _LED_BY_STRANGER.match(sentence.text):
            return True
    return False


def _is_stated(text: str, found: re.Match[str]) -> bool:
    """Whether the note says it now, in its own voice."""
    before = text[: found.start()]
    clause = view_grammar.CLAUSE.split(before)[-1]
    is_ours = view_grammar.WE.search(before)
    is_past = re.search(r"ed\b", found[0].partition(" ")[0])
    return not (
        view_grammar.DOUBT.search(clause)
        or _SUPPOSED.search(before[-60:])
        or view_grammar.PAST.search(text if is_past else clause)
        or (not is_ours and view_grammar.HEARSAY.search(clause))
        or (is_past and not is_ours and view_grammar.SOMEBODY.search(before))
        or re.search(r"\b(?:its|their|his|her)\b", text[max(0, found.start() - 12) : found.end()])
        or re.match(r"[ ,]*(?:at|by) [A-Z][a-z]", text[found.end() :])
    )


def _read_target(found: re.Match[str], span: tuple[int, int]) -> Claim | None:
    noun, parts = found["noun"].lower(), found.groupdict()
    lead = found.string[max(0, found.start("noun") - 24) : found.start("noun")].split()[-2:]
    if grammar.FOREIGN.search(" ".join(lead[-1:])) or grammar.OLD.search(" ".join(lead)):
        return None
    is_plain = re.search(r"price|objective|^pt$|^tp$", noun)
    if not money.is_priced(found["value"]) and (not is_plain or len(found["value"]) == 4):
        return None
    is_call = _OURS.search(found.string, 0, found.end()) or grammar.ANY_GRADE.search(found.string)
    if not (is_plain or is_call):
        return None
    if noun == "target" and lead and not _BEFORE_TARGET.search(lead[-1]):
        return None
    move = read_move(parts.get("verb2") or parts.get("verb") or "")
    prior = parts.get("was") or parts.get("was2") or parts.get("was3")
    prior = prior or (parts.get("was4") if move else None)
    way = "sentence"
    if grammar.METHOD_LABEL.match(noun):
        way = "estimate" if "our" in lead else "aside"
    way = "bare" if noun == "target" and not move else way
    return Claim(way, found["value"], span, move, prior, span)


def _read_rating(found: re.Match[str], span: tuple[int, int]) -> Claim | None:
    parts, rating = found.groupdict(), name_grade(found["value"])
    is_called = re.search(r"rating|recommend|grad", found.string[found.start() : found.end() + 16])
    is_loose = found["value"].islower() or rating in ("Positive", "Negative", "In-line")
    if not rating or (is_loose and not is_called):
        return None
    if rating in ("Positive", "Negative") and found["value"].islower():
        return None
    if _OF_A_SECTOR.match(found.string, found.end()):
        return None
    prior = name_grade(parts.get("was") or parts.get("was2"))
    return Claim("sentence", rating, span, read_move(parts.get("verb") or ""), prior, span)


def _find_triggers(prose: Prose, page: Page) -> dict[int, set[bool]]:
    """The sentences worth trying, each with whether for targets (True), ratings (False) or both."""
    found = defaultdict(set)
    text = prose.folded[page.start : page.end]
    for which, start, end in _FIND_TRIGGERS.find_matches_as_indexes(text):
        if stands_alone(text, start, end):
            at, is_target = page.start + start, which < len(_TARGET_WORDS)
            is_likely = is_target or prose.flat[at].isupper()
            if is_likely or _RATES.search(prose.folded, *prose.sentence(at)):
                found[prose.index(at)].add(is_target)
    return found


def find_phrases(body: Body, page: Page, symbol: str) -> Iterator[tuple[bool, Claim]]:
    """Each claim in the page's sentences, with whether it is of the target."""
    prose = body.prose
    for index, kinds in sorted(_find_triggers(prose, page).items()):
        start, end = prose.starts[index : index + 2]
        if prose.flat[start] == "|" and end - start < 120:
            continue
        sentence = body.sentence(index)
        text = sentence.text
        is_relayed = _OTHERS.search(text) and not _OURS.search(text)
        if is_relayed or view_grammar.NOT_A_VIEW.search(text) or _ASIDE.search(text):
            continue
        for is_target in sorted(kinds):
            phrases = grammar.TARGET_PHRASES if is_target else grammar.RATING_PHRASES
            for found in (one for phrase in phrases for one in phrase.finditer(text)):
                if not found.start() and found[0].rstrip(".") == found["value"] == text:
                    continue  # A word on a line of its own is judged with its neighbours.
                if ":" in text[found.start() : found.start("value")] and len(text) < 60:
                    continue  # So is a label.
                if MARK not in text and _is_under_peer(body, page, index, symbol):
                    continue
                if _is_about(sentence, found, symbol) and _is_stated(text, found):
                    offset, quote = prose.quote(sentence.locate(found))
                    read = _read_target if is_target else _read_rating
                    if claim := read(found, (offset, offset + len(quote))):
                        yield is_target, claim
