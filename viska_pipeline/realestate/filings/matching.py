"""Which property a filing is about. A doubtful match gives candidates, never a guess."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rapidfuzz import fuzz

from viska_pipeline.realestate.filings import names
from viska_pipeline.realestate.filings.legal import (
    Fit,
    Legal,
    compare_legals,
    is_part_of_lot,
    is_same_lot,
    is_same_plat,
    measure_fit,
    parse_legal,
)
from viska_pipeline.realestate.filings.records import CONFIDENTIAL, Filing
from viska_pipeline.realestate.geo.geocoding import Match
from viska_pipeline.realestate.geo.names import place_key
from viska_pipeline.realestate.leads.addresses import Address, parse_address
from viska_pipeline.realestate.leads.identity import make_parcel_key
from viska_pipeline.realestate.leads.owners import Owner

MAX_CANDIDATES = 25
# How alike a street line must be, which a scan gives with a letter or a digit misread.
_SAME_STREET = 85

Geocoded = Mapping[str, Sequence[Match]]
"""The geocoder's answers, by stated address. An address that it was not asked about is absent."""


class Parcel(NamedTuple):
    county: str
    parcel_id: str
    address: str | None
    city: str | None
    zip: str | None
    legal_description: str | None
    owner_names: list[str] | None
    confidential: bool
    parcel_key: str
    geo_key: str | None
    street_key: str | None


@dataclass(frozen=True)
class Resolution:
    """With no `address` the filing needs one, unless it is `withheld`."""

    reason: str
    address: str | None = None
    resolved_by: str | None = None
    parcel: Parcel | None = None
    candidates: list[dict[str, Any]] = field(default_factory=list)
    withheld: bool = False


@dataclass(frozen=True)
class Clues:
    """What a filing offers to find its property by."""

    parcel_key: str | None
    legal: Legal | None
    address: Address | None
    owner: Owner | None

    @classmethod
    def of(cls, filing: Filing) -> "Clues":
        return cls(
            bare_parcel_id(filing.parcel_id),
            parse_legal(filing.legal_description),
            parse_address(filing.stated_address) if filing.stated_address else None,
            names.read_owner(filing.owner_name, filing.read_by) if filing.owner_name else None,
        )


def bare_parcel_id(parcel_id: str | None) -> str | None:
    """As leads key it, less the county, and less the R that only some offices print."""
    if parcel_id and parcel_id.isascii() and parcel_id.isdecimal():
        return parcel_id.lstrip("0")[:60] or None
    key = make_parcel_key("county", (parcel_id or "").upper().removeprefix("R"))
    return key and key.partition(":")[2]


def write_address(street: str, city: str | None, zip_code: str | None) -> str:
    return ", ".join(filter(None, (street, city, f"TX {zip_code or ''}".strip())))


