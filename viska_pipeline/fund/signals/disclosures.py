"""What a note's fine print adds to its call: the house's scale, and the target before this one."""

import re

from viska_pipeline.fund.signals.model import Quoted
from viska_pipeline.fund.signals.money import MONEY, read_amount
from viska_pipeline.fund.signals.ratings import name_rating
from viska_pipeline.fund.signals.view_grammar import GRADE

_OWN_WORD = re.compile(r"[A-Z][A-Za-z+-]{0,15}(?: [A-Z][A-Za-z]{1,15}){0,2}|[1-5]")
_HISTORY = re.compile(r"^(\| ?(?i:dates?)\b.*\|)\n\|[-:| ]+\n((?:\|.*\n?){2,})", re.M)
_TARGET = re.compile(r"target|\b(?:TP|PT)\b", re.I)
_PRICE = re.compile(MONEY)
_YEAR = re.compile(r"20(\d\d)|[-/ ](\d\d) *$")
_GLOSS_BEFORE = re.compile(rf"\b({GRADE}) ?\($", re.I)
_GLOSS_AFTER = re.compile(rf" ?[=:(-] ?({GRADE})", re.I)
_LINE_OPENS = re.compile(r"\n[-|*# ]*\Z")
_DEFINITION = re.compile(r"[^\n.]{0,200}\bexpect[^\n.]{0,200}")
_MEANINGS = {
    "Neutral": r"in[- ]line with|(?:between|within) [-+±]|similar to",
    "Underperform": r"underperform|to (?:fall|decline|lag|depreciate)",
    "Outperform": r"outperform|to (?:rise|exceed|beat|appreciate)",
}


def learn_rating(body: str, word: str) -> str | None:
    """The usual name for `word`, given `Outperform (OP)`, `OP = Outperform` or a definition."""
    if not _OWN_WORD.fullmatch(word):
        return None
    names = set()
    for use in re.finditer(rf"{re.escape(word)}(?=\)|[* ]*[=:(|–-])", body):
        before = body[max(0, use.start() - 24) : use.start()]
        if before[-1:].isalnum() or before[-1:] == ".":
            continue
        if gloss := _GLOSS_BEFORE.search(before) or _GLOSS_AFTER.match(body, use.end()):
            names.add(name_rating(gloss[1]))
        elif _LINE_OPENS.search(before) and (defined := _DEFINITION.match(body, use.end())):
            names.update(name for name, sign in _MEANINGS.items() if re.search(sign, defined[0]))
    return names.pop() if len(names) == 1 else None


def find_earlier_target(body: str, target: str) -> Quoted | None:
    """The target before `target`, in a history of targets whose latest row gives that one."""
    for table in _HISTORY.finditer(body):
        heads = table[1].split("|")
        columns = [at for at, head in enumerate(heads) if _TARGET.search(head)]
        rows = [row.split("|") for row in table[2].splitlines()]
        if len(columns) != 1 or any(len(row) != len(heads) for row in rows):
            continue
        years = ["".join(*_YEAR.findall(row[1])[:1] or [""]) for row in (rows[0], rows[-1])]
        if not all(years) or years[0] == years[1]:
            continue  # Which end is the latest cannot be told from the years.
        latest, earlier = rows[:2] if years[0] > years[1] else rows[:-3:-1]
        new, old = (_PRICE.fullmatch(row[columns[0]].strip()) for row in (latest, earlier))
        if new and old and read_amount(new[0]) == read_amount(target) != read_amount(old[0]):
            line = "|".join(earlier)
            return Quoted(old[0], body.index(line, table.start()), line)
    return None
