"""The kinds and steps that the demo's story leaves out, played on its stage once it has ended."""

import json
from datetime import datetime, time, timedelta
from unittest.mock import patch

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.incoming import inbox
from viska_pipeline.demo.buyer_samples import make_deeds, split_pull
from viska_pipeline.demo.simulators.highlevel import HighLevelSimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator
from viska_pipeline.realestate.community.handlers import Harvest
from viska_pipeline.realestate.community.settings import CommunitySettings
from viska_pipeline.realestate.filings import rereading

_PARCEL = {
    "parcel_id": f"sha1:{'ab' * 10}",
    "type": "source-document",
    "title": "Idle ships",
    "source": "Alder & Finch",
    "source_kind": "broker",
    "source_tier": "conviction",
    "origin": "/Current/idle.pdf",
    "report_date": "2026-03-02",
    "generated": {"by": "process:other/6", "at": "2026-03-02T08:00:00Z"},
}
_FILES = {
    ("geo", "land.csv"): "GEOID_ZCTA5_20,GEOID_COUNTY_20,NAMELSAD_COUNTY_20,AREALAND_PART\n"
    "78641,48491,Williamson County,400\n",
    ("listsource", "bell.csv"): "PROPERTY ADDRESS,PROPERTY ZIP CODE\n1 A St,76541\n",
    ("cutover", "master.csv"): "Address,Zip,Owner,Phone 1,SMS Consent,ghl_contact_id,Notes\n"
    "1 Oak St,78664,Ana Bell,512-555-0191,Yes,old1,\n"
    "2 Oak St,78664,Ben Cole,512-555-0192,Yes,,❌ ZILLOW_DQ: for sale\n",
    ("cutover", "lis_pendens.csv"): "filename,county,owner_name,property_address,filed_date\n"
    'a.png,Williamson,BELL ANA,"1 Oak Street, Round Rock, TX 78664",2026-01-05\n',
    ("cutover", "imports_logbook.csv"): "phone,status\n5125550191,imported\n",
    ("cutover", "codexcore.csv"): "phone,poisoned,dnc\n5125550192,t,t\n",
    ("cutover", "opt-outs.csv"): "Phone\n5125550193\n",
    ("cutover", "nimbus.csv"): "phone_number,direction,message,created_at\n"
    "5125550191,outbound,Would you sell?,2026-03-01 17:00:00+00\n"
    "5125550191,inbound,STOP,2026-03-01 17:05:00+00\n",
    ("cutover", "calls.csv"): "phone,date\n5125550191,2026-01-05\n",
    ("parcels", "idle.okf.md"): "---\n"
    + "".join(f"{name}: {json.dumps(value)}\n" for name, value in _PARCEL.items())
    + "---\nShips lie idle.\n",
}
_SAID = ("/coach", "/brief", "/cap 3 3", "/agree", "/takeover {}", "/release {}", "/decide {} stop")


def _first(stage, query):
    return stage.rows(f"{query} LIMIT 1")[0]


def _buyers(stage):
    stage.post("/post-review", _first(stage, "SELECT post_id FROM posts") | {"zip": "78664"})
    stage.post("/zip-status", {"zip": "78626", "status": "skipped"})
    stage.post("/buyer-drafts", _first(stage, "SELECT draft_id FROM outreach") | {"status": "sent"})
    (chunk,) = split_pull(make_deeds("78664", 5, stage.app.now().date()), None)
    stage.post("/zip-buyers", chunk)
    stage.app.apply_pending(["zip-buyers"])
    stage.clock.advance(hours=1)
    with stage.app.db.connection() as tx:
        inbox.add(tx, inbox.envelope("deeds-quiet", stage.app.now()))
    stage.app.apply_pending(["deeds-quiet"])
    held = _first(stage, "SELECT pull_id FROM deed_pulls ORDER BY 1 DESC")
    stage.post("/deed-pulls", held | {"action": "approve"})


def _leads(stage):
    lead = _first(stage, "SELECT lead_id FROM wrong_numbers")
    stage.post("/wrong-number-resolved", lead | {"new_phone": "5125550194"})
    stage.post("/zillow-batch", {"addresses": ["1 Oak St"]})
    stage.post("/flex-pull")
    with stage.app.db.transaction() as tx:
        rereading.queue(
            tx, [*_first(stage, "SELECT filing_id FROM filing_rows").values()], stage.app.now()
        )
    stage.app.apply_pending(["zillow-batch", "flex_pull", "reread"])


def _community(stage):
    """The browser touches no table, and the wheel's user may not be able to start one."""
    found = Harvest([{"author": "Ann", "text": "Ask for an affidavit of heirship."}])
    feeds = {CommunitySettings: CommunitySettings(feeds=["a feed"])}
    with (
        patch("viska_pipeline.adapters.community.harvest", return_value=found),
        patch.dict(stage.app.settings._sections, feeds),
    ):
        stage.post("/community-comments")
        stage.app.apply_pending(["community-pull", "jv-signals"])


def _conversations(stage):
    crm, chat = stage.vendor(HighLevelSimulator), stage.vendor(TelegramSimulator)
    phone = "+15125550111"
    owner = (crm.find("phone", phone) or {}).get("id") or crm.add_contact(phone=phone)
    crm.contacts[owner]["email"] = "dana@example.com"
    for words in ("Tell me more", "You people have some nerve. I have had enough of this"):
        email = crm.marketplace_webhook(crm.add_message(owner, words, "Email"))
        stage.call("POST", "/couriernet", **crm.signed(email))
    secret = {"X-Telegram-Bot-Api-Secret-Token": chat.webhook_secret}
    for number, text in enumerate(_SAID, 9000):
        message = {"chat": {"id": chat.chat_id}, "text": text.format(phone)}
        stage.call(
            "POST", "/telegram", json={"update_id": number, "message": message}, headers=secret
        )
    crm.unsubscribe(crm.find("phone", "+15125550171")["id"])


def _touches(stage):
    """From noon on a Tuesday, since texts keep to working hours."""
    crm, today, phone = stage.vendor(HighLevelSimulator), stage.app.now().date(), "+15125550195"
    tuesday = today + timedelta(days=8 - today.weekday())
    stage.clock.set(datetime.combine(tuesday, time(12), CHICAGO))
    stage.ingest(
        "leads",
        "form.csv",
        f"Address,Zip,Owner,Phone,SMS Consent\n3 Oak St,78664,Cy Dunn,{phone},Yes\n".encode(),
    )
    owner = crm.add_contact(phone=phone)
    stage.post("/outbound", crm.workflow_webhook(owner))
    for _ in range(2):
        stage.app.deliver()
        stage.clock.advance(days=1)
        stage.app.apply_pending(["outbound-attempt"])
    stage.clock.advance(days=7)
    stage.post("/followup-generator", crm.workflow_webhook(owner, track="B"))


def play(stage):
    for (kind, name), content in _FILES.items():
        receipt = stage.ingest(kind, name, content.encode())
        assert receipt.status == "landed", receipt
    for act in (_buyers, _leads, _community, _conversations):
        act(stage)
    for job in ("crm_import", "crm_sweep", "sync_bookings", "end_of_day"):
        stage.run(job)
    _touches(stage)
