"""The addresses in a document, whose each is, and which is the property's."""

import math
import re
from collections.abc import Iterator, Sequence

from viska_pipeline.realestate.filings.names import spell
from viska_pipeline.realestate.filings.reading.clues import Choice, Clue, list_stacks, take, weigh
from viska_pipeline.realestate.filings.reading.script import Script, Spot
from viska_pipeline.realestate.filings.records import PLACE_OF_SALE
from viska_pipeline.realestate.geo import zips
from viska_pipeline.realestate.leads.addresses import HOME_STATE, parse_address
from viska_pipeline.realestate.leads.street_words import PLAIN_SUFFIXES, SUFFIXES

PROPERTY, CAPTION, HOME, OFFICE, UNSAID = "property", "caption", "home", "office", "address"

_SUFFIX = "|".join(word for word, short in SUFFIXES.items() if short in PLAIN_SUFFIXES)
_HOUSE = (
    r"(?<![\w$#,.-])(?<!\d:)(?<![\w]/)(?<!box )(?<!suite )(?<!ste )(?<!page )(?<!volume )(?<!lot )"
    r"(?<!no\. )"
    r"[1-9]\d{0,5}(?:-?[A-Z]| 1/2)? (?!(?:day|of|acres?|and|in|at|on|or|feet|[ap]\.?m)\b)"
)
_PART = (
    r"(?!(?:of|is|in|at|as|to|by|records?|recorded|plat|block|survey|addition|notice|clerk"
    r"|deputy)\b)"
    r"(?:(?:(?:road|rd|cr|fm|rm|pr|highway|hwy|loop|spur|us|sh|route|unit|apt|suite|ste|bldg"
    r"|no)\.? "
    r"|# ?)\d{1,5}[a-z]?|\d{1,3}(?:st|nd|rd|th)|[a-z][\w'.-]*)"
)
# A firm prints its file number between a caption's two lines.
_FILE_NUMBER = r"(?=[\w-]*\d{3})[\w-]{7,}"
_ADDRESS = re.compile(
    rf"{_HOUSE}(?:{_PART}[,.]? ?(?<=[ ,.])(?:\d{{6,}}(?: \d+)? )?){{2,10}}?(?<!county )"
    r"(?<!county[,.] )"
    r"(?:(?:\w+ ){1,2}?county,? )??(?:(?:TX|Texas)\b(?! (?:ave|st|dr|tr|blvd|p\w*k?wy))[.,]?"
    r"(?: ?\d{5}\b)?"
    r"|(?<=, )7\d{4}\b)"
    rf"|{_HOUSE}(?:{_PART} ){{1,4}}(?:{_SUFFIX})\b(?:,? (?:unit|apt\.?|#) ?\w+)?"
    rf"|{_HOUSE}(?:county road|CR|FM|RM|(?:state |US )?(?:highway|hwy)) \d+\b",
    re.IGNORECASE,
)
_NUMBERED = re.compile(
    r"(?<![\w.,])[A-Z]{0,4}-?\d[\dA-Z]+[-.] ?\d{3}[\dA-Z -]{0,12}(?:\W{1,4}|[/Il1 ]{3,4})$"
)
_NO_PART = re.compile(r"(?i) \d{6,}(?: \d+)?(?= )|(?<=,) (?:\w+ ){1,2}county,?(?= (?:TX|Texas))")
_PARTY = (
    r"trustee(?!'?s? sale)|servicer|mortgagee|beneficiary|lender|holder|payee|attorney"
    r"|counsel|plaintiff"
    r"|creditor|claimant|applicant|execut(?:or|rix)|petitioner|affiant|contractor|association"
)
_PROPERTY_LABEL = (
    r"(?:prop(?:erty|\.)|reported|purported|common|site|project|situs) (?:street )?address"
    r"(?:/mailing address)?|address of (?:the )?(?:\w+ )?property"
)
# After its own label, an address needs no state, and no word such as "Street".
_AS_LABELLED = re.compile(
    rf"(?i)(?:{_PROPERTY_LABEL}|commonly known as):? ({_HOUSE}[a-z][\w ,'#-]{{3,60}}?)"
    r"(?=\n|\. |$| \w+ \w+:)"
)
# Whichever of these stands last before an address says whose it is.
_CUES = re.compile(
    r"(?P<venue>(?:place|location) (?:of|for) (?:\S+ ){0,3}sale(?: of (?:the )?property)?"
    r"|sale (?:location|place)|\b(?:place|location):|court ?house|\bannex|following location"
    r"|\b(?:steps|porch|door|entrance|lobby|foyer|pavilion|patio)\b|commissioner"
    r"|(?:justice|civic|events?|government|convention) cent|(?:administration|courts?) building"
    r"|(?:sale|auction) (?:will|shall|is to) (?:be held|be conducted|take place|occur))"
    rf"|(?P<property>{_PROPERTY_LABEL}|(?:commonly|also|locally|otherwise|better|generally) "
    r"(?:known"
    r"|described|referred|called|designated|identified)|known (?:locally |and \w+ )?as|"
    r"(?:following (?:\w+ ){0,3}(?:will|is to) be sold|to[- ]wit):|"
    r"(?:911|physical|municipal|postal) address|(?:home|house|property|premises)(?:, | \()$"
    r"|\ba/?k/?a\b|situs|homestead|secured by|\bre:"
    r"|property(?! code| owner| county)[^.:]{0,40}:|(?:street|physical) address|(?:having|has"
    r"|with) (?:an?|the) address"
    r"|(?:property|premises|house|improvements|real estate|land)(?: (?:to be sold )?is)?"
    r"(?: (?:located|situated))?(?: at|:))"
    r"|(?P<home>resid(?:ence|e[sd]|ing)|domicile|(?:defendant|debtor|taxpayer|respondent|owner"
    r"|employer|decedent|grantor|borrower|mortgagor)(?! ?(?:\)|,? by)))"
    rf"|(?P<office>{_PARTY}|law (?:firm|office|group)|\b(?:p?llc|l\.?l\.?p|p\. ?c|inc)\b|court\b"
    r"|clerk"
    r"|return to|c/o|bank|comptroller|revenue service|bar no|notary|prepared|sender|office"
    r"|my (?:\w+ )?address|questions|contact|\bby:)",
    re.IGNORECASE,
)
_ROLES = {"venue": PLACE_OF_SALE, "property": PROPERTY, "home": HOME, "office": OFFICE}
# How many characters may stand between each kind of cue and its address.
_REACH = {"venue": 160, "property": 40, "home": 70, "office": 130}
_OWN_CUE = re.compile(
    r"(?i)defendant|debtor|taxpayer|respondent|owner|decedent|grantor|borrower|mortgagor|common"
    r"|prop|reported|purported|address of|re:|secured|situs|homestead|house|premises|land|improv"
    r"|real|home|following|to.wit"
)
_SOMEONES = re.compile(
    rf"(?i)(?:{_PARTY}|bank|mailing address|box \d+)\b(?:(?![a-z]{{3}}\. ).){{0,110}}$"
)
_AT_VENUE = re.compile(
    r"(?i)(?:court ?house|place of sale|building|center|annex|be held)[^.:]{0,50}$"
)
_MOVED_ON = re.compile(
    r"[a-z]{4}(?<!Bldg)\.\s(?![^.]*(?:located|address))|(?:\n.*){3}|\b[Pp]age \d"
)
_NEXT_SENTENCE = re.compile(
    r"(?<=[\w)]{2})\.\s(?:The|This|Said|It) (?![^.]*(?:office|contact|reached))"
)
_AFTER_LEGAL = re.compile(r"(?i)\b(?:records|texas|thereto|county)\W{0,3} ?\($")
_SENTENCE_BREAK = re.compile(
    r"(?<=[A-Za-z)]{3})(?<!Blk|BLK|Sec|SEC|Vol|VOL)\.\s|\n(?=[^\n:]{1,40}:)"
)
_LAND = re.compile(
    r"(?i)\b(?:(?P<legal>(?:lot|block|tract|unit) \w{1,4}\b|acres\b)|(?:property|land|premises"
    r"|real estate|home|house|condominium)\b(?! (?:code|records|own|manage|co\b|company|equity)))"
)
_LEADS_TO_ADDRESS = re.compile(
    r"(?i:\b(?:(?:located|situated) at|(?:known|described) as|being|address(?: is| of"
    r"| being)?)[:,]?) $"
    r"|^ (?i:of|owned by)(?: (?:[A-Z][\w.'-]*|and)){2,7} (?i:at) $"
)
_UNDER_LEGAL = re.compile(
    r"(?i)\b(?:lot|block) \w[^:]*\n(?:approx\w*\.? |street |physical )?address: $"
)
_CLOSES_LEGAL = re.compile(r"(?i)\b(?:records|texas|thereto|county|addition|subdivision)[,;] $")
_TURNS_AWAY = re.compile(
    r"(?i)\b(?:sell|sale|sold|auction\w*|whose|last known|at the|pay\w*|sent?d?|your?)\b"
)
# "Will sell the property at" may go on to the house or to the courthouse.
_SOLD_AT = re.compile(r"(?i)\b(?:sell|sold|auction|offer|sale of)\b.*(?<!ated) at $")
_LAND_AT = re.compile(r"(?i)\b(?:house|home|lot|property|land|premises) at $")
_LEGAL_FOLLOWS = re.compile(
    r"(?i)(?:-\d{4})?\W{1,3}(?:(?:and|being|more|further|is|legally|particularly) )*"
    r"(?:described|lot \d+,? (?:in )?block)"
)
_FILE_LABEL = re.compile(r"(?i).*\b(?:file|loan|matter|ref|t\.?s)\.? ?(?:no\b|number|#)\W*")
_TITLE_FOLLOWS = re.compile(r"(?i)(?:.{0,30}\n){1,3}\W*notice of")
_OFFICE_AFTER = re.compile(
    r"(?i)\W{0,3}(?:suite|ste\b|floor|(?:tele)?phone|tel\b|fax|\(?\d{3}\)[ -]?\d{3})"
)
_SUITE = re.compile(r"(?i)\b(?:suite|ste|floor)\b")
_STAMP_OR_TITLE = re.compile(r"(?i)filed|posted|clerk|county|deputy|notice|sale|\bno\b|#|\d{4}")
_NO_CAPTION = re.compile(
    r"(?i)return to|\bvia\b|\blaw\b|attorney|c/o|place|location|grantor|borrower|date of"
    r"|court ?house"
)
_SENTENCE_END = re.compile(r"(?:[\w,]+ ){4}[\w/]{4,}\.\n$")
_MARGIN_ROWS, _CAPTION_CHARACTERS = 8, 40
_IT = "the address"
# About 35 miles: ZIPs cross county lines, but a Dallas trustee's is never a Travis house's.
_NEAR_DEGREES = 0.5


