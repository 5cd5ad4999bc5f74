"""Who published a note, weighed from every place in it where a publisher signs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

from viska_pipeline.fund.research import houses
from viska_pipeline.fund.research.houses import Brokers, squash, trim

Sign = Literal["masthead", "disclosure", "issuer", "copyright", "entity", "credit", "mail", "web"]

# What a sign is worth the first time, and at most when it is repeated.
_WORTH: dict[Sign, tuple[int, int]] = {
    "masthead": (4, 4),
    "disclosure": (7, 8),
    "issuer": (2, 4),
    "copyright": (3, 6),
    "entity": (2, 2),
    "credit": (2, 3),
    "mail": (3, 5),
    "web": (1, 3),
}
_ENOUGH = 4
_LEAD = 1.4
# A house signs at the front and in the back matter. The middle of a long report adds only time.
_PAGES_AT_EACH_END = 10
_PAGE_CHARACTERS = 20_000
_MOST_NAMES = 60
_CUES_AT_EACH_END = 80

_WORD = r"[A-ZÀ-Þ](?:\.[A-Z]){0,3}[\w'’&-]{0,30}(?:(?<=\b[A-Z])\.)?"
_NAME = rf"(?<![\w.&'’-]){_WORD}(?: (?:& |of |de )?{_WORD}){{0,6}}"
_FORM = (
    r"(?: \([\w .]{2,20}\))?,? (?:& )?(?:Co\.?,? |Pte\.? |Pvt\.? |Pty\.? )?"
    r"(?i:Limited|Ltd|L\.?L\.?[CP]|Inc|Incorporated|Corp|Corporation|plc|GmbH|AG|AB|ASA|S\.?A"
    r"|N\.V|L\.P|Bhd|Berhad|Company|Co)\b\.?"
)
_PARTY = rf"(?P<name>{_NAME})(?:{_FORM})?(?: \([^()]{{1,40}}\))?,?"
_YEARS = r"(?:19|20)\d\d(?: ?[-–] ?\d{2,4})?[,.]? ?"
_DESK = (
    r"(?i:(?:(?:global|equity|credit|macro|investment|institutional|retail|fixed income) ){0,3}"
    r"(?:research|securities|capital markets|equities))"
)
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
        rf"(?i:prepared|issued|produced|published) by (?:the )?(?P<name>{_NAME})",
    ),
    (
        "copyright",
        r"©|Copyright|COPYRIGHT|copyright|\([cC]\) ?20",
        rf"(?:(?:©|(?i:copyright)|\([cC]\)(?= ?20)),? ?){{1,2}}(?:{_YEARS})?(?:by )?"
        rf"(?:ed material of (?:the )?)?(?P<name>{_NAME})",
    ),
    (
        "credit",
        r"Sources?:",
        rf"Sources?:[^|]{{0,120}}?(?P<name>{_NAME})(?: \(\w+\))?"
        r"(?: (?:estimates|forecasts|research|analysis)|(?<=Research)|(?<=Estimates))",
    ),
    (
        "entity",
        r"(?i:Securities|Capital|Research|Brok|Advis[eo]r|Equities|Analytics)",
        rf"(?P<name>{_NAME}){_FORM}",
    ),
]
_SIGNS = [(sign, re.compile(cue), re.compile(pattern)) for sign, cue, pattern in _PATTERNS]
_NEAR = 130
_DEFINES = re.compile(r"""\((?:[a-z ]{0,30})["“]([A-Z][^"”()]{1,20})["”]""")
_DEFINED = re.compile(rf"(?P<name>{_NAME}(?:, {_NAME})?)(?:{_FORM})? $")
_MASTHEAD = re.compile(
    rf"(?:^|  |\| )(?P<name>{_NAME}?)(?: [|·•–—-] |  | )(?:{_DESK})(?P<form>{_FORM})?(?:$|  | \|)"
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
    r"(?:exclusive|sole|personal) use of|(?:downloaded|accessed|printed) (?:by|from|on|via|for)\b"
    r"|(?:prepared|intended|provided|licensed) (?:\w+ )?(?:for|to)\b|courtesy of|brought to you"
    r"|(?:distributed|delivered|disseminated|provided|made available) "
    r"(?:to|via|through|by(?<!.{45}))\b",
    re.I,
)
_LONGEST_STAMP = 200
_VENDOR = re.compile(r"\b(?:data|index|indices|GICS|photo|image|sources?|permission from)\b", re.I)
_LISTED = re.compile(
    rf"(?P<name>{_NAME})(?:{_FORM})?[ |]{{1,3}}(?:\((?:[A-Z\d]{{1,6}}[ .][A-Z]{{1,2}}\b|\d{{4}}"
    r"|(?:Ticker|[A-Z]{3,8}|Nasdaq): ?[A-Z\d])|(?:NYSE|NASDAQ): ?[A-Z])"
)


