"""When a pull is finished, and what it does to the deeds that its ZIP has."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from viska_pipeline.realestate.buyers.deeds.rows import Deed
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.replacing import Offered, Stored, judge

Status = Literal[
    "gathering", "current", "replaced", "held", "declined", "incomplete", "empty", "outdated",
    "undone",
]  # fmt: skip


@dataclass(frozen=True)
class Pull:
    pull_id: int
    zip: str
    batch_id: str | None
    expected_chunks: int | None
    status: Status
    reason: str | None
    deeds: int | None
    started_at: datetime
    last_chunk_at: datetime
    whole: bool
    digests: list[str]
    """One for each chunk so far; equal chunks have equal digests."""
    last_number: int | None

    @property
    def is_complete(self) -> bool:
        return self.expected_chunks is not None and len(self.digests) >= self.expected_chunks

    def deadline(self, quiet_seconds: float, batch_minutes: float) -> datetime:
        """When its sender counts as gone. A pull of known length is waited for much longer."""
        seconds = 60 * batch_minutes if self.expected_chunks else quiet_seconds
        return self.last_chunk_at + timedelta(seconds=seconds)


class Decision(NamedTuple):
    status: Status
    reason: str | None = None


def decide(
    pull: Pull, deeds: int, in_use: list[Pull], doubt: str | None, hold_below: float
) -> Decision:
    """The fate of a pull that will get no more chunks. `doubt` says why it may be partial."""
    if pull.expected_chunks and not pull.is_complete:
        got = len(pull.digests)
        return Decision("incomplete", f"only {got} of {pull.expected_chunks} chunks arrived")
    if (pull.last_number or 0) > len(pull.digests):
        return Decision("incomplete", f"a chunk before number {pull.last_number} never arrived")
    if not deeds:
        return Decision("empty", "it holds no readable deed")
    if not pull.expected_chunks:
        doubt = "a sender that crashed would look the same"
    ruling = judge(Offered(deeds, pull.whole, pull.started_at, doubt), measure(in_use), hold_below)
    if ruling.action == "hold":
        return Decision("held", ruling.reason)
    if ruling.action == "outdated" and pull.whole:
        return Decision("outdated", ruling.reason)
    if not pull.expected_chunks and any(set(pull.digests) < set(p.digests) for p in in_use):
        return Decision("held", f"it repeats only part of the last pull, and {doubt}")
    return Decision("current")


def measure(in_use: list[Pull]) -> Stored:
    """A later pull that only added outdates none: it is applied again on top."""
    began_at = max((pull.started_at for pull in in_use if pull.whole), default=None)
    return Stored(sum(pull.deeds or 0 for pull in in_use), began_at)


def combine(older: Deed, newer: Deed) -> Deed:
    """Two reports of one sale. The newer wins where both speak, and no phone or email is lost."""

    def choose(old: Any, new: Any) -> Any:
        if isinstance(old, list) and new:
            return list(dict.fromkeys(old + new))
        return old if new is None else new

    return Deed(*map(choose, older, newer))


def _name_sale(deed: Deed) -> tuple[object, ...]:
    if deed.address:
        house = parse_address(deed.address).key or deed.address.upper()
        return house, deed.sale_date, deed.buyer_key
    return deed.buyer_key, deed.sale_date, deed.price_cents, deed.sqft


def find_news(
    stored: Mapping[int, Deed], offered: Iterable[tuple[int, Deed]], *, is_older: bool
) -> tuple[list[tuple[int, Deed]], list[int]]:
    """The deeds to write, and the ids of the stored ones that they say more about."""
    if not stored:
        return list(offered), []
    known = defaultdict(list)
    for deed_id, deed in stored.items():
        known[_name_sale(deed)].append(deed_id)
    news, outdone = [], []
    for inbox_id, deed in offered:
        if not (same := known.get(_name_sale(deed))):
            news.append((inbox_id, deed))
            continue
        old = stored[deed_id := same.pop(0)]
        both = combine(deed, old) if is_older else combine(old, deed)
        # Another spelling of the same name and house is no news.
        if (both := both._replace(buyer=old.buyer, address=old.address)) != old:
            news.append((inbox_id, both))
            outdone.append(deed_id)
    return news, outdone
