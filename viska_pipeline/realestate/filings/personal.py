"""What filings and appraisal rolls hold about people."""

from collections.abc import Sequence

from viska_pipeline.core.database.db import Tx, jsonb
from viska_pipeline.realestate.filings import store
from viska_pipeline.realestate.filings.records import forgotten_identity
from viska_pipeline.realestate.personal import LEAD, Delete, Empty, Erasure, Given, PersonalData

_FILING = "filing_id = any(%(filings)s::bigint[])"
_OWNER = "cardinality(%(owners)s::text[]) > 0 and load_id || ' ' || link = any(%(owners)s)"
# An index that is a PDF cannot have one line taken out of it, any more than a scan can.
SCANNED = f"""select inbox_id from filing_rows where {_FILING} and (is_document or exists (
    select from inbox as sent where sent.id = filing_rows.inbox_id and sent.name ~* '[.]pdf$'
)) union select document_id from lis_pendens where {_FILING} and document_id is not null"""
_EMPTY_FILINGS = Empty(
    "lis_pendens",
    """status = 'skipped', reason = %(reason)s, instrument_number = null, cause_number = null,
    refers_to = '{}', amount_cents = null, parties = '[]', owner_name = null,
    owner_keys = '{}', legal_description = null, parcel_id = null, stated_address = null,
    address = null, candidates = '[]', filename = null, auction_date = null,
    evidence = '{}', doubts = '{}', corrections = '{}', as_read = '{}', stated_key = null,
    identity = coalesce(%(identities)s ->> filing_id::text, identity)""",
    _FILING,
)


def _empty_filings(tx: Tx, given: Given) -> dict[str, int]:
    own = store.load(tx, f"{_FILING} and reason <> %(reason)s", given)
    identities = jsonb({str(each.filing_id): forgotten_identity(each) for each in own})
    return _EMPTY_FILINGS(tx, given | {"identities": identities})


FILINGS: Sequence[Erasure] = (
    Empty("filing_rows", "cells = null", _FILING),
    Delete("filing_changes", _FILING),
    _empty_filings,
)
OWNERS = (
    Empty(
        "roll_properties",
        "address = null, street_key = null",
        f"""(link, (select county from roll_loads where load_id = roll_properties.load_id)) in (
                select link, county from roll_owners join roll_loads using (load_id) where {_OWNER}
            ) and link in (select link from roll_owners where {_OWNER})""",
    ),
    Empty(
        "roll_owners",
        """confidential = true, owner_name = null, owner_key = null, co_owner_key = null,
            mailing_address = null, mailing_city = null, mailing_state = null, mailing_zip = null,
            mailing_key = null""",
        _OWNER,
    ),
)
DATA = PersonalData(
    named={
        "filings": """select filing_id::text, owner_name,
            case when read_by <> 'tax roll' then read_by = 'index' end from lis_pendens
            union all select filing_id::text, evidence #>> '{owner_name,0,value}', false
            from lis_pendens where doubts ? 'owner_name'""",
        "owners": "select load_id || ' ' || link, owner_name, true from roll_owners",
    },
    erase=(Delete("roll_matches", LEAD), *FILINGS, *OWNERS),
)
