"""Reads a platted legal description, as a lawyer, a scan or an appraisal district gives it."""

import re
from enum import IntEnum
from functools import lru_cache
from itertools import product
from typing import Literal, NamedTuple

from rapidfuzz import fuzz

MAX_CHARACTERS = 600
_MAX_LOTS = 12
_ALIKE, _BADLY_READ = 85, 65

_SMALL = (
    "ONE TWO THREE FOUR FIVE SIX SEVEN EIGHT NINE TEN ELEVEN TWELVE THIRTEEN FOURTEEN FIFTEEN"
    " SIXTEEN SEVENTEEN EIGHTEEN NINETEEN"
)
_TENS = "TWENTY THIRTY FORTY FIFTY SIXTY SEVENTY EIGHTY NINETY"
_ORDINAL = "FIRST SECOND THIRD FOURTH FIFTH SIXTH SEVENTH EIGHTH NINTH TENTH ELEVENTH TWELFTH"
NUMBER_WORDS = {word: n for n, word in enumerate(_SMALL.split(), 1)}
NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_ORDINALS = {word: str(n) for n, word in enumerate(_ORDINAL.split(), 1)}
_DIGITS = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
_ROMAN = {"X" * (n // 10) + _DIGITS[n % 10]: str(n) for n in range(1, 40)}
_NUMERAL = "|".join(sorted(_ROMAN, key=len, reverse=True))
_WORD = "|".join(sorted([*NUMBER_WORDS, "HUNDRED"], key=len, reverse=True))
# "Twelve (12)" and "Twenty-One".
_SPELT = re.compile(
    rf"\b((?:{_WORD})(?:(?: ?- ?|(?<=HUNDRED) AND | )(?:{_WORD}))*)\b"
    r"(?:(?:[- ][A-Z])? ?\( ?((\d+)[-\w]*) ?\))?"
)
_MISSPELT = re.compile(r"\b(LOT|BLOCK|PHASE|SECTION) [A-Z]{3,9}(?:[- ]+\x00)? ?\( ?(\d+) ?\)")
_MISREAD_LABEL = re.compile(
    r"\b(?:(?P<LOT>L0T|[1I|][O0]T|L[O0][I1](?= \d))"
    r"|(?P<BLOCK>(?!BLOCK)[B8][L1I] ?[O0Q] ?[CG] ?(?:K|IC|X))"
    r"|(?P<PHASE>(?!PHASE)P(?:H|II|I-I)A[S5]E))(?![A-Z]{2})"
)
_NUMBER = r"(?: ?\(?S\)?(?= ))?[ ,]*(?:(?:NOS?|NUMBER|#) ?)?"
_LOT_ID = r"\d{1,4}(?:-?[A-Z]{1,2}(?<!FT)(?:-?\d{1,2}(?<![A-Z]-\d\d))?)?\b|[A-Z]-?\d{0,3}\b|II\b"
_LOTS = re.compile(
    rf"\b(?:LOT|LT){_NUMBER}((?:{_LOT_ID})(?:(?: ?(?:&|-) ?|,? AND | THRU | THROUGH "
    r"|, ?(?=\d\S*(?:,|$| (?:&|AND|BLO?C?K|IN|OF))))"
    r"\d{1,4}(?:-?[A-Z])?\b(?!\.\d| AC| ?FT| FEET|/))*)"
)
_PLAIN_LOT, _ANY_LOT = re.compile(r"L(?:OT|ot|T) ([0-9]{1,4})\b"), "9876"
_UNIT = re.compile(rf"\b(?:UNIT|UNT|APT){_NUMBER}({_LOT_ID})")
# Dallas adds the city's own block number: D/999.
_BLOCK = re.compile(
    rf"\b(?:[IL1]N ?)?(?:BLOCK|BLK|BUILDING|BLDG){_NUMBER}"
    rf"({_LOT_ID}|(?!OF|IN)[A-Z]{{2}}\b)(?: ?/ ?\d+)?"
)
_LABEL = "SECTIONS?|SECT|SEC|PHASES?|PHS|PH|UNIT|PART|INSTALLMENT|INST|FILING"
_PART_ID = (
    rf"(?:\d{{1,3}}|{_NUMERAL}|[1IL]{{2,3}})(?:(?: ?- ?| (?=[A-D](?:,|$)))?[A-Z]\d?)?\b|[A-Z]\b"
)
_PART = re.compile(
    rf"\b(?P<nth>{'|'.join(_ORDINALS)}|\d+(?=ST|ND|RD|TH))(?:ST|ND|RD|TH)? "
    rf"(?P<of>{_LABEL}|ADDITION|ADDN)\b"
    rf"|(?P<label>\b(?:{_LABEL}|NO)(?![A-Z])|#){_NUMBER}"
    rf"(?P<ids>(?:{_PART_ID})(?: ?(?:&|AND) ?(?:\d+[A-Z]?|{_NUMERAL})\b)*)"
)
_SHARE = r"(?:PART|PT|PORTION|HALF|\d/\d|FEET|\d* ?FT)"
_PART_OF_LOT = re.compile(rf"\b{_SHARE}\b[ .]*(?:OF )?(?:LOT|LT)S?\b", re.IGNORECASE)
# The sentence that leads up to the lot, which names no plat.
_LEAD_IN = re.compile(
    rf"^.*\b(?:BEING|AS|FOLLOWS|WIT|DESCRIPTION|SOLD)\b[^,]*$|[^,]*\b(?:OF|{_SHARE}) $"
)
_TAIL = re.compile(
    r"\b(?:ACCORDING|AS (?:SHOWN|RECORDED|PER)|RECORDED|TOGETHER WITH|COMMONLY|ALSO KNOWN"
    r"|A(?:ND?)? (?:SUBDIVISION|ADDITION|CONDOMINIUM|RESUBDIVISION)|(?:IN |TO |OF )?(?:THE )?"
    r"(?<!ORIGINAL )(?:CITY|TOWN) OF|(?:(?:SITUATED |LOCATED )?IN )?[A-Z]+ COUNTY"
    r"|AC(?:RES?|S)\b ?[\d.]|[\d.]+ AC(?:RES?|S)?\b|PLUS|(?:INT|VOL)\d)"
)
# "Lot 9 and the east 10 feet of Lot 8" is taxed as lot 9.
_STRIP = re.compile(rf"(?:&|\bAND\b)[^,]{{0,40}}?{_SHARE} (?:OF )?(?:LOT|LT) \w+")
# Districts put a code before the name, and a city's code in brackets after it.
_NOISE = re.compile(
    r"^S\d{3,6} -|\([A-Z]{3}\)|\b(?:THE|[1I]{2,3}E|T[1I]{2}E|OF|AT|IN|AND|BEING|ALL|SUBDIVISION"
    r"|SUBD?|S/D|ADDITION|ADDN?|AMEND(?:ED|ING)?|AMND|AMD|FINAL|PLAT|REPLAT|REP|R/P|U/R|RESUB\w*"
    r"|REVISED|REV|PUD|CONDO\w*|NAME|BLOCK)\b|[^A-Z0-9 ]"
)
_ABBREVIATIONS = (
    "EST ESTATES, ESTS ESTATES, HTS HEIGHTS, HGTS HEIGHTS, CRK CREEK, PK PARK, VLG VILLAGE,"
    " N NORTH, S SOUTH, E EAST, W WEST, MDW MEADOW, MDWS MEADOWS, SPGS SPRINGS, XING CROSSING,"
    " RDG RIDGE, RNCH RANCH, PL PLACE, TERR TERRACE, GDNS GARDENS, VLY VALLEY, HLS HILLS, LK LAKE,"
    " FT FORT, MT MOUNT, TRL TRAIL, TRLS TRAILS, ORIG ORIGINAL"
)
_SHORT = dict(pair.split() for pair in _ABBREVIATIONS.split(","))
_SIDES = frozenset({"NORTH", "SOUTH", "EAST", "WEST"})
_PUNCTUATION = str.maketrans(
    dict.fromkeys("'‘’", "") | dict.fromkeys('"“”:', " ") | {";": ",", "£": "E", "–": "-", "—": "-"}
)
# A full stop, or where a scan has run two words together.
_GAP = re.compile(r"(?<=[A-Z])(?:\.|(?=PHASE|SECTION|ADDITION))|(?<=\d)(?=OF )")
# Characters that a scan takes for one another.
_TWINS = ("0OQD", "1IL", "5S", "8B", "2Z", "6G")
_AS_DIGIT = str.maketrans({letter: twins[0] for twins in _TWINS for letter in twins[1:]})
_AS_LETTER = str.maketrans("01L58", "OIISB")


class Fit(IntEnum):
    """How well two descriptions agree. The worst of lot, block, section and name decides."""

    DIFFERENT = 0
    UNSURE = 1
    LIKELY = 2
    """The same but for a slip or an omission. It takes the owner or the address to be sure."""
    SAME = 3


class Legal(NamedTuple):
    subdivision: str
    lots: tuple[str, ...]
    block: str
    parts: tuple[str, ...]
    """Sections and phases, which are separate plats with the same lot numbers."""

    @property
    def key(self) -> str:
        """Coarse enough to survive another spelling, and fine enough to fetch few parcels."""
        return f"{self.lots[0]}|{self.block}|{self.subdivision[:3]}"

    @property
    def keys(self) -> frozenset[str]:
        """Each `key` that a roll may hold this under, if it was misread or is worded otherwise."""
        return _list_keys(self)


@lru_cache(maxsize=8192)
def _list_keys(legal: Legal) -> frozenset[str]:
    lots = {each for lot in legal.lots for each in (lot, lot.translate(_AS_DIGIT), f"{lot}R")}
    blocks = next((set(twins) for twins in _TWINS if legal.block in set(twins)), {legal.block})
    blocks.add(legal.block.translate(_AS_DIGIT))
    words = legal.subdivision.split()
    starts = {" ".join(words[at:])[:3] for at in range(min(len(words), 5))}
    starts |= {"".join(words)[:3], legal.subdivision[:3].translate(_AS_LETTER)}
    return frozenset(map("|".join, product(lots, blocks, starts)))


@lru_cache(maxsize=32768)
def parse_legal(text: str | None) -> Legal | None:
    """None for a tract by metes and bounds, and for anything else without a lot and a plat."""
    if not text:
        return None
    plain = " ".join(text[:MAX_CHARACTERS].upper().translate(_PUNCTUATION).split())
    plain = _MISREAD_LABEL.sub(lambda label: f"{label.lastgroup}", _GAP.sub(" ", plain))
    plain = _MISSPELT.sub(r"\1 \2", _SPELT.sub(_write_digits, " ".join(plain.split())))
    lots = _LOTS.search(plain) or _UNIT.search(plain)
    if not lots or "\0" in plain[: lots.end() + 20]:
        return None
    before, after = plain[: lots.start()], plain[lots.end() :]
    if before and not _BLOCK.search(before):
        before = _LEAD_IN.sub("", before)
    rest = f"{before},{_STRIP.sub('', after)}"
    if block := _BLOCK.search(rest):
        rest = f"{rest[: block.start()]},{rest[block.end() :]}"
    subdivision, parts = _read_plat(rest.strip(", "))
    if not subdivision:
        return None
    return Legal(subdivision, _list_lots(lots[1]), _bare(block[1]) if block else "", parts)


def make_legal_key(text: str) -> str | None:
    """`parse_legal(text).key`, for a roll: the lots of one block are parsed once between them."""
    if (lot := _PLAIN_LOT.search(text)) and _ANY_LOT not in text and len(text) < MAX_CHARACTERS - 9:
        block = _find_block_key(f"{text[: lot.start(1)]}{_ANY_LOT}{text[lot.end(1) :]}")
        if block:
            return f"{int(lot[1])}{block}"
    legal = parse_legal(text)
    return legal.key if legal else None


@lru_cache(maxsize=32768)
def _find_block_key(text: str) -> str | None:
    legal = parse_legal(text)
    return legal.key.removeprefix(_ANY_LOT) if legal and legal.lots == (_ANY_LOT,) else None


def is_part_of_lot(text: str | None) -> bool:
    """The rest of such a lot may be another house."""
    return bool(text and _PART_OF_LOT.search(text[:MAX_CHARACTERS]))


def _write_digits(spelt: re.Match[str]) -> str:
    """A NUL where the words and the figure disagree."""
    total = 0
    for word in re.findall(_WORD, spelt[1]):
        total = total * 100 if word == "HUNDRED" else total + NUMBER_WORDS[word]
    if not spelt[2]:
        return str(total)
    if int(spelt[3]) == total:
        return spelt[2]
    # The word before may be a misread "twenty".
    return f"\0 ({spelt[2]})" if int(spelt[3]) % 10 == total else "\0"


def _bare(name: str) -> str:
    return name.replace("-", "").replace(" ", "").lstrip("0") or "0"


def _list_lots(text: str) -> tuple[str, ...]:
    if text.isdecimal():
        return (_bare(text),)
    if span := re.fullmatch(r"(\d+)(?: ?- ?| THRU | THROUGH )(\d+)", text):
        numbers = range(int(span[1]), int(span[2]) + 1)
        if numbers:
            return tuple(map(str, numbers[:_MAX_LOTS]))
    return tuple(map(_bare, re.findall(rf"\b(?:{_LOT_ID})", text)[:_MAX_LOTS]))


def _read_part(text: str) -> str:
    """II-A, 1I-A and 2A are one phase."""
    name = _bare(text)
    if name.isdecimal():
        return name
    numeral = re.match(_NUMERAL, re.sub("^[1IL]{2,3}", lambda ones: "I" * len(ones[0]), name))
    if numeral and not re.match(r"\d+(?![\dIL])", name):
        return _ROMAN[numeral[0]] + name[numeral.end() :]
    return _ORDINALS.get(name, name)


@lru_cache(maxsize=65536)
def _read_plat(text: str) -> tuple[str, tuple[str, ...]]:
    if tail := _TAIL.search(text, 1):
        text = text[: tail.start()]
    found = list(_PART.finditer(text))
    # Phase before section, since section 1 of phase 2 is not section 2 of phase 1.
    found.sort(key=lambda part: (part["label"] or part["of"])[:2])
    parts = [_read_part(id_) for p in found for id_ in re.split("&|AND", p["ids"] or p["nth"])]
    # The name runs up to its section. After that, or with none, it is the first phrase.
    named, *rest = _PART.sub("\n", text).split("\n")
    if rest:
        named = named.replace(",", " ") + (rest[0] if rest[0].startswith((" OF", " AT")) else "")
    phrases = (_NOISE.sub(" ", phrase).split() for phrase in ",".join([named, *rest]).split(","))
    words = next(filter(None, phrases), [])
    # "Oak Hills II" is a section too.
    if len(words) > 1 and (words[-1] in _ROMAN or re.fullmatch(r"\d+[A-Z]?", words[-1])):
        parts.append(_read_part(words.pop()))
    return " ".join(_SHORT.get(word, word) for word in words), tuple(parts)


def measure_fit(one: Legal, other: Legal) -> Fit:
    lot = _fit_lots(one.lots, other.lots)
    if not lot:
        return lot
    block = _fit_ids(one.block, other.block) if one.block and other.block else Fit.SAME
    if bool(one.block) != bool(other.block):
        # Where a scan lost the block, the words taken for the name may be anything.
        return Fit.UNSURE
    fit = min(lot, block, _fit_parts(one.parts, other.parts))
    return fit and min(fit, _fit_names(one.subdivision, other.subdivision))


def _fit_ids(one: str, other: str) -> Fit:
    if one == other:
        return Fit.SAME
    as_digits = one.translate(_AS_DIGIT)
    # Block D and block O are both real. Block 0 is a misread of either.
    is_slip = not (one + other).isalpha() or {one, other} == {"I", "L"}
    if is_slip and as_digits == other.translate(_AS_DIGIT):
        return Fit.LIKELY
    # A replat makes lot 12 into 12R, or into 12A and 12B.
    short, long = sorted((one, other), key=len)
    if short.isdecimal() and re.fullmatch(rf"{short}[A-Z]\w*", long):
        return Fit.LIKELY if long == f"{short}R" else Fit.UNSURE
    return Fit.DIFFERENT


def _fit_lots(one: tuple[str, ...], other: tuple[str, ...]) -> Fit:
    if one == other or set(one) == set(other):
        return Fit.SAME
    return min(Fit.LIKELY, max(_fit_ids(a, b) for a in one for b in other))


def _fit_parts(one: tuple[str, ...], other: tuple[str, ...]) -> Fit:
    if one == other:
        return Fit.SAME
    if len(one) != len(other):
        return Fit.LIKELY if set(one) <= set(other) or set(other) <= set(one) else Fit.DIFFERENT
    # A scan gives II as 11.
    return min(
        Fit.LIKELY if {a, b} in ({"2", "11"}, {"3", "111"}) else _fit_ids(a, b)
        for a, b in zip(one, other, strict=True)
    )


@lru_cache(maxsize=32768)
def _fit_names(one: str, other: str) -> Fit:
    a, b = (name.translate(_AS_LETTER).replace("RN", "M").split() for name in (one, other))
    if "".join(a) == "".join(b):
        return Fit.SAME
    sides = _SIDES.intersection(a) ^ _SIDES.intersection(b)
    likeness = fuzz.ratio("".join(a), "".join(b))
    if sides and (len(sides) > 1 or len(a) != len(b)):
        return Fit.DIFFERENT
    if likeness >= _ALIKE or set(a) <= set(b) or set(b) <= set(a):
        return Fit.LIKELY
    likeness = max(likeness, fuzz.token_set_ratio(" ".join(a), " ".join(b)))
    return Fit.UNSURE if likeness >= _BADLY_READ else Fit.DIFFERENT


def compare_legals(one: str | None, other: str | None) -> Literal["same", "different", "unknown"]:
    """Whether two descriptions are of one lot. A difference that OCR could make is `unknown`."""
    a, b = parse_legal(one), parse_legal(other)
    if not (a and b):
        return "unknown"
    fit = measure_fit(a, b)
    if fit == Fit.SAME and not (is_part_of_lot(one) or is_part_of_lot(other)):
        return "same"
    return "unknown" if fit else "different"


def is_same_plat(one: Legal, other: Legal) -> bool:
    """A description that names no section fits every section."""
    name = _fit_names(one.subdivision, other.subdivision)
    return min(name, _fit_parts(one.parts, other.parts)) >= Fit.LIKELY


def is_same_lot(one: Legal, other: Legal) -> bool:
    return one.block == other.block and not set(one.lots).isdisjoint(other.lots)