def key_of(clue: Clue) -> str:
    """The house number and the street's name, which its mentions share however they end."""
    words = spell(clue.value).split()
    return " ".join([word for word in words if word not in ("N", "S", "E", "W")][:2])


def find_addresses(script: Script) -> Iterator[Clue]:
    done = 0
    captions: set[str] = set()
    # Where a form's labels came first, the first address after them answers the first that asks.
    asked = [
        end
        for labels, end in list_stacks(script)
        if re.search(rf"(?i){_PROPERTY_LABEL}", next((x for x in labels if "ddress" in x), ""))
    ]
    spans = dict(match.span(1) for match in _AS_LABELLED.finditer(script.prose))
    spans |= dict(match.span() for match in _ADDRESS.finditer(script.flat))
    for start, end in sorted(spans.items()):
        printed = script.flat[start:end]
        value = re.sub(
            r"(?i)(?<=[a-z]{4})(?<!blvd|pkwy)\. ", ", ", _NO_PART.sub("", printed)
        ).strip(" .,")
        if start < done:
            continue
        if not parse_address(value).key or re.match(
            r"(?i)\S+ (?:\w+ ){1,2}county,? texas", printed
        ):
            continue
        role = _find_role(script.prose[max(done, start - 220) : start], script.flat[end : end + 60])
        if any(done <= at < start < at + 900 for at in asked):
            role = PROPERTY
        elif role != PROPERTY and _is_caption(
            script, start, end, role == UNSAID or value in captions
        ):
            role = CAPTION
            captions.add(value)
        elif role == UNSAID and (
            _SUITE.search(value)
            or _OFFICE_AFTER.match(script.flat, end)
            or re.search(r"(?i)\b(?:whose|its) (?:\w+ )?address", script.before(start, 40))
        ):
            role = OFFICE
        done = end
        yield take(script, start, end, value, role, telling=2)


