"""The sums in a document, and which is the debt."""

import re
from collections.abc import Iterator, Sequence

from viska_pipeline.realestate.filings.legal import NUMBER_WORDS
from viska_pipeline.realestate.filings.reading.clues import (
    FAINT,
    Choice,
    Clue,
    list_stacks,
    take,
    weigh,
)
from viska_pipeline.realestate.filings.reading.script import Script
from viska_pipeline.realestate.filings.records import MAX_AMOUNT_CENTS, write_dollars

PRINCIPAL, OWED, OTHER, UNSAID = "principal", "owed", "not owed", "sum"
_LEAST_PRINCIPAL, _MOST_PRINCIPAL = 100_000, 10**11
_MONEY = re.compile(
    r"(?:(?P<sign>\$|(?:\b|(?<=of))S(?=\d{1,3}[,.]\d{3}))|(?<![\w,.$-])(?=\d{1,3}"
    r"(?:,\d{3})+\.\d\d))"
    r"(?P<whole>\d{1,3}(?: ?[,.] ?\d{3}| \d{3}(?=[.,])){1,3}|\d{1,10})(?: ?[.,](?P<cents>\d\d))?"
    r"(?!\w|[,.]\w)"
)
_CUES = re.compile(
    r"(?P<principal>original (?:\w+ ){0,2}(?:principal|amount|sum|balance)(?: balance)?"
    r"|(?:note|loan|face) amount|\bnote\b|principal\b|indebtedness\w* in the|deed of trust"
    r"|\bmortgage\b|\bloan of|borrowed|extension of credit|^amount:)"
    r"|(?P<owed>(?:total|unpaid|outstanding|current|remaining)(?: principal)?|balance|\bdue\b|owing"
    r"|\bowed|claim|judgment|delinquen|reinstate|pay ?off|arrear)"
    r"|(?P<other>\b(?:(?:modified|new|maximum|increased|amended) (?:\w+ )?principal(?: balance)?"
    r"|price|valued?|paid|costs?|fees?|bid|deposit|modif\w+)\b)",
    re.IGNORECASE | re.MULTILINE,
)
_ROLES = {"principal": PRINCIPAL, "owed": OWED, "other": OTHER}
_REACH = {"principal": 200, "owed": 60, "other": 40}
_OWED_AFTER = re.compile(r"(?i) ?(?:\w+ ){0,3}(?:unpaid|due|owing|owed)\b")
_LENT_AFTER = re.compile(r"(?i) (?:[a-z]+ ){0,3}(?:note|loan)\b(?!:| \w+:)")
_LOAN = re.compile(r"(?i)deed of trust|grantor|mortgag")
_VALUES = {word.lower(): number for word, number in NUMBER_WORDS.items()}
_SCALES = {"thousand": 10**3, "million": 10**6}
_NUMBER_WORD = rf"(?:{'|'.join([*_VALUES, *_SCALES, 'hundred'])})\b"
_SPELT = re.compile(
    rf"(?i)\b(?:of|:) ?(?P<words>(?:{_NUMBER_WORD}[ ,-]{{1,3}}(?:and )?){{2,16}})"
    r"(?:dollars,? ?(?:and )?)?(?:\S{2,3}/100\S{0,3} ?|\w+ cents ?)?(?:U\.?S\.? )?(?:dollars ?)?"
    r"\((?:U\.?S\.? ?)?$"
)


def cents_of(clue: Clue) -> int:
    return int(re.sub(r"\D", "", clue.value))


def _read_words(spelt: str) -> int:
    total = part = 0
    for word in re.findall(_NUMBER_WORD, spelt.lower()):
        if word in _SCALES:
            total, part = total + part * _SCALES[word], 0
        else:
            part = part * 100 if word == "hundred" else part + _VALUES[word]
    return total + part


def find_amounts(script: Script) -> Iterator[Clue]:
    done = 0
    # Where a form's labels came first, the first sum after them answers the one that asks for it.
    asked = [end for labels, end in list_stacks(script) if "principal" in " ".join(labels).lower()]
    for match in _MONEY.finditer(script.flat):
        is_asked = any(done <= at < match.start() < at + 900 for at in asked)
        lead, done = script.flat[max(done, match.start() - 260) : match.start()], match.end()
        cents = int(re.sub(r"\D", "", match["whole"]) + (match["cents"] or "00"))
        if not 0 < cents < MAX_AMOUNT_CENTS:
            continue
        role = UNSAID
        cues = list(_CUES.finditer(script.prose, match.start() - len(lead), match.start()))
        if cues and match.start() - cues[-1].end() <= _REACH[kind := str(cues[-1].lastgroup)]:
            role = _ROLES[kind]
        if is_asked:
            role = PRINCIPAL
        elif role == UNSAID or cues[-1][0].lower() == "amount:":
            # With so little before it, what follows it speaks, and then the paper that it is in.
            if _OWED_AFTER.match(script.flat, done):
                role = OWED
            elif _LENT_AFTER.match(script.flat, done):
                role = PRINCIPAL
            elif not _LOAN.search(script.before(done, 600)):
                role = UNSAID
        clue = take(script, *match.span(), write_dollars(cents), role)
        # A dollar sign is misread as one of these, and nobody lends a round sum and sixty cents.
        lost_its_sign = not match["sign"] and match[0][0] in "358"
        has_odd_cents = role == PRINCIPAL and cents % 100 and not cents // 100 % 50
        if clue.spots[0].page.is_scan and (lost_its_sign or has_odd_cents):
            clue = clue._replace(weight=FAINT)
        yield clue
        if spelt := _SPELT.search(lead):
            in_words = _read_words(spelt["words"]) * 100 + cents % 100
            yield clue._replace(value=write_dollars(in_words), weight=1)


def choose_principal(clues: Sequence[Clue]) -> Choice:
    """What was lent. Arrears or a bid are no measure of the debt, and are never taken for it."""
    said = [clue for clue in clues if clue.role == PRINCIPAL]
    likely = [clue for clue in said if _LEAST_PRINCIPAL <= cents_of(clue) <= _MOST_PRINCIPAL]
    if said and not likely:
        return Choice(doubt=f"${said[0].value} is no likely principal")
    return weigh(likely, cents_of, "the principal")


def choose_debt(clues: Sequence[Clue]) -> Choice:
    """The largest sum that is said to be owed, or else the largest."""

    def rate(clue: Clue) -> tuple[bool, bool, int]:
        return clue.role != OTHER, clue.role in (OWED, PRINCIPAL), cents_of(clue)

    best = max(clues, key=rate, default=None)
    if not best:
        return Choice()
    # Its other readings: the same sum in words, or the same place read a second time.
    rivals = [clue for clue in clues if clue.value == best.value or clue.is_at(best)]
    return weigh(rivals, cents_of, "the amount")