@dataclass(frozen=True)
class Publisher:
    name: str | None
    """None in doubt."""
    marks: tuple[str, ...] = ()
    """What another note of the house would carry too: `mail:DOMAIN` and `house:NAME`."""


class _Claim(NamedTuple):
    sign: Sign
    house: str
    printed: str


@dataclass
class _Candidate:
    claims: list[_Claim] = field(default_factory=list)
    domains: Counter[tuple[Sign, str]] = field(default_factory=Counter)
    presence: int = 0
    known: str | None = None

    def answers_to(self, house: str) -> bool:
        return _is_same(self.claims[0].house, house)

    @property
    def signs(self) -> set[Sign]:
        return {claim.sign for claim in self.claims} | {sign for sign, _ in self.domains}

    @property
    def weight(self) -> int:
        signs = Counter(claim.sign for claim in self.claims)
        for (sign, _), times in self.domains.items():
            signs[sign] += times
        worth = (min(_WORTH[sign][0] + times - 1, _WORTH[sign][1]) for sign, times in signs.items())
        return sum(worth) + self.presence

    @property
    def is_proven(self) -> bool:
        """A data vendor's notice can weigh enough, but it stands in the back matter alone."""
        is_vouched = self.presence or self.signs & {"disclosure", "mail"} or len(self.signs) > 2
        return self.weight >= _ENOUGH and bool(is_vouched)

    @property
    def spellings(self) -> list[str]:
        """The weightiest first."""
        votes: Counter[str] = Counter()
        for (sign, house), times in Counter(claim[:2] for claim in self.claims).items():
            votes[house] += min(_WORTH[sign][0] + times - 1, _WORTH[sign][1])
        return sorted(votes, key=lambda house: (-votes[house], len(house), house))

    @property
    def name(self) -> str | None:
        """A house that signs only as a legal entity goes by that entity's name."""
        if self.known or not self.claims:
            return self.known
        house, *others = self.spellings
        house = next((one for one in others if _extends(one, house)), house)
        heads = (claim.printed for claim in self.claims if claim.sign == "masthead")
        return next(heads, house) if self.signs <= {"masthead", "entity"} else house

    @property
    def marks(self) -> list[str]:
        mails = {f"mail:{domain}" for sign, domain in self.domains if sign == "mail"}
        return sorted(mails | {houses.mark(name) for name in (self.name,) if name})


def _flow(page: str) -> str:
    """One line, in which ` | ` ends whatever is not a wrapped sentence."""
    lines = (line.strip() for line in page.splitlines())
    kept = (_cut_stamp(line) for line in lines if line)
    return re.sub(r" {2,}", " | ", "".join(f"{one}{' ' if one[70:] else ' | '}" for one in kept))


def _cut_stamp(line: str) -> str:
    """Keep what stands before the stamp, which is often the footer that it was printed beside."""
    found = _STAMP.search(line)
    if not found:
        return line
    return line[: found.start()] + (" | " + line[found.end() + 100 :]) * (
        len(line) > _LONGEST_STAMP
    )


def _drop_watermarks(pages: Sequence[str]) -> Sequence[str]:
    """A person's address on every page, alone in its domain, is the reader's and no analyst's."""
    on_page = [{*_list_addresses(page)} for page in pages]
    domains = Counter(address.partition("@")[2] for address in set().union(*on_page))
    everywhere = set.intersection(*on_page) if pages[1:] else set()
    stamps = {
        address
        for address in everywhere
        if domains[address.partition("@")[2]] == 1 and not _DESK_ADDRESS.search(address)
    }
    if not stamps:
        return pages
    return [
        "\n".join(
            line
            for line in page.splitlines()
            if "©" in line or stamps.isdisjoint(_list_addresses(line))
        )
        for page in pages
    ]