def _find_role(passage: str, after: str) -> str:
    lead = passage.replace("\n", " ")
    if _AFTER_LEGAL.search(lead) and not _AT_VENUE.search(lead):
        return PROPERTY
    sentence = _SENTENCE_BREAK.split(passage)[-1].replace("\n", " ")
    cues = list(_CUES.finditer(lead))
    # "Ask the servicer at" gives an office, whatever was said of the sale before it.
    if _SOLD_AT.search(sentence) and not re.search(rf"(?i)\b(?:{_PARTY}) at $", sentence):
        if not any(cue.lastgroup == "venue" for cue in _CUES.finditer(sentence)):
            return UNSAID
        # Once the venue is named, "the house at" can only be the house.
        return PROPERTY if _LAND_AT.search(sentence) else PLACE_OF_SALE
    if _is_about_land(sentence) or _UNDER_LEGAL.search(passage):
        return PROPERTY
    if not cues or len(lead) - cues[-1].end() > _REACH[kind := str(cues[-1].lastgroup)]:
        return PROPERTY if _LEGAL_FOLLOWS.match(after) else UNSAID
    # Other notices learn of a venue from this one, so its cue must be in the same sentence.
    if kind == "venue" and _MOVED_ON.search(passage, cues[-1].end()):
        return UNSAID
    if kind == "venue" and re.search(r"(?i)\blot \d", lead[cues[-1].end() :]):
        return UNSAID
    if kind == "office" and _NEXT_SENTENCE.search(passage, cues[-1].end()):
        return UNSAID
    earlier = lead[: cues[-1].start()]
    # "The applicant resides at", "the trustee's street address", "the annex, also known as".
    if kind in ("property", "home") and not _OWN_CUE.match(cues[-1][0]):
        if _AT_VENUE.search(earlier):
            return PLACE_OF_SALE
        someone = _SOMEONES.search(earlier)
        if earlier.lower().endswith("whose ") and not someone:
            return PROPERTY if _has_own_party(earlier[-110:], kind) else OFFICE
        if someone and not _has_own_party(someone[0], kind):
            # On a form, another label in between may have closed that party's entry.
            return UNSAID if someone[0].count(":") > 1 else OFFICE
    return _ROLES[kind]


