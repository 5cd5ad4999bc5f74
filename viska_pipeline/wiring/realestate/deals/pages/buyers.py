"""Every buyer in one list, and a page for each."""

from typing import Literal

from fastapi import Request, Response

from viska_pipeline.console.access import page_router
from viska_pipeline.console.page import PAGE_ROWS, Fields, Search, Tab, Text, done, parse, show
from viska_pipeline.console.sheets import send_sheet
from viska_pipeline.console.wording import link
from viska_pipeline.core.faults import Refused
from viska_pipeline.gateway.access import AppDep
from viska_pipeline.realestate.buyers.settings import BuyerSettings
from viska_pipeline.realestate.contacts import consent, people
from viska_pipeline.realestate.deals import directory, forms, own_buyers
from viska_pipeline.realestate.ranking.exports import SCRUB
from viska_pipeline.wiring.realestate.deals.pages.deals import Skip

TAB = Tab(26, "Deals", "Buyers", "/buyers")
router = page_router()

Source = Literal["", "own", "said", "deed"]
_BATCH = 2000


def _page_of(buyer_id: int) -> str:
    return link("/buyers/one", key=f"own:{buyer_id}")


@router.get(TAB.path)
def buyers(
    request: Request, app: AppDep, search: Search = "", source: Source = "", skip: Skip = 0
) -> Response:
    with app.db.connection() as tx:
        keys = directory.search(tx, search, source, PAGE_ROWS + 1, skip)
        found = directory.distinct(directory.load(tx, keys[:PAGE_ROWS], app.now()))
    asked = {"search": search, "source": source}
    following = keys[PAGE_ROWS:] and link(TAB.path, **asked, skip=skip + PAGE_ROWS)
    first = skip and link(TAB.path, **asked)
    return show(request, "buyers", TAB, buyers=found, first=first, following=following, **asked)


@router.get("/export/buyers/scrub.csv")
def unscrubbed(app: AppDep, search: Search = "", source: Source = "") -> Response:
    numbers: set[str] = set()
    with app.db.connection() as tx:
        keys = directory.search(tx, search, source, 2**31)
        for start in range(0, len(keys), _BATCH):
            for buyer in directory.load(tx, keys[start : start + _BATCH], app.now()).values():
                numbers.update(h for h, verdict in buyer.verdicts.items() if verdict.awaits_scrub)
    return send_sheet(
        "buyers-to-check.csv", SCRUB.headers, [(n, None, None) for n in sorted(numbers)]
    )


@router.get("/buyers/one")
def buyer_page(request: Request, app: AppDep, key: str = "") -> Response:
    """With no key, the form for a new buyer."""
    if not key:
        return show(request, "buyer", TAB, buyer=None)
    with app.db.connection() as tx:
        buyer = directory.require(tx, key, app.now())
        context = {
            "purchases": directory.list_purchases(tx, buyer, PAGE_ROWS),
            "deals": directory.list_deals(tx, buyer),
            "twins": directory.find_twins(tx, buyer, app.now()),
        }
    return show(request, "buyer", TAB, buyer=buyer, **context)


@router.post(TAB.path)
def save(request: Request, app: AppDep, fields: Fields) -> Response:
    typed, states = parse(forms.Details, fields), app.section(BuyerSettings).home_states
    with app.db.transaction() as tx:
        buyer = directory.require(tx, fields["key"], app.now()) if fields.get("key") else None
        buyer_id = own_buyers.save(tx, buyer, typed, states, app.now())
    return done(request, None if buyer else _page_of(buyer_id), f"{typed.name} is saved.")


@router.post("/buyers/join")
def join(request: Request, app: AppDep, key: Text, other: Text) -> Response:
    with app.db.transaction() as tx:
        one, two = (directory.require(tx, each, app.now()) for each in (key, other))
        own_buyers.join(tx, one, two, app.now())
    return done(request, None, "They are one buyer now.")


@router.post("/buyers/part")
def part(request: Request, app: AppDep, key: Text, other: Text) -> Response:
    with app.db.transaction() as tx:
        buyer_id = own_buyers.adopt(tx, directory.require(tx, key, app.now()), app.now())
        own_buyers.part(tx, buyer_id, other)
    return done(request, _page_of(buyer_id), "They are listed apart again.")


@router.post("/consents")
def agree(request: Request, app: AppDep, phone: Text, source: Text) -> Response:
    if not (number := people.read_handle(phone).phone):
        raise Refused("consent is recorded for a phone number")
    app.db.transact(consent.record_consent, number, source, app.now())
    return done(request, None, "Their consent is recorded.")


@router.post("/buyers/opt-out")
def opt_out(request: Request, app: AppDep, key: Text) -> Response:
    now = app.now()
    with app.db.transaction() as tx:
        for handle in directory.require(tx, key, now).handles:
            contact = people.identify(tx, people.read_handle(handle), now)
            consent.opt_out(tx, contact, "the Buyers page", now)
    return done(request, None, "They will not be contacted again.")
