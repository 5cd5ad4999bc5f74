"""What deals and the operator's own buyers hold about people."""

from viska_pipeline.realestate.personal import LEAD, Delete, Empty, PersonalData

_BUYER = "buyer_id = any(%(buyers)s::bigint[])"
_DEALS = f"deal_id in (select deal_id from deals where {LEAD})"
_DOCUMENTS = f"{_DEALS} or {_BUYER}"
_KEYS = f"array(select unnest(keys) from buyers where {_BUYER})"

DATA = PersonalData(
    named={"buyers": "select buyer_id::text, name, false from buyers"},
    public={
        "buyers": """select buyer_id::text, name, null, concat_ws(' ; ', phone, email)
            from buyers where name is not null"""
    },
    tied=(
        """select 'buyers', buyer_id::text from buyers
        where phone = any(%(handles)s) or email = any(%(handles)s) or keys && array(
            select 'deed:' || buyer_key from zip_buyers where deed_id = any(%(deeds)s::bigint[])
            union select 'said:' || unnest(%(profiles)s::text[])
        )""",
        f"select 'deeds', deed_id::text from zip_buyers where 'deed:' || buyer_key = any({_KEYS})",
        f"select 'profiles', substr(key, 6) from unnest({_KEYS}) as key where key ^@ 'said:'",
    ),
    files=(f"select blob from deal_documents where {_DOCUMENTS}",),
    erase=(
        Delete("deal_documents", f"blob in (select blob from deal_documents where {_DOCUMENTS})"),
        Empty("deal_showings", "note = null", _DOCUMENTS),
        Empty(
            "deals",
            """price_cents = null, earnest_cents = null, title_company = null, notes = null,
            pitch = null, cancel_reason = null""",
            LEAD,
        ),
        Empty(
            "buyers",
            """keys = '{}', name = null, phone = null, email = null, zips = '{}', counties = '{}',
            least_cents = null, most_cents = null, least_beds = null, notes = null""",
            _BUYER,
        ),
    ),
)
