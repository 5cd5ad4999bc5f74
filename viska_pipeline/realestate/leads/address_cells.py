"""The cells of a row that hold its two addresses, whole or in parts."""

import re
from collections.abc import Callable

from viska_pipeline.core.parsing.tables import Table, is_street_line
from viska_pipeline.realestate.geo.names import state_code
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.layouts import Plan
from viska_pipeline.realestate.leads.records import LeadRecord, Values
from viska_pipeline.realestate.leads.street_words import DIRECTIONS, SUFFIXES

Test = Callable[[str], object]

_STREET_PARTS = ("pre_direction", "street_name", "street_suffix", "post_direction")
_MAILING_LINES = ("mailing_address", "mailing_address_2", "mailing_address_3")
_CITY_AND_STATE = re.compile(r"(.+?)[, ]+([a-z]{2}|texas)", re.I)
_AT_THE_HOUSE = re.compile(r"same\b(?: as\b.*| address)?|s/?a/?a|owner[- ]occupied", re.I)
_is_zip = re.compile(r"\d{5}(?:-\d{4})?").fullmatch
_LOOKS_ALIKE = re.compile("address|zip|street|cents|sqft|parcel")


def list_landmarks(table: Table, plan: Plan) -> list[tuple[int, Test]]:
    """Columns whose value, if it is found in the next column, shows that a row was shifted."""
    tests: dict[str, Test] = {"address": is_street_line, "zip": _is_zip}
    landmarks = []
    for name, fits in tests.items():
        for at in plan.fields.get(name, ())[:1]:
            if at + 1 < len(table.headers) and not _LOOKS_ALIKE.search(plan.meaning(at + 1)):
                sound = (row.cells for row in table.sample if row.cells[at][:1].isdigit())
                if not any(fits(cells[at + 1]) for cells in sound):
                    landmarks.append((at, fits))
    return landmarks


def find_lone_zip(table: Table, plan: Plan) -> int | None:
    """The ZIP's column, if a ZIP in the one before it shows that a row lacks a cell."""
    at = plan.fields.get("zip", [0])[0]
    if not at or _LOOKS_ALIKE.search(plan.meaning(at - 1)):
        return None
    return None if any(all(map(_is_zip, r.cells[at - 1 : at + 1])) for r in table.sample) else at


def lacks_a_cell(cells: list[str], zip_at: int) -> bool:
    return bool(_is_zip(cells[zip_at - 1]) and cells[zip_at] and not _is_zip(cells[zip_at][:5]))


def _join_street(said: dict[str, str]) -> str:
    """A `Situs Street` with no number is the name, and may or may not hold the other parts."""
    parts = {part: said[part] for part in _STREET_PARTS if said.get(part)}
    if street := said.get("address"):
        words = set(map(_abbreviate, street.split()))
        parts = {part: text for part, text in parts.items() if _abbreviate(text) not in words}
        parts["street_name"] = street
    return " ".join(filter(None, map(parts.get, _STREET_PARTS)))


def _abbreviate(word: str) -> str:
    word = word.upper().rstrip(".")
    return SUFFIXES.get(word) or DIRECTIONS.get(word) or word


def join_address(said: dict[str, str]) -> str | None:
    get = said.get
    address = get("address")
    if "street_name" in said or "street_number" in said:
        number = " ".join(filter(None, (get("street_number"), get("street_number_suffix"))))
        if not (address and address.partition(" ")[0].rstrip("ABCD-").isdigit()):
            address = f"{number.removesuffix('.0')} {_join_street(said)}".strip()
    if address and ("address_2" in said or "city_state_zip" in said):
        return ", ".join(filter(None, (address, get("address_2"), get("city_state_zip"))))
    return address or None


def add_mailing_address(record: LeadRecord, said: dict[str, str], facts: Values) -> None:
    text = lines = " ".join(filter(None, map(said.get, _MAILING_LINES)))
    if _AT_THE_HOUSE.fullmatch(text):
        facts.pop("mailing_zip", None)
        facts.setdefault("owner_occupied", True)
        return
    city, state = said.get("mailing_city"), said.get("mailing_state")
    if city and not state and (both := _CITY_AND_STATE.fullmatch(city)) and state_code(both[2]):
        city, state = both[1], state_code(both[2])
    if not city and (mailing := parse_address(text)).zip:
        text, city, state = mailing.line, mailing.city, mailing.state
        facts.setdefault("mailing_zip", mailing.zip)
    for name, part in ("mailing_address", text), ("mailing_city", city), ("mailing_state", state):
        if part:
            facts[name] = part
    if "owner_occupied" not in facts and record.address:
        mailed = parse_address(lines, None, said.get("mailing_city")).key
        if home := mailed and parse_address(record.address, record.unit, record.city).key:
            facts["owner_occupied"] = home == mailed
