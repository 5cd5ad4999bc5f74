"""Two weeks of invented research meet the demo's book, and yesterday's notes raise flags."""

from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from importlib.resources import files
from typing import Any

from viska_pipeline.demo.research_samples import make_pdf, make_post_mail
from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator
from viska_pipeline.demo.simulators.slack import SlackSimulator
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.fund.signals import store
from viska_pipeline.fund.signals.model import Instrument
from viska_pipeline.wiring.fund.signals.feature import corrector

WATCHLIST = (Instrument("QRRA", ("Quorra Grid Systems",)), Instrument("VLTA", ("Voltara Motors",)))

COPPER = "Copper is the other bottleneck, and nobody digs it more cheaply than Norvik Mining."


def _read_notes(kind: str) -> Iterator[tuple[int, str, str, list[str]]]:
    """Each is a line `kind | days before yesterday | source | title`, and a line a paragraph."""
    for block in (files(__package__) / "demo_research.txt").read_text().split("\n\n"):
        head, *paragraphs = block.splitlines()
        its_kind, age, source, title = head.split(" | ")
        if its_kind == kind:
            yield int(age), source, title, paragraphs


def _read_post(data: Any) -> object:
    argued = [{"symbol": "NRVK", "stance": "bullish", "quote": COPPER}]
    return {"views": argued if COPPER in data["text"] else []}


def _receive(stage: Stage) -> None:
    stage.vendor(OpenRouterSimulator).script("newsletter_view", _read_post)
    notes, posts = [*_read_notes("note")], [*_read_notes("post")]
    yesterday = stage.clock().date() - timedelta(days=1)

    def go_back(days: int) -> datetime:
        stage.clock.set(datetime.combine(yesterday - timedelta(days=days), time(7), UTC))
        return stage.clock()

    stage.app.db.transact(store.watch, WATCHLIST)
    for number, (age, broker, title, paragraphs) in enumerate(notes):
        pdf = make_pdf(broker, title, go_back(age).date(), paragraphs)
        stage.ingest("pdf", f"note-{number}.pdf", pdf)
    for number, (age, publication, title, paragraphs) in enumerate(posts):
        html = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
        mail = make_post_mail(publication, title, go_back(age), html)
        stage.ingest("email", f"post-{number}.eml", mail)
    age, broker, title, paragraphs = notes[4]
    stamped = (*paragraphs, "Prepared for the exclusive use of the research desk.")
    written: date = go_back(0).date() - timedelta(days=age)
    stage.ingest("pdf", "note-again.pdf", make_pdf(broker, title, written, stamped))
    stage.say(
        f"{len(notes)} broker notes and {len(posts)} posts arrive over ten days, "
        "and one note is sent again."
    )


def _show_report(stage: Stage) -> None:
    (summary,) = (text for text in stage.vendor(SlackSimulator).texts if "Signals for" in text)
    stage.say("Slack gets one summary:")
    for line in summary.splitlines():
        stage.say(f"  {line}")
    latest, *_ = stage.rows(
        "select * from signal_flags where kind = 'opposed' order by batch_date desc, subject"
    )
    stage.say(f"Each signal is a checked quote. `viska why {latest['signal_id']}` traces this one:")
    stage.say(f"  “{' '.join(latest['quote'].split())}”")
    folder = stage.app.home / "reports" / "signals" / str(latest["batch_date"])
    stage.say(f"The report is {(folder / 'report.html').as_uri()}")
    for one in stage.rows("select * from consensus where subject = 'HLCN'"):
        stage.say(
            f"HLCN's page, /fund/holdings/HLCN, sets {one['brokers']} brokers' targets, "
            f"{one['low_target']} to {one['high_target']}, against its mark of {one['mark']}."
        )
    for one in stage.rows("select * from signal_inferences where direction > 0"):
        stage.say(f"A model infers that a newsletter is for {one['subject']}: “{one['quote']}”")
    _correct(stage)


def _correct(stage: Stage) -> None:
    (note,) = stage.rows(
        "select parcel_id from signal_calls join okf_parcels using (parcel_id)"
        " where signal_calls.status = 'unread' and title like 'Tidewell%%'"
    )
    said = {"publisher": "Ostrander", "rating": "Sell", "prior_rating": "Hold"}
    stage.say("Two unsigned notes had no call read. The manager reads one, and corrects it:")
    stage.say(
        f"  viska signals correct {note['parcel_id']} --publisher Ostrander --rating Sell"
        " --earlier-rating Hold"
    )
    stage.say(f"  {corrector(stage.app).correct(note['parcel_id'], said)}")


CHAPTER = Chapter(
    220,
    "fund",
    "The daily signal graph",
    (SlackSimulator, OpenRouterSimulator),
    before=_receive,
    after=_show_report,
)
