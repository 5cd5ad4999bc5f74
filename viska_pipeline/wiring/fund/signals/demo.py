"""Two weeks of invented research meet the demo's book, and yesterday's notes raise flags."""

from datetime import UTC, date, datetime, time, timedelta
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

# Days before yesterday, the source, the title and the paragraphs.
Note = tuple[int, str, str, tuple[str, ...]]
BROKER_NOTES: tuple[Note, ...] = (
    (
        9,
        "Ashgrove Securities",
        "Halcyon Semiconductor: the backlog is real",
        (
            "Orders from hyperscalers now cover five quarters of output, and lead times have not "
            "shortened. We reiterate our Buy rating on Halcyon Semiconductor (HLCN US) and raise "
            "our price target to $210 from $195.",
            "Export controls touch less than a tenth of sales.",
        ),
    ),
    (
        9,
        "Calder Research",
        "Halcyon Semiconductor: a fair price for a fine firm",
        (
            "Halcyon Semiconductor (HLCN US) has earned its rise. We rate it Neutral, with a "
            "price target of $180.",
        ),
    ),
    (
        0,
        "Ashgrove Securities",
        "Brammer Logistics: a quiet compounder",
        (
            "Brammer Logistics (BRMR US) has raised its prices and kept its volumes. We initiate "
            "coverage with a Buy rating and a $75 price target.",
        ),
    ),
    (
        6,
        "Calder Research",
        "Freight: the floor is in",
        (
            "Freight rates have risen for six weeks as destocking ends. We upgrade Brammer "
            "Logistics (BRMR) to Outperform from Neutral.",
            "Paxton Retail will pay those rates, and its store traffic is still falling. We "
            "maintain our Underperform rating on Paxton Retail.",
        ),
    ),
    (
        3,
        "Ashgrove Securities",
        "Who wires the data centers",
        (
            "The power grid, not the chip, now limits AI capacity. We initiate coverage of Quorra "
            "Grid Systems (QRRA) with a Buy rating and a $64 price target.",
            "Tidewell Energy gains too, as natural gas fills the gap.",
        ),
    ),
    (
        0,
        "Fenwick Partners",
        "Halcyon Semiconductor: priced for perfection",
        (
            "Halcyon Semiconductor (HLCN US) has doubled in a year. Our checks find two of its "
            "three largest data center customers testing a second supplier.",
            "# Valuation",
            "We downgrade to Underweight from Neutral and cut our price target to $140 from $170.",
        ),
    ),
    (
        0,
        "Calder Research",
        "Morning calls",
        (
            "# Orvex Therapeutics",
            "The FDA has accepted the filing with a priority review. We raise our price target on "
            "Orvex to $52 from $44 and reiterate Outperform.",
            "# Paxton Retail",
            "New management has cleared the inventory, and consumer spending is holding up. We "
            "upgrade Paxton Retail to Neutral from Underperform.",
            "# Kestrel Software",
            "Corporate IT budgets are tight, but renewals are steady. We are not downgrading "
            "Kestrel Software.",
        ),
    ),
    (
        0,
        "Global Markets",
        "Tidewell Energy: time to step aside",
        (
            "Tidewell Energy has had its re-rating. Tidewell's hedges roll off in the spring, and "
            "we would rather watch Tidewell from a distance.",
            "Questions to ida.venn@ofs.example",
        ),
    ),
    (
        0,
        "Global Markets",
        "Kestrel Software: notes from the road",
        (
            "We spent two days with Kestrel Software. Kestrel's sales force is being rebuilt, and "
            "Kestrel will say more at its investor day.",
            "Questions to bo.marsh@ofs.example",
        ),
    ),
)
POSTS: tuple[Note, ...] = (
    (
        4,
        "longwatch",
        "The car makers are out of road",
        (
            "Tariffs have raised the cost of every electric vehicle built this year, and the "
            "buyers have noticed. I am short $VLTA into the delivery numbers.",
        ),
    ),
    (
        0,
        "longwatch",
        "Transformers, the boring kind",
        (
            "ALL of the attention goes to GPUs, while the wait for a grid transformer is three "
            "years. I am long $QRRA, which makes them and is sold out.",
            COPPER,
        ),
    ),
)


def _read_post(data: Any) -> object:
    argued = [{"symbol": "NRVK", "stance": "bullish", "quote": COPPER}]
    return {"views": argued if COPPER in data["text"] else []}


def _receive(stage: Stage) -> None:
    stage.vendor(OpenRouterSimulator).script("newsletter_view", _read_post)
    yesterday = stage.clock().date() - timedelta(days=1)

    def go_back(days: int) -> datetime:
        stage.clock.set(datetime.combine(yesterday - timedelta(days=days), time(7), UTC))
        return stage.clock()

    with stage.app.db.transaction() as tx:
        store.watch(tx, WATCHLIST)
    for number, (age, broker, title, paragraphs) in enumerate(BROKER_NOTES):
        pdf = make_pdf(broker, title, go_back(age).date(), paragraphs)
        stage.ingest("pdf", f"note-{number}.pdf", pdf)
    for number, (age, publication, title, paragraphs) in enumerate(POSTS):
        html = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
        mail = make_post_mail(publication, title, go_back(age), html)
        stage.ingest("email", f"post-{number}.eml", mail)
    age, broker, title, paragraphs = BROKER_NOTES[4]
    stamped = (*paragraphs, "Prepared for the exclusive use of the research desk.")
    written: date = go_back(0).date() - timedelta(days=age)
    stage.ingest("pdf", "note-again.pdf", make_pdf(broker, title, written, stamped))
    stage.say(
        f"{len(BROKER_NOTES)} broker notes and {len(POSTS)} posts arrive over ten days, "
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
