"""Who published a note, weighed from every place in it where a publisher signs."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import starmap

from viska_pipeline.fund.research import houses, signs
from viska_pipeline.fund.research.authors import find_author, find_school
from viska_pipeline.fund.research.houses import Brokers, squash, trim
from viska_pipeline.fund.research.signs import Claim, Sign

# What a sign is worth the first time, and at most when it is repeated.
_WORTH: dict[Sign, tuple[int, int]] = {
    "masthead": (4, 4),
    "disclosure": (7, 8),
    "maker": (4, 5),
    "issuer": (2, 4),
    "copyright": (3, 6),
    "entity": (2, 2),
    "credit": (2, 3),
    "mail": (3, 5),
    "web": (1, 3),
}
_VOUCHING = {"disclosure", "maker", "mail"}
_ENOUGH = 4
_LEAD = 1.4
# A house signs at the front and in the back matter. The middle of a long report adds only time.
_PAGES_AT_EACH_END = 10
_PAGE_CHARACTERS = 20_000
_MOST_NAMES = 60


def _weigh(sign: Sign, times: int) -> int:
    return min(_WORTH[sign][0] + times - 1, _WORTH[sign][1])


@dataclass(frozen=True)
class Publisher:
    name: str | None
    """None in doubt."""
    marks: tuple[str, ...] = ()
    """What another note of the house would carry too: `mail:DOMAIN` and `house:NAME`."""


@dataclass
class _Candidate:
    claims: list[Claim] = field(default_factory=list)
    domains: Counter[tuple[Sign, str]] = field(default_factory=Counter)
    presence: int = 0
    known: str | None = None

    @property
    def signs(self) -> set[Sign]:
        return {claim.sign for claim in self.claims} | {sign for sign, _ in self.domains}

    @property
    def weight(self) -> int:
        times = Counter(claim.sign for claim in self.claims)
        times.update(sign for sign, _ in self.domains.elements())
        if times["maker"]:  # One sentence often gives both.
            del times["issuer"]
        return sum(starmap(_weigh, times.items())) + self.presence

    @property
    def is_proven(self) -> bool:
        """A data vendor's notice can weigh enough, but it stands in the back matter alone."""
        is_vouched = self.presence or self.signs & _VOUCHING or len(self.signs) > 2
        return self.weight >= _ENOUGH and bool(is_vouched)

    @property
    def spellings(self) -> list[str]:
        """The weightiest first."""
        votes: Counter[str] = Counter()
        for (sign, house), times in Counter(claim[:2] for claim in self.claims).items():
            votes[house] += _weigh(sign, times)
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


def owns(house: str, domain: str) -> bool:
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


def _gather(claims: Iterable[Claim], text: str, brokers: Brokers) -> list[_Candidate]:
    """One candidate for a house's brands and legal entities."""
    by_house = defaultdict(list)
    for claim in claims:
        by_house[claim.house].append(claim)
    ranked = sorted(by_house, key=lambda house: (-_Candidate(by_house[house]).weight, house))
    short_forms = signs.read_short_forms(text)
    candidates: list[_Candidate] = []
    for printed in ranked[:_MOST_NAMES]:
        house = printed
        if text.count(f"{house}s") * 2 > text.count(house):  # A misprint.
            house += "s"
        elif not _is_same(full := short_forms.get(house, house), house):
            house = full
        its = [
            one if house == printed else Claim(one.sign, house, house) for one in by_house[printed]
        ]
        _join(candidates, house, brokers).claims += its
    return candidates


def _join(candidates: list[_Candidate], house: str, brokers: Brokers) -> _Candidate:
    """The candidate that a house belongs to, which is added if there is none."""
    known = houses.recognise(house, brokers)
    for one in filter(lambda one: one.claims, candidates):
        if known == one.known if known and one.known else _is_same(one.claims[0].house, house):
            return one
    candidates.append(_Candidate(known=known))
    return candidates[-1]


def spell_domain(domain: str, text: str) -> str | None:
    """The house whose name a domain is, as the note prints it."""
    letters = "[ .&-]{0,3}".join(squash(domain.partition(".")[0]))
    found = re.finditer(rf"(?<![\w@./])(?=[A-Z])(?i:{letters})(?![\w@]|\.\w)", text)
    return next(filter(None, (trim(each[0]) for each in found)), None)


def _add_domains(candidates: list[_Candidate], text: str, brokers: Brokers) -> None:
    for (sign, domain), times in signs.read_domains(text).most_common(_MOST_NAMES):
        owners = (one for one in candidates if any(owns(each, domain) for each in one.spellings))
        owner = next(owners, None)
        if not owner and sign == "mail":
            if house := spell_domain(domain, text):
                owner = _join(candidates, house, brokers)
                owner.claims.append(Claim("entity", house, house))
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
    clean = signs.drop_watermarks([page[:_PAGE_CHARACTERS] for page in ends])
    flowed = [*map(signs.flow, clean)]
    text = " | ".join(flowed)
    candidates = _gather((*signs.read_mastheads(clean[0]), *signs.read_claims(text)), text, brokers)
    _add_domains(candidates, text, brokers)
    listed = [f" {found['name'].lower()} " for found in signs.LISTED.finditer(flowed[0][:1500])]
    candidates = [one for one in candidates if not _is_subject(one, listed)]
    lowered = [page.lower() for page in flowed]
    for one in candidates:
        spellings = [house.lower() for house in one.spellings[:3]]
        on = [any(house in page for house in spellings) for page in lowered]
        # The name at the very head of a note is its letterhead.
        is_head = any(lowered[0].startswith(house) for house in spellings)
        one.presence = (
            on[0]
            + (is_head and bool(one.signs & {"entity", "credit"}))
            + 2 * (len(on) > 1 and sum(on) > 0.7 * len(on))
        )
    ranked = sorted(candidates, key=lambda one: -one.weight)
    best = ranked[0] if ranked else _Candidate()
    if not best.is_proven and (school := find_school(flowed)):
        return Publisher(school, (houses.mark(school),))
    if not best.domains and best.weight < _ENOUGH and "entity" not in best.signs:
        return Publisher(find_author(flowed))
    close = (one for one in ranked[1:] if one.weight * _LEAD > best.weight)
    # A firm that is merely named is no rival to one that signs.
    if rivals := [one for one in close if one.signs != {"entity"} or best.signs == {"entity"}]:
        # Either may be the publisher, so only a note that carries them all is its like.
        together = sorted(mark for one in (best, *rivals) for mark in one.marks)
        return Publisher(None, ("+".join(together),))
    return Publisher(best.name if best.is_proven else None, tuple(best.marks))
