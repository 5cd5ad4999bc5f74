"""Who sent a message, and which research house that names."""

import re
from dataclasses import dataclass

from viska_pipeline.fund.research import houses
from viska_pipeline.fund.research.houses import Brokers
from viska_pipeline.fund.research.publisher import Publisher, owns, spell_domain
from viska_pipeline.fund.research.signs import find_house_domain

# Mail providers and distributors, whose domains carry the mail of many houses.
_CARRIERS = re.compile(
    r"(?:fastmail|aol|gmx|me|live|msn|zoho|substack|beehiiv|mailchimp|mailchimpapp|bluematrix"
    r"|factset|refinitiv|lseg|alpha-?sense|smartkarma|research-?tree)\."
)


def find_own_domain(host: str) -> str | None:
    """`fenwick.example` of `mail.fenwick.example`. None for a domain that strangers share."""
    domain = find_house_domain(host)
    return domain if domain and not _CARRIERS.match(domain) else None


@dataclass(frozen=True)
class Sender:
    address: str
    name: str = ""
    publisher: str | None = None
    """What the manager calls its house."""

    @property
    def host(self) -> str:
        return self.address.rpartition("@")[2]

    @property
    def domain(self) -> str | None:
        return find_own_domain(self.host)

    def works_with(self, address: str) -> bool:
        return self.address == address or Sender(address).domain == (self.domain or "")

    def find_house(self, text: str, brokers: Brokers) -> Publisher:
        """Anyone can choose a display name, so it counts only as the spelling of the domain."""
        if self.publisher:
            name = houses.recognise(self.publisher, brokers) or self.publisher
            return Publisher(name, (houses.mark(name),))
        if not (domain := self.domain):
            return Publisher(None)
        label, shown = domain.partition(".")[0], houses.trim(self.name)
        spelled = spell_domain(domain, text) or (shown if shown and owns(shown, domain) else None)
        spelled = spelled or label.replace("-", " ").title()
        name = houses.recognise(label, brokers) or houses.recognise(spelled, brokers) or spelled
        return Publisher(name, (houses.mark(name), f"mail:{domain}"))

    def confirm(self, signed: Publisher, text: str, brokers: Brokers) -> Publisher:
        """A note's own signature comes first, since a desk also passes on other houses' notes."""
        house, domain = self.find_house(text, brokers), self.domain
        if signed.name:
            if not (domain and owns(signed.name, domain)):
                return signed
            return Publisher(signed.name, tuple(sorted({*signed.marks, f"mail:{domain}"})))
        theirs = {mark for marks in signed.marks for mark in marks.split("+")}
        is_anothers = any(mark.startswith("mail:") for mark in theirs)
        if not house.name or (is_anothers and theirs.isdisjoint(house.marks)):
            return signed
        return house