def match_roll(
    filing: Filing, clues: Clues, parcels: Collection[Parcel], names_property: bool
) -> Resolution | None:
    """The roll's answer, or None when it has nothing to say of this filing."""
    here = [_add_zip(clues, p) for p in parcels if filing.county in (None, p.county)]
    fits = {parcel[:2]: fit_legal(clues.legal, parcel) for parcel in here}
    grounds = {parcel[:2]: _list_grounds(clues, parcel, fits[parcel[:2]]) for parcel in here}

    def having(ground: str) -> list[Parcel]:
        return [parcel for parcel in here if ground in grounds[parcel[:2]]]

    owned = having("owner name")
    on_lot = [p for p in owned if fits[p[:2]] and _is_on(clues.legal, p)]
    for ground in ("parcel id", "legal description", "address"):
        matched = sure = having(ground)
        confirmed = [p for p in matched if _is_owned_by(clues.owner, p)]
        corroborated = [p for p in matched if len(grounds[p[:2]]) > 1]
        if ground == "legal description":
            # A near match stands only with support, and so does any that the owner's lot rivals.
            sure = [p for p in matched if fits[p[:2]] == Fit.SAME and (p in on_lot or not on_lot)]
        if not (sure or confirmed or corroborated):
            continue
        if len(sure) == 1 and sure[0].confidential and corroborated in ([], sure):
            return Resolution(CONFIDENTIAL, withheld=True)
        if ground == "address" and names_property:
            at_odds = find_contradiction(filing, matched)
            if at_odds and not _find_misread_street(filing, clues, owned):
                return _doubt([*matched, *owned], grounds, at_odds)
            if at_odds:
                break
        if len(matched) > 1:
            best = corroborated or confirmed
            # A builder owns the same lot in many plats.
            best = [p for p in best if p in sure] or best
            return (
                _accept(best[0], ground)
                if len(best) == 1
                else _doubt(best or [*matched, *owned], grounds)
            )
        # A misread lot, or a debtor who only rents, would lead to a stranger's door.
        unopposed = filing.county and _is_owned_by(clues.owner, matched[0]) is None
        if ground == "legal description" and unopposed and not corroborated:
            if at_address := having("address"):
                return _doubt([*matched, *at_address], grounds, "its lot is not at its address")
            if reason := _find_weakness(filing, matched[0]):
                return _doubt([*matched, *owned], grounds, reason)
        exact = ground == "parcel id" and filing.county and not filing.is_scanned
        if confirmed or corroborated or unopposed or exact:
            return _accept(matched[0], ground)
        if ground == "address" and names_property and not owned:
            return _accept(matched[0], ground)
        if ground == "address" and not names_property and owned:
            break
        reason = f"its {ground} fits a parcel that the roll gives to another owner"
        return _doubt([*matched, *owned], grounds, reason)

    if alike := _find_misread_street(filing, clues, owned):
        return _accept(alike, "owner name and street")
    if clues.address and clues.address.key and names_property:
        return None
    if clues.legal:
        near = [p for p in here if fits[p[:2]]]
        if len(on_lot) == 1:
            return _accept(on_lot[0], "owner name and lot")
        if owned:
            reason = "its legal description fits none of the owner's parcels"
            return _doubt([*owned, *having("legal description")], grounds, reason)
        if near and not clues.address:
            return _doubt(near, grounds, "no legal description on the roll is quite the same")
    if not owned:
        return None
    platted = all(parse_legal(parcel.legal_description) for parcel in owned)
    if len(owned) > 1 or not filing.county or (filing.legal_description and platted):
        return _doubt(owned, grounds)
    return _accept(owned[0], "owner name")


def find_contradiction(filing: Filing, parcels: Collection[Parcel]) -> str | None:
    """Why the roll says that the filing is not about its stated address, if it does.

    Parcels elsewhere are ignored. A confidential one is never described.
    """
    clues = Clues.of(filing)
    reasons = []
    for parcel in parcels:
        if filing.county not in (None, parcel.county) or not _is_at(clues, parcel):
            continue
        lot = compare_legals(filing.legal_description, parcel.legal_description)
        if parcel.confidential:
            return None
        if lot == "different":
            reasons.append(f"the roll says that {parcel.address} is {parcel.legal_description}")
        elif _is_owned_by(clues.owner, parcel) is False:
            owners = "; ".join(parcel.owner_names or ())
            reasons.append(f"the roll gives {parcel.address} to another owner, {owners}")
        else:
            return None
    return reasons[0] if reasons else None


def fit_legal(legal: Legal | None, parcel: Parcel) -> Fit:
    """False if it cannot be this parcel."""
    plat = legal and parse_legal(parcel.legal_description)
    return measure_fit(legal, plat) if legal and plat else Fit.DIFFERENT


def _find_weakness(filing: Filing, parcel: Parcel) -> str | None:
    """Why a legal description that fits is not enough by itself."""
    if is_part_of_lot(filing.legal_description) or is_part_of_lot(parcel.legal_description):
        return "it is only a part of the lot"
    if filing.is_scanned and parcel.owner_names:
        return "no owner was read, to show that its lot was read right"
    return None


def _is_on(legal: Legal | None, parcel: Parcel) -> bool:
    """A lost block or a garbled name, but not both."""
    plat = parse_legal(parcel.legal_description)
    return bool(legal and plat and (is_same_lot(legal, plat) or is_same_plat(legal, plat)))


def _find_misread_street(filing: Filing, clues: Clues, owned: Collection[Parcel]) -> Parcel | None:
    """The owner's one parcel whose street line a scan may have misread as the stated one."""
    street = clues.address and clues.address.key
    alike = [
        parcel
        for parcel in owned
        if street
        and fuzz.ratio(street, parcel.street_key or "") >= _SAME_STREET
        and compare_legals(filing.legal_description, parcel.legal_description) != "different"
    ]
    return alike[0] if len(alike) == 1 and filing.is_scanned else None


def _is_at(clues: Clues, parcel: Parcel) -> bool:
    address = clues.address
    if not (address and address.key and address.key == parcel.street_key):
        return False
    if address.zip and parcel.zip:
        return address.zip == parcel.zip
    if not (address.city and parcel.city) or place_key(address.city) == place_key(parcel.city):
        return True
    # A roll gives the city that taxes a house, which need not be the one on its mail.
    return bool(_is_owned_by(clues.owner, parcel))


