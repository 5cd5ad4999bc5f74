"""Whose word counts for a consent or a scrub, either of which lets a number be reached."""

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Arrival

# In an arrival's meta: it came with the webhook token, which scrapers and the CRM hold.
BY_SENDER = "by_sender"
CLAIMS = frozenset({"consent", "scrub_date"})


def find_trusted(arrival: Arrival, webhook_consent: bool = False) -> frozenset[str]:
    if not arrival.meta.get(BY_SENDER):
        return CLAIMS
    return frozenset({"consent"} if webhook_consent else ())


def set_aside(tx: Tx, arrival: Arrival, claims: set[str]) -> str:
    """Let the operator load the same bytes, which are otherwise read once. Gives the remark."""
    inbox.allow_again(tx, arrival.id)
    named = " and ".join(sorted(claim.replace("_", " ") for claim in claims))
    remedy = ", or set leads.trust_webhook_consent" if "consent" in claims else ""
    return (
        f"{named} not taken, as the webhook token cannot vouch for that: "
        f"load it yourself or with the operator's token{remedy}"
    )
