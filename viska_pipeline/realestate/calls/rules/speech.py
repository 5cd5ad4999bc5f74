"""Who said what on a call, whether a quote is really there, and what must be acted on."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from viska_pipeline.realestate.outreach.rules import stance, wording

Role = Literal["operator", "seller", "unknown"]
Plea = Literal["opt_out", "wrong_number"]

_LABEL = re.compile(
    r"(?:^|(?<=[.?!] ))[ \t]*(?:[\[(]?\d[\d:.]{2,11}[\])]?[ \t-]{0,3})?"
    r"(?:(?P<operator>operator|agent|rep|user|me|buyer|acquisitions)"
    r"|(?P<seller>seller|owner|homeowner|lead|contact|customer|prospect)"
    r"|(?P<unknown>speaker ?\w{1,2}|caller|callee))(?: ?\([^()\n]{1,40}\))?:"
    r"|^(?P<named>(?-i:[A-Z][a-z]{1,20}(?: [A-Z][a-z]{1,20})?)):",
    re.IGNORECASE | re.MULTILINE,
)
_SENTENCE = re.compile(r"[^.?!\n]{1,600}[.?!]?")
# The rules for texts would take "it has to stop" or "the bank keeps calling" for an opt-out.
_ABOUT_CONTACT = re.compile(
    r"\b(?:call|contact|te?xt|messag|e?mail|phon|list\b|number|alone|bother|harass|unsubscrib|opt"
    r"|dnc|llam|lista|molest|mensaje|numero|en paz)"
)
_ABOUT_OTHERS = re.compile(
    r"\b(?:banks?|lenders?|collectors?|creditors?|mortgage|county|realtors?|agents?|tenants?|they"
    r"|them|he|she|him|her|if|unless|ill|i (?:will|can|wont)|banco|ellos)\b"
)
_ABOUT_WHEN = re.compile(r"\b(?:before|after|until|during|at work|antes|despues)\b")
_HEDGED = re.compile(r"\b(?:(?:not|dont)\b[^.]* wrong|thought|gave|had|if|maybe)\b")
# Whoever has the wrong person on the line does not talk for long.
_BRIEF_CALL_WORDS = 150


class Turn(NamedTuple):
    speaker: str
    role: Role
    words: str


class Heard(NamedTuple):
    kind: Plea
    quote: str
    is_plain: bool
    """Beyond doubt. Anything less holds the person for the operator to decide."""


def read_turns(transcript: str) -> list[Turn]:
    """A speaker's lines in a row are one turn. Words with no label are anybody's."""
    labels = list(_LABEL.finditer(transcript))
    ends = [*(label.start() for label in labels), len(transcript)]
    spoken: list[tuple[str, Role, list[str]]] = [("", "unknown", [transcript[: ends[0]]])]
    for label, end in zip(labels, ends[1:], strict=True):
        speaker = label[label.lastgroup or 0].lower()
        role: Role = "operator" if label["operator"] else "seller" if label["seller"] else "unknown"
        if speaker != spoken[-1][0]:
            spoken.append((speaker, role, []))
        spoken[-1][2].append(transcript[label.end() : end].strip())
    turns = (Turn(speaker, role, "\n".join(lines).strip()) for speaker, role, lines in spoken)
    return [turn for turn in turns if turn.words]


def find_quote(quote: str, turns: Sequence[Turn]) -> str | None:
    """The transcript's own text for these words, in this order, within one turn.

    Case and punctuation may differ. One word is evidence only where it is the whole turn.
    """
    words = re.findall(r"\w+", _LABEL.sub("", quote.strip(), count=1))
    pattern = re.compile(r"\$?(?<!\w)" + r"\W+".join(words) + r"(?!\w)", re.IGNORECASE)
    for turn in turns if words else ():
        found = pattern.search(turn.words)
        if found and (len(words) > 1 or len(re.findall(r"\w+", turn.words)) == 1):
            return " ".join(found[0].split())
    return None


def bears_out_price(price: int, quote: str) -> bool:
    """Figures in a quote must be the price's own; "185" and "185k" both say 185,000."""
    figures = [re.sub(r"\D", "", each) for each in re.findall(r"\d[\d,.]*\d", quote)]
    spellings = {str(price // scale) for scale in (1, 100, 1000, 10**4, 10**5) if not price % scale}
    return price >= 1000 and (not figures or any(each in spellings for each in figures))


def listen(turns: Sequence[Turn]) -> Iterator[Heard]:
    """Opt-outs and wrong numbers, in whatever the operator is not known to have said."""
    is_brief = sum(len(turn.words.split()) for turn in turns) <= _BRIEF_CALL_WORDS
    for turn in (each for each in turns if each.role != "operator"):
        sentences = _SENTENCE.findall(turn.words)
        for at, sentence in enumerate(sentences):
            around = " ".join(sentences[max(at - 1, 0) : at + 2])
            quote, words = sentence.strip(), wording.simplify(sentence)
            is_ours, is_opt_out = not _ABOUT_OTHERS.search(words), wording.is_opt_out(sentence)
            if is_opt_out and _ABOUT_CONTACT.search(words):
                yield Heard("opt_out", quote, is_ours and not stance.is_mixed(around))
            elif is_ours and _may_refuse(sentence, is_opt_out, is_brief):
                yield Heard("opt_out", quote, False)
            if wording.is_wrong_number(sentence):
                hedged = quote.endswith("?") or _HEDGED.search(words)
                is_plain = is_brief and not hedged and not stance.is_mixed(around)
                yield Heard("wrong_number", quote, is_plain)


def _may_refuse(sentence: str, is_opt_out: bool, is_brief: bool) -> bool:
    """A long talk is full of "don't" and "stop", so there the words must be about contact."""
    words = wording.simplify(sentence)
    if _ABOUT_CONTACT.search(words):
        return wording.hints_at_an_opt_out(sentence) and not _ABOUT_WHEN.search(words)
    return is_brief and (is_opt_out or wording.find_topic_for_a_human(sentence) == "anger")
