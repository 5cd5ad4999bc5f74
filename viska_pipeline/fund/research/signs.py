"""The places in a note where a publisher signs: masthead, disclosures, credits and addresses."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import filterfalse, islice
from typing import Literal, NamedTuple

from viska_pipeline.fund.research import houses
from viska_pipeline.fund.research.houses import NAME, trim

Sign = Literal[
    "masthead", "disclosure", "maker", "issuer", "copyright", "entity", "credit", "mail", "web"
]

_CUES_AT_EACH_END = 80

_FORM = (
    r"(?: \([\w .]{2,20}\))?,? (?:& )?(?:Co\.?,? |Pte\.? |Pvt\.? |Pty\.? )?"
    r"(?i:Limited|Ltd|L\.?L\.?[CP]|Inc|Incorporated|Corp|Corporation|plc|GmbH|AG|AB|ASA|S\.?A"
    r"|N\.V|L\.P|Bhd|Berhad|Company|Co)\b\.?"
)
_PARTY = rf"(?P<name>{NAME})(?:{_FORM})?(?: \([^()]{{1,40}}\))?,?"
_YEARS = r"(?:19|20)\d\d(?: ?[-–] ?\d{2,4})?[,.]? ?"
_DESK = (
    r"(?i:(?:(?:global|equity|credit|macro|investment|institutional|retail|fixed income) ){0,3}"
    r"(?:research|securities|sekuritas|capital markets|equities)"
    r"(?: (?:research )?(?:cent(?:er|re)|institute))?)"
)
# Only a firm that deals in securities or advises on them has one.
_LICENCE = r"FINRA|SIPC|AFSL|CIRO|IIROC|BaFin|AMF|SEBI Reg|Financial Conduct Authority"
# Each pattern is tried only near its cue, since a search for a name alone starts at every capital.
_PATTERNS: list[tuple[Sign, str, str]] = [
    (
        "disclosure",
        r" seeks? to do business",
        rf"{_PARTY}(?: and(?:/or)? its [a-z ]{{5,25}})? (?:do(?:es)?|may)(?: and|,)?"
        r"(?: may| or)? seeks? to do business",
    ),
    (
        "issuer",
        r" its (?:affiliates|associates|subsidiaries)",
        rf"{_PARTY} (?:and|or|and ?/ ?or|nor)(?: any of)? its (?:affil|associ|subsid)",
    ),
    (
        "issuer",
        r" (?:is|are) (?:an? )?(?:regulated|authori[sz]ed|registered|licensed|member|SEBI)",
        rf"{_PARTY} (?:is|are) (?:an? )?(?:regulated|authori[sz]ed|licensed|member|SEBI"
        r"|registered(?! trade| service))",
    ),
    (
        "issuer",
        r"(?:repared|ssued|roduced|ublished) by ",
        r"(?i:(?:report|research|document|publication|material|note|communication)"
        r" (?:is|was|has been)(?: \w+ and)? |(?:^|\| ))"
        rf"(?i:prepared|issued|produced|published) by (?:the )?(?P<name>{NAME})",
    ),
    (
        "maker",
        r"(?:repared|ssued|roduced|ublished|rovided|rinted) by:? ",
        r"(?:(?i:this (?:\w+ ){0,2}(?:report|research|document|publication|note)"
        r" (?:is|was|has been)(?: \w+ and)? (?:prepared|issued|produced|published|provided))"
        rf"|Published(?: (?:&|and) [Pp]rinted)?) by:? "
        rf"(?:analysts (?:\w+ by|of|at) )?(?:the )?(?P<name>{NAME})",
    ),
    (
        "maker",
        _LICENCE,
        rf"{_PARTY}(?<=[a-zA-Z.,)])(?: \|)? (?:(?:which )?is (?:an? )?)?"
        r"(?:(?i:members?)(?: of)?:? |(?:authori[sz]ed and )?(?:regulated|supervised)"
        r"(?: in the [\w ]{2,14})? by |registered with "
        rf"|\(?A[BC]N:? [\d ]{{9,15}}\)?,? ?|\()?(?:the )?(?:NYSE, )?(?:{_LICENCE})",
    ),
    (
        "copyright",
        r"©|Copyright|COPYRIGHT|copyright|\([cC]\) ?20",
        rf"(?:(?:©|(?i:copyright)|\([cC]\)(?= ?20)),? ?){{1,2}}(?:{_YEARS})?(?:by )?"
        rf"(?:ed material of (?:the )?)?(?P<name>{NAME})",
    ),
    (
        "credit",
        r"Sources?:",
        rf"Sources?:[^|]{{0,120}}?(?P<name>{NAME})(?: \(\w+\))?"
        r"(?: (?:estimates|forecasts|research|analysis)|(?<=Research)|(?<=Estimates))",
    ),
    (
        "entity",
        r"(?i:Securities|Capital|Research|Brok|Advis[eo]r|Equities|Analytics|Investment Bank)",
        rf"(?P<name>{NAME}){_FORM}",
    ),
]
_SIGNS = [(sign, re.compile(cue), re.compile(pattern)) for sign, cue, pattern in _PATTERNS]
_NEAR = 130
_DEFINES = re.compile(r"""\((?:[a-z ]{0,30})["“]([A-Z][^"”()]{1,20})["”]""")
_DEFINED = re.compile(rf"(?P<name>{NAME}(?:, {NAME})?)(?:{_FORM})? $")
_MASTHEAD = re.compile(
    rf"(?:^|  |\| )(?P<name>{NAME}?)(?: [|·•–—-] |  | )(?:{_DESK})(?P<form>{_FORM})?(?:$|  | \|)"
)
_DOMAIN = r"((?:[a-z0-9-]{1,40}\.){1,4}[a-z]{2,12})\b"
_MAIL = re.compile(rf"(?<=\w)@{_DOMAIN}", re.I)
_DESK_ADDRESS = re.compile(r"(?:research|info|contact|support|service|care|sales)\w*@")
_WEB = re.compile(rf"(?:www\.|https?://(?:www\.)?){_DOMAIN}", re.I)
_SUFFIX = re.compile(r"(?:\.(?:com?|net|org|or|ne))?\.[a-z]+$")
_NO_HOUSE = re.compile(
    r"(?:^|\.)(?:gov|edu|ac|gmail|googlemail|outlook|hotmail|yahoo|icloud|proton|protonmail|qq|163"
    r"|bloomberg|linkedin|twitter|facebook|youtube|github)(?:\.|$)"
)
# A copy is stamped with whoever received it or passed it on.
_STAMP = re.compile(
    r"(?:exclusive|sole|personal) use of"
    r"|(?:downloaded|accessed|(?<!& )(?<!and )printed) (?:by|from|on|via|for)\b"
    r"|(?:prepared|intended|provided|licensed) (?:\w+ )?(?:for|to)\b|courtesy of|brought to you"
    r"|(?:distributed|delivered|disseminated|provided|made available) "
    r"(?:to|via|through|by(?<!.{45}))\b",
    re.I,
)
# Every stamp holds one of these, which are far quicker to look for.
_STAMP_CUE = re.compile(
    r"ed (?:by|from|on|via|for|to|thr|\w+ (?:for|to))|use of|courtesy|brought|available"
)
_LONGEST_STAMP = 200
_VENDOR = re.compile(r"\b(?:data|index|indices|GICS|photo|image|sources?|permission from)\b", re.I)
LISTED = re.compile(
    rf"(?P<name>{NAME})(?:{_FORM})?[ |]{{1,3}}(?:\((?:[A-Z\d]{{1,6}}[ .][A-Z]{{1,2}}\b"
    r"|\d{4}(?!\d*-[A-Z]\))"
    r"|(?:Ticker|[A-Z]{3,8}|Nasdaq): ?[A-Z\d])|(?:NYSE|NASDAQ): ?[A-Z])"
)


