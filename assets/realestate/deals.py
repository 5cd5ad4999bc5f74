"""Deals, and the buyers who take them."""

from assets.tables import Table, tables
from viska_pipeline.realestate.calls.settings import DOMAIN

deals = tables(
    "contracts",
    DOMAIN,
    "deals",
    [
        Table(
            "buyers",
            "One row per buyer whom the operator added, described or showed a deal.",
            reads=["zip_buyers", "commenters", "commenter_verdicts"],
        ),
        Table("deals", "One row per contract.", ["call_outcomes"], reads=["leads", "buyers"]),
        Table("deal_showings", "One row per buyer who was shown a deal.", ["deals", "buyers"]),
        Table("deal_documents", "One row per file kept with a deal.", ["deals"], reads=["buyers"]),
        Table("deal_board", "One row per deal, as it stands.", ["deals", "call_outcomes"]),
        Table("deal_deadlines", "One row per date to meet.", ["deals", "deal_board"]),
    ],
)
