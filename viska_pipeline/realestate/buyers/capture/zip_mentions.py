"""The ZIPs that a piece of prose names."""

import re
from collections.abc import Sequence

from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.geo.names import STATE_NAMES, place_key
from viska_pipeline.realestate.geo.zips import Place

CONTEXT = 48
STREET_TYPES = (
    r"st|street|ave|avenue|rd|road|dr|drive|ln|lane|blvd|boulevard|ct|court|cir|circle|cv|cove|"
    r"trl|trail|way|pkwy|parkway|hwy|highway|fwy|freeway|loop|pl|pass|path|ter|terrace|bnd|xing"
)
_ROAD = r"(?:fm|rm|rr|cr|sh|us|ih|hwy|highway|route|(?:county|co\.?|ranch) r(?:oa)?d)"

_LINK_OR_PHONE = re.compile(
    r"https?://\S+|(?<![\w.+-])[\w.+-]+@[\w-]+\.\S+"
    r"|(?<!\d)(?:\(\d{3}\) ?|\d{3}[-. ])(?:\d{2,3}[-. ]\d{5}|\d{5}[-. ]\d{2}\b)|\+1 \d{5} \d{5}"
)
_FIVE_DIGITS = re.compile(
    r"(?i)(?:(?<![\w$])|(?<=\btx)|(?<=\bzip))(?<!\d[.-])"
    r"([0-9]{5})(?:-[0-9]{4})?(?![\w$%]|[.-]\d|,\d{3}\b)"
)
_ROUND = re.compile(r"(?:[05]0|9[059])$")
_SAYS_ZIP = re.compile(r"(?i)\b(?:zips?|zip ?codes?|postal code)(?: is| are)?\W{0,3}$")
_SAYS_WHERE = re.compile(r"(?i)\b(?:in|near|around)\s+(?:the\s+)?$")
_QUANTITY_BEFORE = re.compile(
    r"(?i)(?:[$]|\b(?:asking|ask|price[ds]?|arv|rehab|repairs?|reno|emd|earnest|deposit|rents?|"
    r"pay|paid|offer(?:ing|ed)?|budget|profit|spread|fee|equity|owe[ds]?|balance|payoff|taxes|"
    r"worth|value[d]?|comps?|costs?|s(?:old|elling)|yours|take|under|over|up to|max|"
    r"made|grossed|netted|vin|serial|invoice|order|"
    r"listed|wants?|reduced|was|now|it for|(?<!buy )only|down|usd|mls|nmls|trec|lic(?:ense)?|"
    r"(?<!\d{3} )(?:sq\.? ?ft|sf|square f[eo]+t(?:age)?)|"
    r"(?<!corner )(?<!acre )(?<!infill )(?<!vacant )lot(?: size)?|"
    rf"box|suite|ste|unit|apt|ext|parcel|id|call|text|{_ROAD})\b)"
    r"(?:[ \t:=~#.()-]|\b(?:is|of|at|for|to|only|just|about|around|approx|est|number|no)\b)*\Z"
)
# A label on a line of its own names the number below it.
_LABEL_LINE = re.compile(r"(?m)^\W*(\w+\W*?)\n\Z")
# "Comps in 78704" is where other houses sold.
_ELSEWHERE = re.compile(r"(?i)\b(?:comps?|sales|close to|next to)(?: in| from| near)? \Z")
_AT = re.compile(r"(?i)\b(?:at|address)\W{1,3}\Z")
_STREET_NAME_AFTER = re.compile(r"(?: [A-Z][a-z]+){2,3}, [A-Z]")
_QUANTITY_AFTER = re.compile(
    r"(?i)[ \t+-]*(?:[$]|(?:k|usd|dollars?|bucks|obo|firm|down|or best|net|total|all in|"
    r"cash(?! (?:buy|deal|flow|invest))|in (?:repairs|rehab|equity|profit)|"
    r"(?:arv|asking|rehab|repairs|emd)(?![ \t:=~-]*(?:is |price\W*)?[$\d])|"
    r"sq\.? ?f(?:ee)?t|sq|sf|s\.f|ft2?|square|acres?|ac|miles|members|"
    r"assignment|fee|a (?:year|month)|per|/ ?(?:yr|mo))\b)"
)
_STREET_AFTER = re.compile(
    rf"(?i)[ \t]+(?:(?:[nsew]\.? )?(?:{_ROAD}|i)[ -]?\d"
    rf"|(?:(?!(?:on|off|in|near|and|or|the|a|is|quiet|area)\b)"
    rf"(?:[a-z.']+|\d+(?:st|nd|rd|th)) ){{1,4}}(?:{STREET_TYPES})\b)"
)


def find_zips(text: str, home_states: Sequence[str]) -> list[Place]:
    """Real ZIPs, those written as part of an address first. No price, area or house number."""
    text = _LINK_OR_PHONE.sub(" ", text)
    found: dict[Place, int] = {}
    for match in _FIVE_DIGITS.finditer(text):
        if (place := zips.resolve(match[1])) is None:
            continue
        before = text[max(0, match.start() - CONTEXT) : match.start()]
        after = text[match.end() : match.end() + CONTEXT]
        if _is_labelled(place, before):
            found[place] = 0
        elif _reads_as_zip(place, before, after, home_states):
            found[place] = min(found.get(place, 2), 2 if _ELSEWHERE.search(before) else 1)
    return sorted(found, key=found.__getitem__)


def _is_labelled(place: Place, before: str) -> bool:
    names = (place.state, STATE_NAMES.get(place.state, place.state), place.city)
    ending = before.rstrip(" ,.(-").lower()
    return bool(_SAYS_ZIP.search(before)) or any(
        ending.endswith(name) and not ending[: -len(name)][-1:].isalpha()
        for name in map(str.lower, names)
    )


def _reads_as_zip(place: Place, before: str, after: str, home_states: Sequence[str]) -> bool:
    if _QUANTITY_BEFORE.search(_LABEL_LINE.sub(r"\1 ", before)) or _QUANTITY_AFTER.match(after):
        return False
    if _STREET_AFTER.match(after):
        return False
    if place_key(after).startswith(place_key(place.city)):
        return True
    capital_follows = re.match(r"[ \t]+[A-Z]", after)
    if _STREET_NAME_AFTER.match(after) or (capital_follows and _AT.search(before)):
        return False
    # No house is in a ZIP of PO boxes, but a price may well end as one does.
    is_round = bool(_ROUND.search(place.zip))
    if place.state in home_states and (place.kind == "standard" or not is_round):
        return True
    # Four in ten five-digit numbers are a ZIP somewhere, so one far from home needs a reason.
    if place.zip.endswith("00"):
        return False
    return bool(_SAYS_WHERE.search(before)) or not (capital_follows or is_round)
