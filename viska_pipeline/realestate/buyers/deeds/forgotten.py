"""A later deed of a forgotten buyer keeps its figures, and not who bought or where."""

from collections.abc import Sequence

from viska_pipeline.core.database.db import Tx
from viska_pipeline.realestate.buyers.deeds.rows import Deed
from viska_pipeline.realestate.leads.forgotten import REASON, ForgottenHouses

PERSONAL = (
    "buyer",
    "buyer_key",
    "address",
    "latitude",
    "longitude",
    "buyer_phones",
    "buyer_emails",
)


def leave_out(tx: Tx, deeds: Sequence[tuple[int, Deed]]) -> Sequence[tuple[int, Deed]]:
    if not (houses := ForgottenHouses(tx)):
        return deeds
    barred = tx.execute("select contact from suppressions where source = %s", [REASON])
    handles = {handle for (handle,) in barred}

    def screen(deed: Deed) -> Deed:
        if houses.is_their_address(deed.address, deed.zip, deed.buyer) or not (
            handles.isdisjoint(deed.buyer_phones or ())
            and handles.isdisjoint(deed.buyer_emails or ())
        ):
            return Deed._make(None if name in PERSONAL else f for name, f in deed._asdict().items())
        return deed

    return [(inbox_id, screen(deed)) for inbox_id, deed in deeds]
