"""Read what people type beside a number: `DNC`, `wrong #`, `disconnected`."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from viska_pipeline.realestate.leads.contacts import Phone, PhoneStatus, read_phones

_DNC = re.compile(
    r"\b(?:dnc|dnd|dnt|d n c|(?:do ?n[o ]?t|never|no more) ?(?:ever )?(?:call|contact|text|dial)"
    r"|no calls?\b(?! ?back)|stop\b(?! by)|opt(?:ed)? ?out|unsub|black ?list|no llam|remove me"
    r"|take (?:me|him|her|them) off)"
)
_LITIGATOR = re.compile(r"\blitigat[oe]r|\btcpa\b(?! consent| ok| safe)")
# "Not on DNC" clears a number, and "don't call before 5" only times a call.
_HARMLESS = re.compile(
    r"\b(?:not?|non) (?:on |a )?(?:the )?(?:dnc|litigator)|\b(?:dnc|litigator) "
    r"(?:no?|false|clear|clean|ok|scrubbed|checked)$|\b(?:do ?n[o ]?t|no) calls? (?:before|after)"
    r"|\bbus stop|\bstop (?:sign|light)"
)
# Every bar holds one of these. Most notes hold none, and need no closer look.
may_bar = re.compile(
    r"call|contact|text|dial|d\W?n|stop|opt|unsub|list|llam|remove|take|litig|tcpa"
).search
_WRONG = re.compile(r"\b(?:wrong|wn\b|incorrect|not (?:the )?owner|equivocado)")
_DEAD = re.compile(
    r"\b(?:dead|disc(?:o|onnect(?:ed)?)?|bad|invalid|nis|(?:not in|out of) service)\b"
)


class Marks(NamedTuple):
    dnc: bool
    litigator: bool
    status: PhoneStatus | None

    def bar(self, phone: Phone) -> None:
        phone.dnc = self.dnc or phone.dnc
        phone.litigator = self.litigator or phone.litigator


@lru_cache(maxsize=1024)
def read_marks(text: str) -> Marks:
    words = _HARMLESS.sub("", " ".join(re.findall("[a-z]+", text[:2000].lower())))
    status: PhoneStatus | None = None
    if _WRONG.search(words):
        status = "wrong"
    elif _DEAD.search(words):
        status = "dead"
    return Marks(bool(_DNC.search(words)), bool(_LITIGATOR.search(words)), status)


def mark_statuses(cell: str, phones: Sequence[Phone]) -> None:
    """`0101 wrong, 0102` condemns one number. A mark that stands alone follows its number."""
    named = [phone.phone for phone in phones]
    for part in re.split(r"[,;/|]", cell):
        named = read_phones(part.strip()) or named
        if status := read_marks(part).status:
            for phone in phones:
                if phone.phone in named:
                    phone.status = status