def _list_addresses(text: str) -> Iterator[str]:
    for found in _MAIL.finditer(text):
        yield (text[max(0, found.start() - 40) : found.start()].split()[-1] + found[0]).lower()


def _read_mastheads(first_page: str) -> Iterator[_Claim]:
    lines = [_cut_stamp(line.strip())[:300] for line in first_page.splitlines() if line.strip()]
    for line in dict.fromkeys((*lines[:4], *lines[-3:])):
        found = _MASTHEAD.search(line)
        # A sector heads a note too, and its name is a word that the prose uses.
        if found and (house := trim(found["name"])) and f" {house.lower()} " not in first_page:
            entity = houses.drop_legal_form(found[0].strip(" |"))
            yield _Claim("masthead", house, entity if found["form"] else house)


def _read_claims(text: str) -> Iterator[_Claim]:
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
                    yield _Claim(sign, house, house)


def _read_domains(text: str) -> Counter[tuple[Sign, str]]:
    """An address counts once however often it is printed, as a stamp is on every page."""
    found: Counter[tuple[Sign, str]] = Counter()
    mails = sorted({*_list_addresses(text)})
    seen: list[tuple[Sign, str]] = [("mail", address.rpartition("@")[2]) for address in mails]
    seen += [("web", host.lower()) for host in _WEB.findall(text)]
    for sign, host in seen:
        if not _NO_HOUSE.search(host) and (suffix := _SUFFIX.search(host)):
            label = host[: suffix.start()].rpartition(".")[2]
            if label not in houses.TRADES:
                found[sign, label + suffix[0]] += 1
    return found


def _begins(short: str, long: str) -> bool:
    """Whether `long` starts with the whole words of `short`, however they are spaced."""
    words = re.split(r"[ -]", long)
    return any(squash("".join(words[: at + 1])) == squash(short) for at in range(len(words)))


def _extends(short: str, long: str) -> bool:
    """A house runs its name into one word with its trade: Fenwickgroup, or FWKI for FWK."""
    first = short.split()[0]
    tail = long.removeprefix(first) if long.startswith(first) and len(first) > 2 else ""
    return tail in houses.TRADES or (tail.isalpha() and long.isupper() and len(tail) <= 3)


def _abbreviates(short: str, house: str) -> bool:
    """CMS for China Merchants Securities, whose last word the house's name has lost."""
    initials = "".join(word[0] for word in house.split() if word[0].isupper()).lower()
    return len(initials) > 1 and squash(short) in (initials, f"{initials}s")


def _owns(house: str, domain: str) -> bool:
    label, name = squash(domain.partition(".")[0]), squash(house)
    return (
        label == name
        or (len(name) > 2 and label.startswith(name))
        or _begins(label, house)
        or _abbreviates(label, house)
    )


def _is_same(head: str, house: str) -> bool:
    words, others = (f" {name.lower().replace('-', ' ')} " for name in (head, house))
    pairs = ((head, house), (house, head))
    return (
        words in others
        or others in words
        or any(_begins(*p) or _extends(*p) or _abbreviates(*p) for p in pairs)
    )


def _read_short_forms(text: str) -> dict[str, str]:
    """`Fenwick Securities Ltd ("FSL")` says who FSL is."""
    defined: dict[str, str] = {}
    for cue in islice(_DEFINES.finditer(text), _CUES_AT_EACH_END):
        found = _DEFINED.search(text, max(0, cue.start() - _NEAR), cue.start())
        if found and (house := trim(found["name"])) and house[0] == cue[1][0]:
            defined.setdefault(trim(cue[1]), house)
    return defined


