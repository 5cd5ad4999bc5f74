"""Knows a forgotten owner again by their house and surname, while holding only hashes.

Otherwise the next list would bring them back, to be skip-traced, called and mailed.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple
from zlib import crc32

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.digests import digest
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.realestate.leads import store
from viska_pipeline.realestate.leads.addresses import list_fuller_keys, parse_address
from viska_pipeline.realestate.leads.identity import is_verified
from viska_pipeline.realestate.leads.records import Lead, Values
from viska_pipeline.realestate.leads.street_words import SUFFIXES

REASON = "forgotten on request"

_SUFFIX = re.compile(rf"^(\S+ [^#]+) (?:{'|'.join(set(SUFFIXES.values()))})(?= #|$)")
# What a list says in place of a name.
_NOBODY = re.compile(
    r"(?i)(?:\W*\b(?:current|present|the|our|or|of|record|property|home|homeowners?|owners?"
    r"|residents?|occupants?|tenants?|neighbou?rs?|postal|customer|unknown|withheld|confidential"
    r"|name|not|available|none|n/?a|forgotten)\b)+\W*"
)
_DOORS = 4096
# A mark holds only its key's hash, so a key that release 0.1.0 spelt otherwise is tried that way.
_OLD_SPELLINGS = (
    (re.compile(r"\b([NS])([EW])(?= LOOP \d)"), r"\1 \2"),
    (re.compile(r"\bCR (\d\w*)$"), r"COUNTRY RD #U\1"),
)


class Mark(NamedTuple):
    """A row of `forgotten_houses`, without its lead."""

    place: str
    zip: str | None
    owner: str | None
    kind: str
    door: int | None
    """None on a mark from before doors were kept."""


def is_forgotten(lead: Lead) -> bool:
    return lead.values.get("hold_reason") == REASON


def _door(key: str) -> int:
    return crc32(key.partition(" ")[0].encode()) % _DOORS


def _list_words(*names: str | None) -> list[str]:
    """Every word, since lists disagree on name order and on which spouse comes first."""
    real = [name for name in names if name and not _NOBODY.fullmatch(name)]
    words = " ".join(real).split()
    return [*real, *words, *map(" ".join, pairwise(words))]


def _list_names(values: Values) -> list[str]:
    if not _list_words(values.get("owner_name")):
        return []
    return _list_words(*map(values.get, ("owner_name", "owner_last_name", "co_owner_name")))


def make_marks(
    key: str, zip_code: str | None, surnames: Collection[str], kind: str = "house"
) -> Iterator[Mark]:
    """For a street key and its ZIP or, with an empty ZIP, a key that needs none."""
    stem = _SUFFIX.sub(r"\1", key) if zip_code != "" else key
    for each, its_kind in ({stem: "stem" if kind == "house" else kind} | {key: kind}).items():
        place = digest(each)
        owners: list[str | None] = [digest(place, header_key(name)) for name in surnames]
        for owner in owners or [None]:
            yield Mark(place, zip_code, owner, its_kind, _door(key))


def mark_lead(values: Values, surnames: Collection[str]) -> Iterator[Mark]:
    """`surnames` serve for a lead that names no owner."""
    if _list_names(values):
        surnames = [values.get("owner_last_name") or values["owner_name"]]
    if "street_key" in values:
        yield from make_marks(values["street_key"], values.get("zip"), surnames)
    if "parcel_key" in values:
        yield from make_marks(values["parcel_key"], "", surnames)
    if surnames and (key := parse_address(values.get("mailing_address", "")).key):
        yield from make_marks(key, values.get("mailing_zip"), surnames, "named")


def list_marks(tx: Tx) -> list[tuple[int, Mark]]:
    found = tx.execute(f"select lead_id, {', '.join(Mark._fields)} from forgotten_houses")
    return [(lead_id, Mark(*mark)) for lead_id, *mark in found]


def mark_houses(tx: Tx, lead_ids: Collection[int], surnames: Collection[str]) -> None:
    """Call it before the leads are emptied."""
    for lead_id, lead in store.load_leads(tx, lead_ids).items():
        _add_marks(tx, lead_id, set(mark_lead(lead.values, surnames)))


def mark_others(tx: Tx, marks: Iterable[Mark], lead_ids: Collection[int], now: datetime) -> None:
    """A row that is passed over must land on a lead, so an empty one is made if they have none."""
    if new := set(marks) - {mark for _, mark in list_marks(tx)}:
        query = """
            insert into leads (state, reason, hold_state, hold_reason, created_at, updated_at)
            values ('disqualified', %(why)s, 'disqualified', %(why)s, %(now)s, %(now)s)
            returning lead_id"""
        _add_marks(
            tx, min(lead_ids, default=0) or value(tx, query, {"why": REASON, "now": now}), new
        )


def _add_marks(tx: Tx, lead_id: int, marks: Iterable[Mark]) -> None:
    tx.cursor().executemany(
        f"insert into forgotten_houses (lead_id, {', '.join(Mark._fields)}, cleared_to)"
        " values (%s, %s, %s, %s, %s, %s, (select coalesce(max(id), 0) from inbox))",
        [(lead_id, *mark) for mark in marks],
    )


def note_cleared(tx: Tx, inbox_id: int) -> None:
    query = "update forgotten_houses set cleared_to = %s where cleared_to < %s"
    tx.execute(query, [inbox_id, inbox_id])


class ForgottenHouses:
    """Each came from a person's own request, so they are few enough to hold in memory."""

    def __init__(self, tx: Tx, only: Collection[Mark] | None = None) -> None:
        self._marks: defaultdict[str, list[tuple[int, Mark]]] = defaultdict(list)
        self._doors: set[int | None] = set()
        self._has_old = False
        for lead_id, mark in list_marks(tx):
            if only is None or mark in only:
                self._marks[mark.place].append((lead_id, mark))
                self._doors.update(range(_DOORS) if mark.door is None else [mark.door])
                self._has_old |= mark.door is None
        self.lead_ids = {lead_id for marks in self._marks.values() for lead_id, _ in marks}

    def __bool__(self) -> bool:
        return bool(self._marks)

    def may_have(self, line: str) -> bool:
        """A quick test of a key or an address, by its first word. False is certain."""
        return _door(line) in self._doors

    def _look_up(self, key: str | None) -> Iterator[tuple[int, Mark, bool]]:
        """Each mark near the key, and whether it is that very house."""
        if not (key and self.may_have(key)):
            return
        for lead_id, mark in self._marks.get(digest(key), ()):
            yield lead_id, mark, mark.kind != "named"
        if (stem := _SUFFIX.sub(r"\1", key)) != key:
            for lead_id, mark in self._marks.get(digest(stem), ()):
                yield lead_id, mark, mark.kind == "house"
        if self._has_old:
            respelt = (new.sub(old, key) for new, old in _OLD_SPELLINGS if new.search(key))
            for other in (*respelt, *list_fuller_keys(key)):
                for lead_id, mark in self._marks.get(digest(other), ()):
                    if mark.door is None:
                        yield lead_id, mark, True

    def list_at(self, key: str | None) -> list[Mark]:
        return [mark for _, mark, _ in self._look_up(key)]

    def find_candidates(self, described: Iterable[Values]) -> set[int]:
        if not self._marks:
            return set()
        keys = (values.get(name) for values in described for name in ("street_key", "parcel_key"))
        near = (key for key in keys if key and _door(key) in self._doors)
        return {lead_id for key in near for lead_id, _, _ in self._look_up(key)}

    def find(self, values: Values, home: Values) -> int | None:
        """The emptied lead that a record is about. `home` is the lead that it would join, if any.

        Where either side names no owner the house decides, unless it has a lead again.
        """
        street, parcel = values.get("street_key"), values.get("parcel_key")
        for key, zip_code in ((street, values.get("zip")), (parcel, "")):
            if not (key and _door(key) in self._doors):
                continue
            for lead_id, mark, is_house in self._look_up(key):
                names, is_free = _list_names(values) or _list_names(home), not is_verified(home)
                is_same_zip = zip_code is not None and mark.zip == zip_code
                if mark.owner and names:
                    if is_named(mark, zip_code, names):
                        return lead_id
                # Flats share a parcel, so with a street line to go by, the parcel decides nothing.
                elif is_house and is_same_zip and key == (street or parcel) and is_free:
                    return lead_id
        return None

    def is_theirs(self, key: str | None, zip_code: str | None, name: str | None) -> bool:
        """Whether a record has both one of their places and their surname."""
        return any(is_named(mark, zip_code, _list_words(name)) for _, mark, _ in self._look_up(key))

    def is_their_address(self, line: str | None, zip_code: str | None, name: str | None) -> bool:
        if not (line and name and self.may_have(line)):
            return False
        address = parse_address(line)
        return self.is_theirs(address.key, zip_code or address.zip, name)


def is_named(mark: Mark, zip_code: str | None, names: Iterable[str]) -> bool:
    return (mark.zip == zip_code or None in (mark.zip, zip_code)) and any(
        mark.owner == digest(mark.place, header_key(name)) for name in names
    )
