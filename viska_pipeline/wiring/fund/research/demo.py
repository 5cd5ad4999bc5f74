"""Broker notes reach Dropbox, posts reach the mailbox, and both become parcels."""

from datetime import timedelta

from viska_pipeline.demo.research_samples import make_mail, make_pdf, make_post_mail, make_redirect
from viska_pipeline.demo.simulators.dropbox import DropboxSimulator
from viska_pipeline.demo.simulators.embeddings import EmbeddingSimulator
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.fund.research.mail.store import add_sender
from viska_pipeline.fund.research.search import Query
from viska_pipeline.wiring.fund.research.searching import search_parcels

_FREIGHT = [
    "Container rates fell for a sixth week, and the carriers have begun to idle their ships.",
    "# What the ports tell us",
    "Dwell times are back to where they stood three years ago. Brammer Logistics reports in May.",
]
_RATES = [
    ["Route", "Last week", "This week"],
    ["Transpacific", "2,310", "2,140"],
    ["Transatlantic", "1,780", "1,755"],
]
_POWER = [
    "Grid connections, not chips, now set the pace at which data centres are built.",
    "Transformer lead times have doubled, and three utilities have closed their queues.",
]
_DESK = "Fenwick Research <desk@fenwick.example>"
_TANKS = ["Coastal tanks are nine tenths full, and owners have begun to turn cargoes away."]
_BARGES = "Low water has halved what a barge can carry upriver. Hauliers are quoting by the day."
_PORTAL = '<p>A new report is available. <a href="https://harrowgate.example/r/1">Log in</a></p>'
_POST = f"""<p>I spent a week counting idle ships off the coast, so that you do not have to.</p>
<h2>The count</h2><ul><li>Forty-one at anchor</li><li>Nine laid up for good</li></ul>
<p>The <a href="{make_redirect("https://ports.example/data?utm_source=substack")}">port data</a>
say the same.</p>"""


def _arrive(stage: Stage) -> None:
    dropbox, now = stage.vendor(DropboxSimulator), stage.app.now()
    sent = now - timedelta(hours=2)
    rates = [31, 29, 30, 26, 23, 21]
    freight = make_pdf("Alder & Finch", "Freight: idle ships", now.date(), _FREIGHT, _RATES, rates)
    power = make_pdf("Nordvik", "The grid is the bottleneck", now.date(), _POWER)
    dropbox.put("/Current/Freight weekly.pdf", freight, sent)
    dropbox.put("/Current/Freight weekly (1).pdf", freight, sent)
    dropbox.put("/Current/Nordvik/Kraftnät.pdf", power, sent)
    stage.call("POST", "/dropbox", **dropbox.notification())
    stage.say("Three PDFs reach Dropbox, two of them the same, and its signed webhook calls.")
    post = make_post_mail("tidewatch", "Counting idle ships", sent, _POST)
    receipt = make_post_mail("tidewatch", "Your receipt", sent, "", X_Mailgun_Tag="receipt")
    mails = {"post.eml": post, "post-again.eml": b"X-Copy: 2\n" + post, "receipt.eml": receipt}
    tanks = make_pdf("Global", "Tank storage fills up", now.date(), _TANKS, chart=[3, 4, 6, 9])
    attached = [("Tank storage.pdf", "application/octet-stream", tanks)]
    mails |= {
        "with-pdf.eml": make_mail(_DESK, "Tank storage", sent, attached=attached),
        "desk-note.eml": make_mail(_DESK, "From the desk: barges", sent, _BARGES),
        "portal.eml": make_mail("alerts@harrowgate.example", "New research", sent, _PORTAL),
    }
    for name, content in mails.items():
        result = stage.ingest("email", name, content)
        stage.say(f"{name}: {'; '.join(filter(None, (result.status, result.reason)))}.")
    past = stage.app.db.call(add_sender, _DESK, None, now)
    taken = [stage.app.inbox.process(each).answer["parcel_id"] for each in past]
    stage.say(f"viska mail take desk@fenwick.example makes a parcel of its past mail: {taken[0]}.")
    stage.say("The console's Mail page lists the rest, and a parcel's page shows its PDF.")


def _read(stage: Stage) -> None:
    dropbox = stage.vendor(DropboxSimulator)
    downloads = sum(call.path.endswith("/download") for call in dropbox.calls)
    exports = [file["path_display"] for name, file in dropbox.files.items() if name.endswith(".md")]
    stage.say(f"{downloads} PDFs were downloaded. Beside them now: {', '.join(sorted(exports))}.")
    question = "Why do the carriers idle their ships?"
    stage.say(f'viska search "{question}" finds:')
    for hit in search_parcels(stage.app, Query(question, limit=2))[0]:
        stage.say(f"  {hit.title} ({hit.source}, {hit.parcel_id})")


CHAPTER = Chapter(
    210, "fund", "Research", (DropboxSimulator, EmbeddingSimulator), before=_arrive, after=_read
)
