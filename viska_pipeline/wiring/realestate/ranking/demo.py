"""A foreclosure notice becomes the first call of the day, and a wrong number is put right."""

from viska_pipeline.adapters.sheets import write_sheet
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.demo.simulators.captainverify import CaptainVerifySimulator
from viska_pipeline.demo.simulators.rentcast import RentCastSimulator
from viska_pipeline.demo.simulators.tracerfy import TracerfySimulator, make_person
from viska_pipeline.demo.simulators.twilio import TwilioSimulator
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.realestate.leads import notes
from viska_pipeline.realestate.ranking.buyers import match_lead
from viska_pipeline.realestate.ranking.call_list import Filters
from viska_pipeline.realestate.ranking.exports import CALLS

ADDRESS = "1418 Larkspur Bend, Round Rock, TX 78664"
PHONE = "+15125550164"

_OTHERS = b"""Address,City,Zip,Owner,Phone,Email,Beds,Baths
77 Quarry Gate,Round Rock,78664,Omar Pruitt,512-555-0161,,3,2
310 Tern Hollow,Round Rock,78664,Greta Sandvik,512-555-0163,greta.sandvik@gmial.com,4,2
52 Juniper Spur,Round Rock,78665,Leland Okoro,,,3,2
"""


def _ask(stage: Stage) -> None:
    stage.ingest("leads", "inherited.csv", _OTHERS)
    stage.vendor(RentCastSimulator).listings |= {
        "52 juniper": "Active",
        "1418 larkspur": "Inactive",
    }
    stage.vendor(CaptainVerifySimulator).results["greta.sandvik@gmail.com"] = "valid"
    stage.vendor(TracerfySimulator).people |= {
        "1418 larkspur": [
            make_person("Ruben Delgado", "5125550165", owner=False),
            make_person("Marisol Delgado", PHONE[2:], type=None),
        ],
        "77 quarry": [make_person("Omar Pruitt", "5125550161", "5125550162")],
    }
    (lead,) = stage.post("/wrong-number", {"phone": "(512) 555-0161"})["leads"]
    stage.say(f"A wrong number is poisoned, and lead {lead['lead_id']} returns to {lead['state']}.")
    stage.post("/emailverify", {"email": "greta.sandvik@gmial.com", "bounced": True})
    today = f"{stage.app.now():%Y-%m-%d}"
    scrub = f"Phone,National DNC\n{PHONE},no\n5125550162,no\n5125550163,yes\n"
    receipt = stage.ingest("dnc", f"scrub-{today}.csv", scrub.encode())
    stage.say(f"A do-not-call file is {receipt.reason}.")
    receipt = stage.ingest("dnc", f"texas-no-call-{today}.txt", b"5125550198\n5125550199\n")
    stage.say(f"Another is {receipt.reason}.")
    stage.post("/tps", {"addresses": [ADDRESS, "77 Quarry Gate 78664", "52 Juniper Spur 78665"]})
    stage.say("The prep queue is started, and a bounced email awaits repair.")


def _show(stage: Stage) -> None:
    app = stage.app
    (listed,) = stage.rows("select reason from leads where address like '52 Juniper%'")
    stage.say(f"One house is never traced, because it is {listed['reason']}.")
    (trip,) = stage.rows("select new_phone from wrong_numbers order by trip_id limit 1")
    stage.say(f"The provider offers the wrong number again; the lead gets {trip['new_phone']}.")
    (repair,) = stage.rows("select email, new_email from email_repairs order by repair_id limit 1")
    stage.say(f"{repair['email']} is repaired as {repair['new_email']}.")

    found = stage.call("GET", "/call-list", params={"search": ADDRESS, "tier": "T1"})["leads"]
    if not found:
        raise ViskaError(f"the demo's foreclosure at {ADDRESS} did not become a T1 call")
    lead = found[0]
    stage.say(
        "The notice of sale is now a {call_tier} call: {owner_name}, {phone} "
        "({line_type}, {screening}), {days_to_auction} days before the auction.".format(**lead)
    )
    stage.say("  Motivation {score_tier} {motivation_score}: {motivation_why}.".format(**lead))
    stage.say("  Fit {buybox_fit} {buybox_score}: {buybox_why}.".format(**lead))
    with app.db.transaction() as tx:
        for buyer in match_lead(tx, lead["lead_id"], app.now()):
            stage.say(f"  Buyer: {buyer.name} {buyer.why}.")
        notes.add(tx, lead["lead_id"], "Try after five; the auction is close.", app.now())
        path = app.home / "exports" / "calls.xlsx"
        count = write_sheet(path, CALLS.headers, CALLS.rows(tx, Filters(), app.now()))
    stage.say(
        f"exports/calls.xlsx ranks {count} calls; `viska why {lead['lead_id']}` tells it all."
    )
    stage.say(f"The console finds it, with a note, at /leads?q={PHONE[-4:]}.")
    waiting = stage.call("GET", "/call-list")["awaiting_scrub"]["leads"]
    stage.say(f"{waiting} more wait for a scrub; `viska export scrub` lists their numbers.")


CHAPTER = Chapter(
    30,
    "realestate",
    "Enrichment and the call list",
    (TracerfySimulator, RentCastSimulator, TwilioSimulator, CaptainVerifySimulator),
    before=_ask,
    after=_show,
)