class Claim(NamedTuple):
    sign: Sign
    house: str
    printed: str


def flow(page: str) -> str:
    """One line, in which ` | ` ends whatever is not a wrapped sentence."""
    lines = (line.strip() for line in page.splitlines())
    kept = (_cut_stamp(line) for line in lines if line)
    return re.sub(r" {2,}", " | ", "".join(f"{one}{' ' if one[70:] else ' | '}" for one in kept))


def _cut_stamp(line: str) -> str:
    """Keep what stands before the stamp, which is often the footer that it was printed beside."""
    found = _STAMP_CUE.search(line.lower()) and _STAMP.search(line)
    if not found:
        return line
    rest = f" | {line[found.end() + 100 :]}" if len(line) > _LONGEST_STAMP else ""
    return line[: found.start()] + rest


def drop_watermarks(pages: Sequence[str]) -> Sequence[str]:
    """A person's address on every page, alone in its domain, is the reader's and no analyst's."""
    on_page = [{*_list_addresses(page)} for page in pages]
    domains = Counter(address.partition("@")[2] for address in set().union(*on_page))
    everywhere = set.intersection(*on_page) if pages[1:] else set()
    alone = (address for address in everywhere if domains[address.partition("@")[2]] == 1)
    if not (stamps := set(filterfalse(_DESK_ADDRESS.search, alone))):
        return pages

    def is_own(line: str) -> bool:
        return "©" in line or stamps.isdisjoint(_list_addresses(line))

    return ["\n".join(filter(is_own, page.splitlines())) for page in pages]


