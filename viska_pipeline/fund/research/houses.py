"""The names of research houses: what is left of one without its desk, place and legal form."""

import re
from collections.abc import Mapping, Sequence

from viska_pipeline.fund.research.parcel import slugify

UNKNOWN = "unknown"

_WORD = r"(?!S\.p\.A)[A-ZÀ-Þ](?:\.[A-Z]){0,3}[\w'’&-]{0,30}(?:(?<=\b[A-Z])\.)?"
NAME = rf"(?<![\w.&'’-]){_WORD}(?: (?:& |of |de )?{_WORD}){{0,6}}"

Brokers = Mapping[str, Sequence[str]]
"""Each broker's name, with its other spellings."""

# Finding a publisher needs none of these. They join a house's brands, and name its folders.
KNOWN_BROKERS: Brokers = {
    "Bank of America": ["BofA", "BAML", "Merrill Lynch", "Merrill"],
    "BNP Paribas": ["BNPP", "Exane"],
    "Citi": ["Citigroup"],
    "Deutsche Bank": ["DB"],
    "Goldman Sachs": ["GS", "Goldman"],
    "J.P. Morgan": ["JPMorgan", "JP Morgan", "JPM"],
    "Morgan Stanley": ["MS"],
    "Societe Generale": ["SocGen"],
    "TD Cowen": ["Cowen"],
    **dict.fromkeys(("Barclays", "Berenberg", "Bernstein", "BMO", "Evercore", "HSBC"), ()),
    **dict.fromkeys(("Jefferies", "Macquarie", "Mizuho", "Nomura", "Piper Sandler"), ()),
    **dict.fromkeys(("Raymond James", "RBC", "Stifel", "UBS", "Wells Fargo"), ()),
}


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


LEGAL_FORMS = _words(
    """ab ag as asa berhad bhd bv co company corp corporation gmbh inc incorporated kg kk limited
    llc llp lp ltd na nv oy oyj pcl plc private pt pte pty pvt sa sas sca sdn se spa"""
)
TRADES = _words(
    """advisers advisors advisory analytics asset brokerage brokers broking capital equities equity
    financial group holding holdings insights institutional invest investment investments
    management markets research securities sekuritas services stockbrokers stockbroking wealth"""
)
_PLACES = _words(
    """africa america americas amsterdam apac asean asia asian australia bangkok beijing boston
    brazil canada chicago china dubai east emea emerging eu europe european france frankfurt germany
    global greater hk hong india indonesia international italy jakarta japan kong korea kuala latam
    latin london lumpur madrid malaysia melbourne mexico middle milan mumbai new nordic north
    pacific paris philippines seoul shanghai shenzhen singapore south southeast spain states
    stockholm switzerland sydney taipei taiwan thailand tokyo toronto uk united us usa vietnam
    world york zealand zurich american australian brazilian british canadian chinese dutch french
    german indian italian japanese korean spanish swedish swiss"""
)
# Capitalised words that stand before a name, and are no part of it.
_OPENERS = _words(
    """a about all also although an analyst analysts and any are at author authors between by
    certification company copyright disclaimer disclosure disclosures document each estimates figure
    for from however if important in initiation issuer it its member members neither no not note
    notice of on or other our page please publication report reports reserved results rights source
    sources such that the these this to update use we when while with"""
)
# Desks, sectors, and the words of a legal notice.
_COMMON = _words(
    """act automotive autos bank banking banks biotech biotechnology branch cap chemicals chief
    client clients commission commodities consensus consumer corporate coverage credit cross
    currency daily data department desk division economic economics energy esg estate exchange
    financials firm first fixed flash fundamental fx general hardware health healthcare income
    independent industrials industry information insurance internet investor investors law macro
    managed market materials media metals mid mining monthly morning office policy property quant
    quantitative rates rating ratings real relations retail sales sector semiconductors small
    software special stock strategy student team tech technical technology telecom thematic trading
    transport utilities weekly"""
)
_GENERIC = LEGAL_FORMS | TRADES | _PLACES | _COMMON | _OPENERS
_DESK_OF = re.compile(r".*\b(?:Team|Department|Division|Desk|Research) of ")
_JOINERS = ("&", "and", "of", "de")
_PART_OF_A_NAME = (*_JOINERS, "Bank", "International")


def squash(name: str) -> str:
    """J.P. Morgan, JPMorgan and jpmorgan are one."""
    return slugify(name).replace("-", "")


def is_generic(word: str) -> bool:
    parts = {squash(word)} if "." in word else set(slugify(word).split("-"))
    return parts <= _GENERIC or not squash(word)


def trim(name: str) -> str:
    """The house in a name: `Fenwick` of `The Fenwick Securities (HK) Co., Ltd.`

    Empty for a department or a place, which has no word of its own.
    """
    words = _DESK_OF.sub("", name).replace(",", " ").partition("(")[0].split()
    while words and (squash(words[0]) in _OPENERS or words[0] in ("PT", "PT.")):
        del words[0]
    kept: list[str] = []
    is_named = False
    for word in words:
        is_common = is_generic(word)
        follows_joiner = (
            bool(kept) and kept[-1] in _JOINERS and squash(word) not in LEGAL_FORMS | TRADES
        )
        if is_named and is_common and word not in _PART_OF_A_NAME and not follows_joiner:
            break
        is_named |= not is_common or (follows_joiner and kept[0] == "Bank")
        kept.append(word)
    while kept and kept[-1] in _JOINERS:
        del kept[-1]
    house = " ".join(kept).rstrip(".")
    return house if is_named and re.search("[a-z].*[a-z]", squash(house)) else ""


def mark(name: str) -> str:
    """What a house's legal entities have in common."""
    return "house:" + squash((trim(name) or name).removesuffix(" International"))


def drop_legal_form(entity: str) -> str:
    """`Fenwick Securities` of `Fenwick Securities (HK) Co., Ltd.`"""
    words = entity.replace(",", " ").partition("(")[0].split()
    while words and squash(words[-1]) in LEGAL_FORMS | _PLACES | {""}:
        del words[-1]
    return " ".join(words)


def _index(brokers: Brokers) -> dict[str, str]:
    return {slugify(each): name for name, others in brokers.items() for each in (name, *others)}


_KNOWN_SPELLINGS = _index(KNOWN_BROKERS)


def spell(source: str) -> str:
    """A source's slug as a reader would write it."""
    if slugify(known := _KNOWN_SPELLINGS.get(source, "")) == source:
        return known
    return source.replace("-", " ").title()


def recognise(text: str, brokers: Brokers) -> str | None:
    """The known broker whose name the text starts with."""
    words = f"{slugify(text)}-"
    spellings = (_KNOWN_SPELLINGS | _index(brokers)).items()
    starts = [
        (len(slug), name) for slug, name in spellings if slug and words.startswith(f"{slug}-")
    ]
    return max(starts)[1] if starts else None


def name_source(spelling: str, brokers: Brokers) -> str:
    """One slug for a broker, however it is spelled."""
    return slugify((_KNOWN_SPELLINGS | _index(brokers)).get(slugify(spelling), spelling))
