"""From a thread in an investors' group to a county's buy box and drafted messages."""

from typing import Any

from viska_pipeline.demo.buyer_samples import make_deeds, make_thread, split_pull, write_xleads
from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.realestate.buyers.ranking.served import describe_box

_COUNTY = {"county": "Williamson", "state": "TX"}
_DEAL = "Off-market 3/2, 14200 Sample Trl, Round Rock TX 78664. Asking 215000, lot 10890 sqft."
_SHY_BUYER = "That is two streets from my other three."
_COMMENTS = {
    "Ana Example": "Cash buyer in 78664 and 78665. Text me at 512-555-0171",
    "Ben Example": "Interested, ben@example.com",
    "Lou Lender": "Need funding for this? We lend all over Texas.",
    "Jo Venture": "I have a buyer, want to JV?",
}


def _judge(data: Any) -> dict[str, Any]:
    opinion = {"verdict": "buyer", "reason": "owns rentals nearby", "interested_zips": []}
    shy = (each for each in data["commenters"] if each["said"] == _SHY_BUYER)
    return {"commenters": [{"number": each["number"], **opinion} for each in shy]}


def _draft(data: Any) -> dict[str, str]:
    greeting = f"Hi {data['buyer'].split()[0]}, I saw your comment in the deals group."
    return {"message": f"{greeting} What do you look for in {data['county']}?"}


def _capture(stage: Stage) -> None:
    later = {"Cy Example": "Send me the details", "Di Example": _SHY_BUYER}
    threads = (
        make_thread(1, _DEAL, _COMMENTS),
        make_thread(1, _DEAL, _COMMENTS | later),
        make_thread(2, "Duplex in Killeen, needs a roof.", {"Ed Example": "Still available?"}),
        make_thread(3, "Great flip, asking 78750 firm.", {}),
    )
    for thread in threads:
        stage.say(stage.post("/fb-capture", thread)["summary"])


def _enter_county(stage: Stage) -> None:
    router = stage.vendor(OpenRouterSimulator)
    router.script("commenter_verdicts", _judge)
    router.script("buyer_first_message", _draft)
    _capture(stage)
    stage.run("propose_counties")
    stage.say(stage.call("GET", "/proposals")["last_run"]["summary"])
    decided = stage.post("/proposals", _COUNTY | {"action": "approve"})
    stage.say(f"The operator decides. {decided['summary']}")

    today = stage.app.now().date()
    first, second, third = split_pull(make_deeds("78664", 170, today), "demo-78664")
    for chunk in (third, first, first, second):
        stage.post("/zip-buyers", chunk)
    stage.say("170 deeds for 78664 come as three chunks, out of order and one of them twice.")
    stray = {"buyer": "Example Homes LLC", "address": "1 Sample St", "sale_date": str(today)}
    slip = stage.post("/zip-buyers", {"zip": "78702", "rows": [stray], "chunks": 1})
    stage.app.inbox.process(slip["id"])
    stage.undo("A pull is posted for the wrong ZIP.", slip["id"])
    counts = {"78664": 412, "78613": 388, "78681": 301, "78634": 240, "78626": 177}
    stage.post(
        "/zip-ranking", _COUNTY | {"rows": [{"zip": z, "count": n} for z, n in counts.items()]}
    )
    stage.post("/operator-score", {"zip": "78634", "score": 9, "note": "new school"})
    more = make_deeds("78613", 90, today, days=1000) + make_deeds("78681", 40, today, days=2000)
    receipt = stage.ingest("deeds", "xleads-williamson.csv", write_xleads(more))
    stage.say(f"ListSource ranks five ZIPs; an XLeads export adds {receipt.rows['deeds']} deeds.")
    stage.post("/buyer-intel-message", _COUNTY)


def _read_market(stage: Stage) -> None:
    ranking = stage.call("GET", "/zip-ranking", params=_COUNTY)
    for row in ranking["zips"]:
        if row["rank"]:
            stage.say(
                f"{row['zip']} is {row['tier']}: {row['buyers_3_months']} buyers in 3 months."
            )
    stage.say(f"Pull deeds next for {' and '.join(ranking['pull_next'])}.")
    heading, *bands = describe_box(stage.call("GET", "/county-buy-box", params=_COUNTY))
    stage.say(f"The buy box for {heading}")
    for band in bands:
        stage.say(f"  {band}")
    drafts = stage.call("GET", "/buyer-drafts")["drafts"]
    stage.say(
        f'{len(drafts)} first messages are drafted, and none is sent: "{drafts[0]["message"]}"'
    )


CHAPTER = Chapter(
    5, "realestate", "Buyer intel", (OpenRouterSimulator,), before=_enter_county, after=_read_market
)