def _list_addresses(text: str) -> Iterator[str]:
    for found in _MAIL.finditer(text):
        yield (text[max(0, found.start() - 40) : found.start()].split()[-1] + found[0]).lower()


def read_mastheads(first_page: str) -> Iterator[Claim]:
    lines = [_cut_stamp(line.strip())[:300] for line in first_page.splitlines() if line.strip()]
    for line in dict.fromkeys((*lines[:4], *lines[-3:])):
        found = _MASTHEAD.search(line)
        # A sector heads a note too, and its name is a word that the prose uses.
        if found and (house := trim(found["name"])) and f" {house.lower()} " not in first_page:
            entity = houses.drop_legal_form(found[0].strip(" |"))
            yield Claim("masthead", house, entity if found["form"] else house)


def read_claims(text: str) -> Iterator[Claim]:
    for sign, cue, pattern in _SIGNS:
        done = 0
        cues = list(cue.finditer(text))
        for near in (*cues[:_CUES_AT_EACH_END], *cues[_CUES_AT_EACH_END:][-_CUES_AT_EACH_END:]):
            if near.start() < done:
                continue
            start = max(done, near.start() - _NEAR)
            for found in pattern.finditer(text, start, near.end() + _NEAR):
                if not found.start() <= near.start() < found.end():
                    continue
                done = found.end()
                lead_in = text[max(0, found.start() - 60) : found.start()].rpartition("|")[2]
                if sign == "copyright" and _VENDOR.search(lead_in):
                    continue
                if house := trim(found["name"]):
                    yield Claim(sign, house, house)


def read_domains(text: str) -> Counter[tuple[Sign, str]]:
    """An address counts once however often it is printed, as a stamp is on every page."""
    mails = sorted({*_list_addresses(text)})
    seen: list[tuple[Sign, str]] = [("mail", address.rpartition("@")[2]) for address in mails]
    seen += [("web", host.lower()) for host in _WEB.findall(text)]
    return Counter((sign, domain) for sign, host in seen if (domain := find_house_domain(host)))


def find_house_domain(host: str) -> str | None:
    """A host without its subdomains, unless it is one that no house has for its own."""
    if _NO_HOUSE.search(host) or not (suffix := _SUFFIX.search(host)):
        return None
    label = host[: suffix.start()].rpartition(".")[2]
    return None if label in houses.TRADES else label + suffix[0]


def read_short_forms(text: str) -> dict[str, str]:
    """`Fenwick Securities Ltd ("FSL")` says who FSL is."""
    defined: dict[str, str] = {}
    for cue in islice(_DEFINES.finditer(text), _CUES_AT_EACH_END):
        found = _DEFINED.search(text, max(0, cue.start() - _NEAR), cue.start())
        if found and (house := trim(found["name"])) and house[0] == cue[1][0]:
            defined.setdefault(trim(cue[1]), house)
    return defined