def _is_about_land(sentence: str) -> bool:
    """Whether it speaks of the land, and then of nobody and nowhere else until the address."""
    if not (nouns := list(_LAND.finditer(sentence))):
        return False
    rest = sentence[nouns[-1].end() :]
    others = any(cue.lastgroup != "property" for cue in _CUES.finditer(rest))
    if others or _TURNS_AWAY.search(rest) or _AT_VENUE.search(sentence):
        return False
    # "Place of sale of property", "the trustee of the property".
    if re.search(
        r"(?i)\b(?:place|location|trustee(?!'?s? sale))\b.{0,20}$", sentence[: nouns[-1].start()]
    ):
        return False
    return bool(
        _LEADS_TO_ADDRESS.search(rest) or (nouns[-1]["legal"] and _CLOSES_LEGAL.search(rest))
    )


def _has_own_party(passage: str, kind: str) -> bool:
    """Whether the passage has moved on from another party to the lead, or to the land."""
    about = r"\blot\b|propert|\bland\b" if kind == "property" else r"decedent|defendant|respondent"
    return bool(re.search(rf"(?i){about}", passage))


def _is_caption(script: Script, start: int, end: int, unclaimed: bool) -> bool:
    """Firms mark a notice with the bare address: over its title, or beside their file number.

    At the top of a later page it may only end a sentence, unless it is `unclaimed`.
    """
    line_start = script.lines.rfind("\n", 0, start) + 1
    opening, spot = script.lines[line_start:start], script.spots[start]
    if _SUITE.search(script.flat[start:end]) or _OFFICE_AFTER.match(script.flat, end):
        return False
    numbered = _FILE_LABEL.sub("", opening).lstrip(" .'\"-")
    if _NUMBERED.match(numbered) or script.before(start, 3).strip().endswith("//"):
        return True
    if len(re.sub(r"\W", "", opening)) > 1 or re.search(r"[a-z]: $", script.before(start, 3)):
        return False
    # Alone between two sentences, it is nobody's.
    lead = script.lines[max(0, start - 80) : start]
    if _SENTENCE_END.search(lead) and not _CUES.search(lead.rpartition(". ")[2]):
        return script.lines[end : end + 6].lstrip("-0123456789").startswith("\n")
    above = _read_above(spot)
    # In the footer, under a barcode's or a file's number.
    labelled = re.fullmatch(rf"{_FILE_LABEL.pattern}{_FILE_NUMBER} ", script.before(start, 40))
    bare = re.fullmatch(rf"[^a-z]{{0,16}}{_FILE_NUMBER}", above)
    if (labelled or bare) and not _is_followed(spot):
        return True
    # A letterhead, an addressee and a signature all put a name over the address.
    if len(re.findall(r"[A-Za-z]{3,}", above)) > 1 and not _STAMP_OR_TITLE.search(above):
        return False
    # On a sheet of several notices, the margin is wherever one begins.
    if start < _CAPTION_CHARACTERS and _TITLE_FOLLOWS.match(script.lines, end):
        return not _NO_CAPTION.search(lead)
    rows = [row for row in spot.page.layout.rows if any(len(line.text) > 12 for line in row)]
    top = min(row[0].box.top for row in rows[_MARGIN_ROWS:] or rows[-1:] or [(spot.line,)])
    if spot.line.box.top <= top and (unclaimed or spot.page is script.spots[0].page):
        over = [line for row in rows for line in row if line.box.bottom < spot.line.box.top + 1]
        return not any(len(line.words) > 9 or _NO_CAPTION.search(line.text) for line in over)
    return False


