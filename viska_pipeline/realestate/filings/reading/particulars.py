"""Finds a document's numbers, county and legal description."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date

from viska_pipeline.realestate.filings.legal import MAX_CHARACTERS, parse_legal
from viska_pipeline.realestate.filings.reading.clues import Choice, Clue, take, weigh
from viska_pipeline.realestate.filings.reading.script import Script
from viska_pipeline.realestate.filings.records import SEVERAL, number_key
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.leads.addresses import HOME_STATE


def _compile(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_NO = r"(?:no\b|number|num\b|#)[.,:;]* ?:? ?"
_NUMBER = r"((?:[A-Z]{1,3}-?)?\d[\d-]{4,16}\d)\b(?![/,.]\d)"
_INSTRUMENT = _compile(
    rf"\b(?:instrument|inst\.?|document|doc\.?|file|recording) ?(?:{_NO}|: ?|(?=\d{{9}})){_NUMBER}"
)
_CITING = _compile(
    r"\b(?:under|as:?|in|at|being|see|of record)(?: the| county| \w+ county| clerk\S*| document)* $"
    r"|\b(?:recorded in:|recording information|original|deed of trust)[^.]{0,30}$"
)
_STAMP = re.compile(
    r"(?:^|\b(?:FILED|RECORDED|Filed|Recorded)\b[^\n]{0,40}? )((?:19|20)\d\d-?\d{5,8})\b", re.M
)
_LOAN = _compile(
    r"deed of trust|recorded in:|mortgagee|grantor|mortgagor|borrower|security instrument"
)
_FILED_LINE = re.compile(r"(?m)^.{0,40}\b(?:FILED|Filed)\b(?! (?:and|in|under|as)\b).{0,60}$")
_CAUSE = _compile(
    rf"(?:\b(?:cause|case|docket|suit) ?{_NO}|^no\. )((?=[A-Z-]*\d)[A-Z0-9][A-Z0-9-]{{3,24}})"
)
_PARCEL = _compile(
    rf"\b(?:parcel|property|tax|geo(?:graphic)?|quick ref|[a-z]?cad) (?:id\b|account|acct\b|{_NO})"
    rf"[.:]* ?(?:{_NO})?([A-Z]?-?\d[\dA-Z-]{{3,30}})|\bAPN:? ?([\dA-Z-]{{4,30}})"
)

_COUNTY = _compile(
    r"\bcounty(?: of|:| where[^:]{0,40}:),? (\w+(?: \w+)?)|\b((?:\w+ )?\w+) (?=county\b)"
)
_LEGAL_LABEL = _compile(
    r"(?:legal description(?: of property)?|described as(?: follows)?|to[- ]wit)[:,]? "
)
_LEGAL_START = _compile(r"\b(?:lots?|lt|unit)\b")
_PART_OF = _compile(
    r"\b(?:an? )?(?:part|portion|(?:north|south|east|west)\w* [\w./' -]{1,30}) of $"
)
_PLATTED = _compile(r"\b(?:block|blk|sub|add|sec|plat|condo|phase)")
ANOTHER = "another property"
_LISTED = _compile(
    r"\b(?:tract|parcel|property) (?:no\.? ?|#)?(?:\d\d?|[B-F]|I[IV]+|two|three)\W{1,3}(?:being )?$"
)
_OPENS = _compile(r"(?:[\n:]|[;.] ?|texas,? and|; and|\d\)) ?(?:being )?$")
_NOT_SOLD = _compile(r"except|easement|replat|formerly|known as|thence|beginning")
_CONFUSED = str.maketrans("OQDILSB", "0001158")
_TRACT = _compile(
    r"\b(?:being )?(?:an? )?(?:[\d.]+ acres?|tract (?:or parcel )?of land|situated in)\b.{0,200}?"
    r"\b(?:survey|abstract)\b(?:[^.]|(?<=no)\.){0,120}"
)
_LEGAL_END = _compile(
    r"\b(?:records|county),? (?:of \w+ county,? )?texas\b(?!,? according)"
    r"|(?<=[\w)])(?<!\b[a-z])(?<!\bno)(?<!\bph)(?<!\bst)(?<!sec)(?<!blk)(?<!vol)(?<!\blt)\.(?= |$)"
    r"|(?=\n|; (?:and )?whereas| \(\d+ [a-z]|,? \(?(?:more |also )?(?:commonly "
    r"|particularly )?known as"
    r"| \w+ address)"
)


def _is_older(number: str, filed: date | None) -> bool:
    year = re.fullmatch(r"(20[0-4]\d)-?\d{5,}", number)
    return bool(year and filed and int(year[1]) < filed.year)


def find_numbers(text: str, filed: date | None, is_sale: bool) -> tuple[str | None, list[str]]:
    """The document's own instrument number, and those of the documents that it cites."""
    own, cited, prose = [], [], " ".join(text.split())
    for match in _INSTRUMENT.finditer(prose):
        # A clerk's stamp starts its line or follows the word "filed". Anything in a sentence cites.
        stamped = re.search(rf"(?m)^\W*{re.escape(match[0])}(?![.,]| [a-z])", text)
        lead = prose[max(0, match.start() - 60) : match.start()]
        if _is_older(match[1], filed) or (_CITING.search(lead) and not stamped):
            cited.append(number_key(match[1]))
        elif not match[0].lower().startswith("file"):
            own.append(match[1])
    for stamp in _STAMP.finditer(text):
        if _is_older(stamp[1], filed) or re.search(r"(?i)\b(?:as|under):? \S+$", stamp[0]):
            cited.append(number_key(stamp[1]))
        elif number_key(stamp[1]) not in cited:
            own.append(stamp[1])
    # A bare stamp may share the line of the title.
    bare = re.findall(r"(?m)[A-Za-z] (20\d{7,10})$", "\n".join(text.strip().split("\n")[:2]))
    own += [number for number in bare if not _is_older(number, filed) and number not in cited]
    if is_sale:
        # A notice of sale is seldom recorded, and the number in its body is the deed of trust's.
        body = _LOAN.search(text)
        head = text[: body.start()] if body else text
        stamps = " ".join([head, *_FILED_LINE.findall(text)])
        cited += [number_key(number) for number in own if number not in stamps]
        own = [number for number in own if number in stamps]
    return next(iter(own), None), list(dict.fromkeys(cited))[:20]


