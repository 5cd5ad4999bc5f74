"""A contract opens a deal, which is shown to buyers and assigned."""

from datetime import timedelta

from viska_pipeline.core.clock import day_of
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.realestate.calls.rules.offer import dollars
from viska_pipeline.realestate.deals import forms, matching, own_buyers, store

_UNCALLED = """SELECT lead_id, zip FROM master WHERE zip IN (SELECT zip FROM zip_buyers)
    AND lead_id NOT IN (SELECT lead_id FROM call_outcomes) ORDER BY lead_id DESC LIMIT 1"""


def _play(stage: Stage) -> None:
    (lead,) = stage.rows(_UNCALLED)
    stage.post(
        "/call-outcome", {"lead_id": lead["lead_id"], "outcome": "contract", "amount": "168k"}
    )
    (opened,) = stage.rows("SELECT max(deal_id) AS deal_id FROM deals")
    now = stage.app.now()
    dates = {
        name: str(day_of(now) + timedelta(days))
        for name, days in (("earnest_due_date", 2), ("option_date", 7), ("closing_date", 21))
    }
    contract = {"price_cents": "168k", "earnest_cents": "1k", "title_company": "Sample Title"}
    own = {"name": "Nell Okafor", "email": "nell@example.com", "zips": lead["zip"]}
    with stage.app.db.transaction() as tx:
        deal = store.read(tx, opened["deal_id"])
        assert deal
        store.save_contract(tx, deal, forms.Contract.model_validate(contract | dates))
        store.save_sheet(tx, deal, forms.Sheet.model_validate({"asking_cents": "185k"}))
        own_buyers.save(tx, None, forms.Details.model_validate(own), ["TX"], now)
        stage.say(
            f"A contract on {deal['address']} at {dollars(deal['price_cents'])} opens a deal."
        )
        ranked = matching.rank(tx, deal, 185_000_00, now, 3)
        for each, bid in zip(ranked, ("182k", "176k", ""), strict=False):
            buyer_id = own_buyers.adopt(tx, each.buyer, now)
            store.note_shown(tx, deal, buyer_id, now)
            store.note_bid(tx, deal, buyer_id, forms.Bid.model_validate({"bid_cents": bid}))
            stage.say(f"  {each.buyer.name} ({each.why}) {f'bids {bid}' if bid else 'passes'}.")
        best = own_buyers.adopt(tx, ranked[0].buyer, now)
        store.assign(tx, deal, forms.Assignment.model_validate({"buyer_id": str(best)}))
    (assigned,) = stage.rows("SELECT fee_cents FROM deals WHERE deal_id = %s", [deal["deal_id"]])
    stage.say(
        f"It is assigned for a fee of {dollars(assigned['fee_cents'])}. See Deals in the console."
    )


CHAPTER = Chapter(56, "realestate", "A deal, from contract to assignment", after=_play)