def _is_followed(spot: Spot) -> bool:
    below = (row for row in spot.page.layout.rows if row[0].box.top > spot.line.box.bottom)
    return sum(any(len(line.text) > 12 for line in row) for row in below) > 2


def _read_above(spot: Spot) -> str:
    box = spot.line.box
    over = [
        line
        for line in spot.page.layout.lines
        if line.box.overlap(box) > 0
        and 0.5 < (box.top - line.box.top) / (spot.line.size or 1) < 2.5
    ]
    return max(over, key=lambda line: line.box.top).text if over else ""


def is_elsewhere(address: str, county: str | None) -> bool:
    """Whether its ZIP is too far from the county for it to be a property there."""
    place = zips.resolve(parse_address(address).zip)
    if not (county and place and place.latitude and place.longitude) or place.county == county:
        return False
    distances = [
        math.dist((place.latitude, place.longitude), (each.latitude, each.longitude))
        for each in zips.places(HOME_STATE)
        if each.county == county and each.latitude and each.longitude
    ]
    return min(distances, default=0) > _NEAR_DEGREES


def list_eligible(clues: Sequence[Clue]) -> list[Clue]:
    """Those that the document does not also give as a venue's or an office's."""
    own = {key_of(clue) for clue in clues if clue.role == PROPERTY}
    venues = {key_of(clue) for clue in clues if clue.role == PLACE_OF_SALE}
    offices = {key_of(clue) for clue in clues if clue.role == OFFICE}
    # A caption that repeats on each page may follow a signature there.
    captions = {key_of(clue) for clue in clues if clue.role == CAPTION}
    ruled_out = venues | (offices - own - captions)
    return [clue for clue in clues if key_of(clue) not in ruled_out]


def choose_address(clues: Sequence[Clue], names_property: bool, county: str | None) -> Choice:
    """An address that nothing ties to the property, or to the lead's home, is never taken."""
    eligible = list_eligible(clues)
    said = [clue for clue in eligible if clue.role in (PROPERTY, CAPTION)]
    if not names_property:
        said = [c for c in said if c.role == PROPERTY] or [c for c in eligible if c.role == HOME]
        return weigh([c for c in said if c.value == said[0].value or c.is_at(said[0])], key_of, _IT)
    here = [clue for clue in said if not is_elsewhere(clue.value, county)]
    if here:
        keys = set(map(key_of, here))
        repeats = [
            clue for clue in eligible if clue.role in (UNSAID, HOME) and key_of(clue) in keys
        ]
        # The fullest mention first.
        here = sorted(here + repeats, key=lambda clue: not parse_address(clue.value).zip)
        choice = weigh(here, key_of, _IT)
        if choice.clue and not parse_address(choice.clue.value).zip:
            return Choice(next(clue for clue in here if key_of(clue) == key_of(choice.clue)))
        return choice
    if far := next((clue for clue in said if clue.role == PROPERTY), None):
        return Choice(doubt=f"{far.value} is not in {county} County")
    if both := next((clue for clue in clues if clue.role == PROPERTY), None):
        return Choice(doubt=f"{both.value} is also given as the place of sale")
    for clue in eligible:
        place = zips.resolve(parse_address(clue.value).zip) if clue.role == UNSAID else None
        if place and place.county == county:
            return Choice(doubt=f"nothing says whether {clue.value} is the property")
    return Choice()