def find_cause_number(text: str) -> str | None:
    found = (_CAUSE.search(line.strip()) for line in text.splitlines())
    return next((match[1].upper().strip("-") for match in found if match), None)


def find_parcel_id(prose: str) -> str | None:
    match = _PARCEL.search(prose)
    return (match[1] or match[2]).upper().strip("-") if match else None


def find_county(prose: str, legal: str | None, source: str | None) -> str | None:
    """The county of the land, else that of its source if it is named, else the one named most."""
    for text in (legal or "", prose):
        votes: Counter[str] = Counter()
        for after, before in _COUNTY.findall(text):
            word = after.partition(" ")[0] or before.rpartition(" ")[2]
            spellings = (zips.find_county(name, HOME_STATE) for name in (after or before, word))
            if county := next(filter(None, spellings), None):
                votes[county.name] += 1
        if votes:
            return source if source in votes else votes.most_common(1)[0][0]
    return source


def find_legal(script: Script) -> Iterator[Clue]:
    """The first platted lot and any others that are set out after it, or else the first tract."""
    prose = script.prose
    starts = [match.end() for match in _LEGAL_LABEL.finditer(prose)][:20]
    lots = [match.start() for match in _LEGAL_START.finditer(prose)][:50]
    # A label is the better start only where the plat's name comes before the lot.
    named_first = [at for at in starts if any(0 < lot - at < 60 for lot in lots[:1])]
    for start in (*lots, *named_first):
        if first := _read_lot(script, start):
            yield first
            yield from _find_other_lots(script, first, [at for at in lots if at > start])
            return
    if tract := _TRACT.search(script.flat):
        yield take(script, *tract.span(), tract[0], "property", telling=4)


def _read_lot(script: Script, start: int, role: str = "property") -> Clue | None:
    text = script.prose[start : start + MAX_CHARACTERS]
    stop = _LEGAL_END.search(text)
    text = text[: stop.end() if stop else 200].rstrip(" .,")
    if not (parse_legal(text) and _PLATTED.search(text)):
        return None
    part = _PART_OF.search(script.before(start, 60))
    start, end = start - len(part[0] if part else ""), start + len(text)
    return take(script, start, end, script.flat[start:end], role, telling=4)


def _find_other_lots(script: Script, first: Clue, starts: list[int]) -> Iterator[Clue]:
    for start in starts:
        lead = script.prose[max(0, start - 80) : start]
        # On a scan, a lot that is merely repeated may be misread as another.
        opens = _LISTED.search(lead) or (not first.spots[0].page.is_scan and _OPENS.search(lead))
        clue = _read_lot(script, start, ANOTHER) if opens and not _NOT_SOLD.search(lead) else None
        if clue and lot_of(clue) != lot_of(first):
            yield clue


def lot_of(clue: Clue) -> str:
    """Its lots and block, with the characters that OCR confuses made one."""
    legal = parse_legal(clue.value)
    return f"{legal.lots} {legal.block}".translate(_CONFUSED) if legal else ""


def choose_legal(clues: Sequence[Clue]) -> Choice:
    """A faint description is still worth trying on the roll, which must bear it out."""
    if other := next((clue for clue in clues if clue.role == ANOTHER), None):
        both = f"{clues[0].value[:60]}, and {other.value[:60]}"
        return Choice(doubt=f"{SEVERAL}: {both}")
    platted = [clue for clue in clues if lot_of(clue)]
    if len(platted) < 2:
        return Choice(next(iter(platted or clues), None))
    return weigh(platted, lot_of, "the legal description")
