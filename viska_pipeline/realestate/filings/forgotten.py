"""Finds forgotten people in filings and rolls, so that a later one does not bring them back."""

from collections.abc import Collection

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.monitoring.redact import MARK
from viska_pipeline.realestate.filings import personal
from viska_pipeline.realestate.filings.legal import make_legal_key
from viska_pipeline.realestate.filings.records import Filing
from viska_pipeline.realestate.leads.forgotten import REASON, ForgottenHouses
from viska_pipeline.realestate.leads.identity import make_parcel_key

_LOADS = "select load_id from roll_loads where county = any(%(counties)s)"
_NUMBERS = f"""select array(
    select split_part(street_key, ' ', 1) from roll_properties where load_id in ({_LOADS})
    union select split_part(mailing_key, ' ', 1) from roll_owners where load_id in ({_LOADS})
)"""
_OWNERS = f"""
select o.load_id || ' ' || link, street_key, zip, owner_name
from roll_properties as p join roll_owners as o using (link)
join roll_loads as pl on pl.load_id = p.load_id
join roll_loads as ol on (ol.load_id, ol.county) = (o.load_id, pl.county)
where pl.county = any(%(counties)s) and split_part(street_key, ' ', 1) = any(%(numbers)s)
union all
select load_id || ' ' || link, mailing_key, mailing_zip, owner_name from roll_owners
where load_id in ({_LOADS}) and split_part(mailing_key, ' ', 1) = any(%(numbers)s)"""


def name_lot(legal: str | None, county: str | None) -> str | None:
    """A notice may give no address, only a lot."""
    key = legal and county and make_legal_key(legal)
    return f"lot:{key}:{county}" if key else None


def is_theirs(houses: ForgottenHouses, filing: Filing) -> bool:
    read = (each.value for each in filing.evidence.get("owner_name", ())[:1])
    name = filing.owner_name or " ".join([*map(str, read), *(p.name for p in filing.parties)])
    if houses.is_their_address(filing.address or filing.stated_address, None, name):
        return True
    parcel = filing.parcel_id and make_parcel_key(filing.county, filing.parcel_id)
    if houses.is_theirs(parcel, "", name):
        return True
    # A tax roll's rows are many, and each has its parcel.
    is_notice = filing.read_by != "tax roll"
    lot = name_lot(filing.legal_description, filing.county) if is_notice else None
    return houses.is_theirs(lot, "", name)


def erase_filings(tx: Tx, filing_ids: Collection[int]) -> None:
    given = {"filings": list(filing_ids), "reason": REASON, "mark": MARK}
    for erase in personal.FILINGS if filing_ids else ():
        erase(tx, given)


def find_owners(tx: Tx, houses: ForgottenHouses, counties: Collection[str]) -> set[str]:
    if not (houses and counties):
        return set()
    given = {"counties": list(counties)}
    given["numbers"] = [n for n in value(tx, _NUMBERS, given) if n and houses.may_have(n)]
    near = tx.execute(_OWNERS, given, prepare=False)
    return {owner_id for owner_id, *record in near if houses.is_theirs(*record)}


def erase_owners(tx: Tx, counties: Collection[str]) -> None:
    if owners := find_owners(tx, ForgottenHouses(tx), counties):
        for erase in personal.OWNERS:
            erase(tx, {"owners": list(owners)})
