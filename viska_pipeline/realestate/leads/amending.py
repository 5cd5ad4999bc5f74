"""Takes a source's word back from stored leads. The caller decides their states again."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Any

from viska_pipeline.core.database.db import Tx, jsonb, value
from viska_pipeline.realestate.leads.merging import OWNER
from viska_pipeline.realestate.leads.records import LeadState


def hold(tx: Tx, lead_ids: Sequence[int], state: LeadState, reason: str) -> None:
    """Keep these leads in a state, whatever the rules say of them later."""
    query = "update leads set hold_state = %s, hold_reason = %s where lead_id = any(%s)"
    tx.execute(query, [state, reason, list(lead_ids)])


def clear_owner(tx: Tx, lead_id: int, *, death_too: bool) -> None:
    query = f"""update leads set {", ".join(f"{column} = null" for column in OWNER)},
        owner_deceased = case when not %s then owner_deceased end where lead_id = %s"""
    tx.execute(query, [death_too, lead_id])


def fill_owner(tx: Tx, lead_id: int, described: Mapping[str, Any]) -> None:
    """Only where the lead has none."""
    columns = ", ".join(OWNER)
    tx.execute(
        f"""update leads set ({columns}) = (
            select {columns} from jsonb_populate_record(null::leads, %s)),
            owner_deceased = coalesce(%s, owner_deceased)
        where lead_id = %s and owner_name is null""",
        [jsonb(described), described.get("owner_deceased"), lead_id],
    )


def clear_facts(
    tx: Tx,
    lead_id: int | None,
    legal: str | None,
    auction: date | None,
    parcel: str | None,
    key: str,
) -> bool:
    """Each goes if the lead has just that value. True if the lead has a street."""
    query = """update leads set legal_description = nullif(legal_description, %(legal)s),
            auction_date = nullif(auction_date, %(auction)s),
            parcel_id = nullif(parcel_id, %(parcel)s),
            parcel_key = case when parcel_id is distinct from %(parcel)s then parcel_key end,
            source_key = case
                when street_key is null or not starts_with(source_key, %(key)s) then source_key end
        where lead_id = %(lead)s returning street_key is not null"""
    given = {"lead": lead_id, "legal": legal, "auction": auction, "parcel": parcel, "key": key}
    return bool(value(tx, query, given))


def fill_place(tx: Tx, lead_id: int, legal: str | None, doubt: str, county: str | None) -> None:
    """The doubt and the county count only while the lead has no street."""
    tx.execute(
        """update leads set legal_description = coalesce(legal_description, %s),
            doubt = case when street_key is null then %s else doubt end,
            county = case when street_key is null then coalesce(%s, county) else county end
        where lead_id = %s""",
        [legal, doubt, county, lead_id],
    )


def set_auctions(tx: Tx, days: Mapping[int, date]) -> None:
    tx.execute(
        """update leads set auction_date = day
        from unnest(%s::bigint[], %s::date[]) as sale (lead_id, day)
        where leads.lead_id = sale.lead_id and auction_date is distinct from day""",
        [list(days), list(days.values())],
    )


def drop_lists(tx: Tx, ended: Mapping[int, list[str]], now: datetime) -> None:
    """An auction date goes with its trustee sale, and the tax flag with its list."""
    tx.execute(
        """update leads set updated_at = %s,
            lists = array(
                select name from unnest(leads.lists) as name where name <> all(ended.lists)),
            auction_date = case when 'trustee sale' <> all(ended.lists) then auction_date end,
            tax_delinquent = tax_delinquent and 'tax delinquent' <> all(ended.lists)
        from jsonb_to_recordset(%s) as ended (lead_id bigint, lists text[])
        where leads.lead_id = ended.lead_id""",
        [now, jsonb([{"lead_id": lead_id, "lists": lists} for lead_id, lists in ended.items()])],
    )