def _gather(claims: Iterable[_Claim], text: str, brokers: Brokers) -> list[_Candidate]:
    """One candidate for a house's brands and legal entities."""
    by_house = defaultdict(list)
    for claim in claims:
        by_house[claim.house].append(claim)
    ranked = sorted(by_house, key=lambda house: (-_Candidate(by_house[house]).weight, house))
    short_forms = _read_short_forms(text)
    candidates: list[_Candidate] = []
    for printed in ranked[:_MOST_NAMES]:
        house = printed
        if text.count(f"{house}s") * 2 > text.count(house):  # A misprint.
            house += "s"
        elif not _is_same(full := short_forms.get(house, house), house):
            house = full
        its = [
            one if house == printed else _Claim(one.sign, house, house) for one in by_house[printed]
        ]
        _join(candidates, house, brokers).claims += its
    return candidates


def _join(candidates: list[_Candidate], house: str, brokers: Brokers) -> _Candidate:
    """The candidate that a house belongs to, which is added if there is none."""
    known = houses.recognise(house, brokers)
    for one in candidates:
        if one.claims and (known == one.known if known and one.known else one.answers_to(house)):
            return one
    candidates.append(_Candidate(known=known))
    return candidates[-1]


def _spell(domain: str, text: str) -> str | None:
    """The house whose name a domain is, as the note prints it."""
    letters = "[ .&-]{0,3}".join(squash(domain.partition(".")[0]))
    found = re.finditer(rf"(?<![\w@./])(?=[A-Z])(?i:{letters})(?![\w@]|\.\w)", text)
    return next(filter(None, (trim(each[0]) for each in found)), None)


def _add_domains(candidates: list[_Candidate], text: str, brokers: Brokers) -> None:
    for (sign, domain), times in _read_domains(text).most_common(_MOST_NAMES):
        owners = (one for one in candidates if any(_owns(each, domain) for each in one.spellings))
        owner = next(owners, None)
        if not owner and sign == "mail":
            if house := _spell(domain, text):
                owner = _join(candidates, house, brokers)
                owner.claims.append(_Claim("entity", house, house))
            else:
                candidates.append(owner := _Candidate())
        if owner:
            owner.domains[sign, domain] += times


def _is_subject(candidate: _Candidate, listed: Sequence[str]) -> bool:
    """Printed with its ticker on page one. A house that lists its own shares also discloses."""
    if "disclosure" in candidate.signs:
        return False
    return any(f" {house.lower()} " in name for house in candidate.spellings for name in listed)


def find_publisher(pages: Sequence[str], brokers: Brokers) -> Publisher:
    """`pages` are as printed, with their running headers and footers."""
    ends = [*pages[:_PAGES_AT_EACH_END], *pages[_PAGES_AT_EACH_END:][-_PAGES_AT_EACH_END:]]
    clean = _drop_watermarks([page[:_PAGE_CHARACTERS] for page in ends])
    flowed = [*map(_flow, clean)]
    text = " | ".join(flowed)
    candidates = _gather((*_read_mastheads(clean[0]), *_read_claims(text)), text, brokers)
    _add_domains(candidates, text, brokers)
    listed = [f" {found['name'].lower()} " for found in _LISTED.finditer(flowed[0][:1500])]
    candidates = [one for one in candidates if not _is_subject(one, listed)]
    lowered = [page.lower() for page in flowed]
    for one in candidates:
        spellings = [house.lower() for house in one.spellings[:3]]
        on = [any(house in page for house in spellings) for page in lowered]
        one.presence = on[0] + 2 * (len(on) > 1 and sum(on) > 0.7 * len(on))
    ranked = sorted(candidates, key=lambda one: -one.weight)
    if not ranked:
        return Publisher(None)
    best = ranked[0]
    if not best.domains and best.weight < _ENOUGH and "entity" not in best.signs:
        return Publisher(None)
    close = (one for one in ranked[1:] if one.weight * _LEAD > best.weight)
    # A firm that is merely named is no rival to one that signs.
    if rivals := [one for one in close if one.signs != {"entity"} or best.signs == {"entity"}]:
        # Either may be the publisher, so only a note that carries them all is its like.
        together = sorted(mark for one in (best, *rivals) for mark in one.marks)
        return Publisher(None, ("+".join(together),))
    return Publisher(best.name if best.is_proven else None, tuple(best.marks))