def _add_zip(clues: Clues, parcel: Parcel) -> Parcel:
    """Tarrant's roll has no ZIPs, so the filing's stands."""
    stated = clues.address
    if parcel.zip or not (stated and stated.zip and _is_at(clues, parcel)):
        return parcel
    return parcel._replace(city=stated.city or parcel.city, zip=stated.zip)


def _list_grounds(clues: Clues, parcel: Parcel, fit: Fit) -> list[str]:
    owner = clues.owner
    held = {
        "parcel id": clues.parcel_key and clues.parcel_key in (parcel.parcel_key, parcel.geo_key),
        "legal description": fit >= Fit.LIKELY,
        "address": _is_at(clues, parcel),
        "owner name": owner
        and any(names.is_namesake(owner, other) for other in _list_owners(parcel)),
    }
    return [ground for ground, holds in held.items() if holds]


def _list_owners(parcel: Parcel) -> list[Owner]:
    return [names.read_owner(name, "index") for name in parcel.owner_names or ()]


def _is_owned_by(owner: Owner | None, parcel: Parcel) -> bool | None:
    if not (owner and parcel.owner_names):
        return None
    return any(names.is_kin(owner, other) for other in _list_owners(parcel))


def _accept(parcel: Parcel, ground: str) -> Resolution:
    if parcel.confidential:
        return Resolution(CONFIDENTIAL, withheld=True)
    found = f"parcel {parcel.parcel_id} on the {parcel.county} roll"
    if not (parcel.address and parcel.street_key and (parcel.zip or parcel.city)):
        return Resolution(f"{found} has no street address", parcel=parcel)
    address = write_address(parcel.address, parcel.city, parcel.zip)
    return Resolution(f"matched by {ground} to {found}", address, ground, parcel)


def _doubt(
    parcels: Sequence[Parcel], grounds: Mapping[tuple[str, str], list[str]], reason: str = ""
) -> Resolution:
    shown = list({parcel[:2]: parcel for parcel in parcels if not parcel.confidential}.values())
    candidates = [
        {
            "address": write_address(p.address, p.city, p.zip)
            if p.address and p.street_key
            else None,
            "county": p.county,
            "parcel_id": p.parcel_id,
            "owner_name": "; ".join(p.owner_names or ()),
            "legal_description": p.legal_description,
            "matched_on": grounds[p[:2]],
        }
        for p in sorted(shown, key=lambda parcel: parcel[:2])[:MAX_CANDIDATES]
    ]
    count = f"{len(shown)} parcels" if len(shown) != 1 else "1 parcel"
    return Resolution(f"ambiguous: {reason or f'it could be {count}'}", candidates=candidates)


def match_stated(
    filing: Filing, clues: Clues, geocoded: Geocoded | None, names_property: bool
) -> Resolution:
    """For a filing that the roll cannot place. `geocoded` is None when no geocoder is on."""
    stated, address = filing.stated_address, clues.address
    if not (stated and address and address.key):
        offered = {"parcel id": clues.parcel_key, "legal description": filing.legal_description}
        tried = [name for name, given in (offered | {"owner name": clues.owner}).items() if given]
        where = f"the {filing.county} roll" if filing.county else "any roll; its county is unknown"
        return Resolution(f"no address, and its {' or '.join(tried)} was not found on {where}")
    as_stated = [{"address": stated, "county": filing.county, "matched_on": ["stated address"]}]
    if address.unit and not names_property:
        return Resolution(
            "the debtor's address is a unit, which may be rented", candidates=as_stated
        )
    if geocoded is None or not filing.address_to_verify:
        if address.zip or address.city:
            return Resolution("the filing gives the address", stated, "stated address")
        return Resolution("its address has no city or ZIP")
    if stated not in geocoded:
        return Resolution("its address is waiting for the geocoder")
    found = {write_address(m.street or "", m.city, m.zip): m for m in geocoded[stated]}
    if len(found) == 1:
        ((whole, match),) = found.items()
        # Geocoders drop the unit.
        if address.unit and not parse_address(whole).unit:
            whole = write_address(f"{match.street} {address.unit}", match.city, match.zip)
        return Resolution("the geocoder knows its address", whole, f"{match.source} geocoder")
    candidates = [
        {"address": whole, "county": match.county, "matched_on": [f"{match.source} geocoder"]}
        for whole, match in found.items()
    ]
    if candidates:
        return Resolution(f"ambiguous: it could be {len(found)} addresses", candidates=candidates)
    return Resolution("the geocoder does not know its address", candidates=as_stated)
