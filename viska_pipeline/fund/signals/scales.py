"""What a house's own rating words mean, learnt from the definitions that its note prints."""

import re

from viska_pipeline.fund.signals.view_grammar import GRADE, name_rating

_OWN_WORD = re.compile(r"[A-Z][A-Za-z+-]{0,15}(?: [A-Z][A-Za-z]{1,15}){0,2}|[1-5]")
_MEANINGS = {
    "Neutral": r"in[- ]line with|(?:between|within) [-+±]|similar to",
    "Underperform": r"underperform|to (?:fall|decline|lag|depreciate)",
    "Outperform": r"outperform|to (?:rise|exceed|beat|appreciate)",
}


def learn_rating(body: str, word: str) -> str | None:
    """The usual name for `word`, given `Outperform (OP)`, `OP = Outperform` or a definition."""
    if not _OWN_WORD.fullmatch(word):
        return None
    own = re.escape(word)
    glosses = rf"(?i:({GRADE})) ?\({own}\)|(?<![\w.]){own} ?[=:(-] ?(?i:({GRADE}))"
    names = {name_rating(a or b) for a, b in re.findall(glosses, body)}
    if not names and len(word) > 1:
        defined = rf"(?im)^[-|*# ]*{own}[* ]*[:=|–-]([^\n.]*\bexpect[^\n.]*)"
        for definition in re.findall(defined, body):
            meant = {name for name, sign in _MEANINGS.items() if re.search(sign, definition)}
            names.update(meant)
    return names.pop() if len(names) == 1 else None
