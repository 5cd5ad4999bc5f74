"""When a number was last scrubbed, and which owners have refused to be reached."""

from datetime import date

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.realestate.leads.store import ON_REGISTRY

# The `lead_id` of each owner who has said no or who sues, at any number or address, and the `kind`.
# A stranger who says "wrong number, stop" does not speak for the owner.
REFUSALS = """
    select lead_id, kind from suppressions join (
        select lead_id, phone as contact, relation, unusable from lead_phones
        union all select lead_id, email, relation, unusable from lead_emails
    ) as contacts using (contact)
    where kind in ('opt_out', 'internal', 'litigator', 'held') and relation = 'owner'
    and unusable is distinct from 'wrong number'"""


def find_scrub_date(tx: Tx, phone: str) -> date | None:
    """For an E.164 number, on any lead or none. One on a registry's list never passed a scrub.

    `rules.is_fresh` says whether the date will do.
    """
    query = f"""
        select greatest(
            (select max(scrub_date) from lead_phones where phone = %(phone)s),
            (select max(scrub_date) from dnc_scrubs
             where covers in (%(phone)s, left(%(phone)s, 5)) and registry = 'national')
        ) where not {ON_REGISTRY.format("%(phone)s")}"""
    day: date | None = value(tx, query, {"phone": phone})
    return day
