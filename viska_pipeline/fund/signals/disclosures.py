"""What a note's fine print adds to its call: the house's scale, and the target before this one."""

import re

from viska_pipeline.fund.signals.model import Quoted
from viska_pipeline.fund.signals.money import MONEY, read_amount
from viska_pipeline.fund.signals.view_grammar import GRADE, name_rating

_OWN_WORD = re.compile(r"[A-Z][A-Za-z+-]{0,15}(?: [A-Z][A-Za-z]{1,15}){0,2}|[1-5]")
_HISTORY = re.compile(r"^(\| ?(?i:dates?)\b.*\|)\n\|[-:| ]+\n((?:\|.*\n?){2,})", re.M)
_TARGET = re.compile(r"target|\b(?:TP|PT)\b", re.I)
_PRICE = re.compile(MONEY)
_YEAR = re.compile(r"20(\d\d)|[-/ ](\d\d) *$")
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
