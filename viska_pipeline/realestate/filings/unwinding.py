"""Takes a misread filing's word back from its lead, and tidies the lead that it leaves."""

from collections.abc import Sequence
from datetime import datetime

from psycopg import sql

from viska_pipeline.core.db import Tx, jsonb, value
from viska_pipeline.realestate.filings import names, sense, store
from viska_pipeline.realestate.filings.records import Filing
from viska_pipeline.realestate.leads import store as lead_store
from viska_pipeline.realestate.leads.identity import describe
from viska_pipeline.realestate.leads.owners import Owner
from viska_pipeline.realestate.leads.records import LeadRecord, Move
from viska_pipeline.realestate.leads.routing import redecide

_OWNER = ("owner_name", "owner_kind", "owner_first_name", "owner_last_name", "co_owner_name")
# These only restate what the lead is. A row of any other table is somebody's work on it.
_DERIVED = ("roll_matches", "lead_aliases")
_OTHER_SOURCES = """select from lead_rows join lead_imports using (import_id)
    where lead_id = %(lead)s and source <> 'appraisal roll'
        and coalesce(notes, '') !~ '^filing [0-9]+(;|$)'"""


def read_owner(filing: Filing) -> Owner | None:
    owner = names.read_owner(filing.owner_name, filing.read_by) if filing.owner_name else None
    return owner._replace(kind="estate") if owner and filing.doc_type == "probate" else owner


def take_back(tx: Tx, old: Filing, is_renamed: bool) -> bool:
    """Empty what its lead has only on this filing's word. True if the lead has a street.

    `is_renamed` says that the filing stays at its address, with another owner.
    """
    owner = read_owner(old)
    given = {
        "lead": old.lead_id,
        "names": [owner.name, old.owner_name] if owner else [],
        "surname": owner and (owner.last_name or owner.name).lower(),
        "legal": old.legal_description,
        "auction": old.auction_date,
        "parcel": old.parcel_id,
        "key": f"filing:{old.filing_id}:",
        "probate": old.doc_type == "probate",
    }
    made_by_a_filing = """select true from lead_rows
        where lead_id = %(lead)s and outcome <> 'merged' and notes ~ '^filing [0-9]+$'"""
    vouched = f"exists ({_OTHER_SOURCES} and strpos(lower(cells::text), %(surname)s) > 0)"
    if value(tx, made_by_a_filing, given):
        # A trace only echoes the name that it was given, and its numbers are that person's.
        vouched = "false" if is_renamed else f"(phone is not null or {vouched})"
    tx.execute(
        f"""update leads set {", ".join(f"{column} = null" for column in _OWNER)},
            owner_deceased = case when not %(probate)s then owner_deceased end
        where lead_id = %(lead)s and owner_name = any(%(names)s::text[]) and not {vouched}""",
        given,
    )
    tx.execute("update roll_matches set load_id = 0 where lead_id = %(lead)s", given)
    query = """update leads set legal_description = nullif(legal_description, %(legal)s),
            auction_date = nullif(auction_date, %(auction)s),
            parcel_id = nullif(parcel_id, %(parcel)s),
            parcel_key = case when parcel_id is distinct from %(parcel)s then parcel_key end,
            source_key = case
                when street_key is null or not starts_with(source_key, %(key)s) then source_key end
        where lead_id = %(lead)s returning street_key is not null"""
    return bool(value(tx, query, given))


def tidy(tx: Tx, lead_id: int, cause: str, now: datetime) -> str:
    """For a lead that a filing's word was taken from. Says what became of it."""
    lead = lead_store.load_leads(tx, [lead_id]).get(lead_id)
    if not lead:
        return "joined to the lead of the same property"
    if filings := store.load(tx, "lead_id = %s", [lead_id]):
        _restate(tx, lead_id, [filing for filing in filings if filing.is_signal])
        fate = "kept for its other filings"
    elif not (lead.contacts or "hold_state" in lead.values or _is_worked_on(tx, lead_id)):
        _remove(tx, lead_id)
        return "removed, as only the mistake had made it"
    else:
        _hold_if_an_office(tx, lead_id, lead.values.get("street_key"))
        fate = "kept, with its calls, notes and other sources"
    redecide(tx, [lead_id], cause, now)
    return fate


def note_departure(tx: Tx, lead_id: int, filing: Filing, cause: str, now: datetime) -> None:
    """So that the old lead's story says where its filing went."""
    if state := value(tx, "select state from leads where lead_id = %s", [lead_id]):
        about = f"about lead {filing.lead_id}" if filing.lead_id else "not about this property"
        move = Move(lead_id, state, state, f"filing {filing.filing_id} proved to be {about}")
        lead_store.add_moves(tx, [move], cause, now)


def _restate(tx: Tx, lead_id: int, filings: Sequence[Filing]) -> None:
    """The filings that remain fill the gaps."""
    if owner := next(filter(None, map(read_owner, filings)), None):
        columns = ", ".join(_OWNER)
        described = describe(LeadRecord(owner=owner))
        tx.execute(
            f"""update leads set ({columns}) = (
                select {columns} from jsonb_populate_record(null::leads, %s)),
                owner_deceased = coalesce(%s, owner_deceased)
            where lead_id = %s and owner_name is null""",
            [jsonb(described), described.get("owner_deceased"), lead_id],
        )
    if filings:
        legal = next(filter(None, (f.legal_description for f in reversed(filings))), None)
        tx.execute(
            """update leads set legal_description = coalesce(legal_description, %s),
                doubt = case when street_key is null then %s else doubt end,
                county = case when street_key is null then coalesce(%s, county) else county end
            where lead_id = %s""",
            [legal, filings[-1].reason, filings[-1].county, lead_id],
        )


def _is_worked_on(tx: Tx, lead_id: int) -> bool:
    tests: list[sql.Composable] = [sql.SQL(f"exists ({_OTHER_SOURCES})")]
    tests += (
        sql.SQL("exists (select from {} where {} = %(lead)s)").format(
            sql.SQL(table), sql.Identifier(column)
        )
        for table, column in lead_store.list_references(tx)
        if table not in _DERIVED
    )
    query = sql.SQL("select {}").format(sql.SQL(" or ").join(tests))
    return tx.execute(query, {"lead": lead_id}).fetchone() == (True,)


def _remove(tx: Tx, lead_id: int) -> None:
    tx.execute(
        """with gone as (delete from lead_rows where lead_id = %s returning import_id)
        update lead_imports set rows_in = rows_in - lost
        from (select import_id, count(*) as lost from gone group by 1) as each
        where each.import_id = lead_imports.import_id""",
        [lead_id],
    )
    for table in (*_DERIVED, "lead_moves", "lead_scores", "leads"):
        tx.execute(f"delete from {table} where lead_id = %s", [lead_id])


def _hold_if_an_office(tx: Tx, lead_id: int, street_key: str | None) -> None:
    """Nobody should be offered money for the courthouse. A promised call is still made."""
    if street_key and sense.list_offices(tx, [street_key]):
        tx.execute(
            """update leads set hold_state = 'discovery',
                hold_reason = 'its address is a place of sale or an office, not the property'
            where lead_id = %(lead)s and hold_state is null and not exists (
                select from call_plans where lead_id = %(lead)s and plan = 'call_back')""",
            {"lead": lead_id},
        )
