"""What other features may change on stored leads and their contacts."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import Literal

from viska_pipeline.core.database.db import Tx, jsonb
from viska_pipeline.realestate.leads import routing, store
from viska_pipeline.realestate.leads.records import OUTCOMES, LeadState


def hold(tx: Tx, lead_ids: Sequence[int], state: LeadState, reason: str) -> None:
    """Keep these leads in a state, whatever the rules say of them later. Then `redecide`."""
    query = "update leads set hold_state = %s, hold_reason = %s where lead_id = any(%s)"
    tx.execute(query, [state, reason, list(lead_ids)])


def settle_outcomes(tx: Tx, inbox_id: int) -> dict[str, int]:
    """Count an arrival's list rows by the doors that their leads are behind by now."""
    query = "select import_id from lead_imports where inbox_id = %s and layout is not null"
    imports = [import_id for (import_id,) in tx.execute(query, [inbox_id])]
    tx.execute(
        """update lead_rows as r set outcome = l.state, reason = l.reason from leads as l
        where l.lead_id = r.lead_id and import_id = any(%s::bigint[])
            and outcome not in ('merged', l.state)""",
        [imports],
    )
    return dict.fromkeys(OUTCOMES if imports else (), 0) | store.count_outcomes(tx, imports)


def set_doubt(tx: Tx, lead_id: int, doubt: str, county: str | None) -> None:
    """Why a lead still has no street."""
    query = """update leads set doubt = %s, county = coalesce(%s, county)
        where lead_id = %s and street_key is null"""
    tx.execute(query, [doubt, county, lead_id])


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


def note_consent(tx: Tx, phone: str, source: str, given_at: datetime, now: datetime) -> None:
    held = tx.execute(
        "update lead_phones set consent_source = %s, consent_at = %s"
        " where phone = %s and consent_at is null returning lead_id",
        [source, given_at, phone],
    )
    routing.redecide(tx, [lead_id for (lead_id,) in held.fetchall()], "consent", now)


def set_phone_status(
    tx: Tx, lead_id: int, phone: str | None, status: str, outranks: Sequence[str]
) -> bool:
    """True if it changed: a status replaces only none, or one that it `outranks`."""
    query = """update lead_phones set status = %s
        where lead_id = %s and phone = %s and (status is null or status = any(%s))"""
    return bool(tx.execute(query, [status, lead_id, phone, list(outranks)]).rowcount)


def lift(tx: Tx, contact: str, kind: Literal["opt_out", "held"]) -> tuple[str, datetime] | None:
    """Gives the source and time of the suppression that it removed."""
    query = "delete from suppressions where contact = %s and kind = %s returning source, created_at"
    return tx.execute(query, [contact, kind]).fetchone()


def restore_phone(tx: Tx, phone: str, cause: str, now: datetime) -> None:
    """Remove what a `wrong_number` outcome put on a number. Anyone else's marks stay."""
    tx.execute(
        "delete from suppressions where contact = %s and source = %s and kind <> 'opt_out'",
        [phone, store.BY_OUTCOME],
    )
    tx.execute(
        "update lead_phones set status = nullif(status, 'wrong'), dnc = nullif(dnc, true)"
        " where phone = %s",
        [phone],
    )
    routing.redecide(tx, store.find_holders(tx, [phone]), cause, now)


def clear_phone_status(tx: Tx, lead_id: int, phone: str, status: str) -> None:
    """Clear a status that a withdrawn outcome gave."""
    query = "update lead_phones set status = null where lead_id = %s and phone = %s and status = %s"
    tx.execute(query, [lead_id, phone, status])
