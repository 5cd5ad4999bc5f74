"""A backfill of 365 days of signal reports, through `viska run`."""

import random
from datetime import UTC, datetime, time, timedelta

from benchmarks.harness import Figure, new_home, scaled, time_command
from viska_pipeline.core.database.db import value
from viska_pipeline.core.incoming.ingest import ingest_file
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.fund.research import loader
from viska_pipeline.fund.research.parcel import compose, identify

DAYS, NOTES_A_WEEKDAY, PARAGRAPHS, POSITIONS = max(scaled(365), 7), 10, 40, 60

# A third of the companies have an ordinary word for a name, which is the slower case.
_ORDINARY = [
    "Anchor",
    "Beacon",
    "Cedar",
    "Compass",
    "Ember",
    "Falcon",
    "Granite",
    "Harbor",
    "Lantern",
    "Maple",
]
_STEMS = [head + tail for head in ("Vel", "Quor", "Zan", "Brax", "Tolv") for tail in ("ix", "ara")]
_TRADES = ["Systems", "Foods", "Energy", "Motors", "Networks", "Logistics"]
_PLAIN = (
    "Volumes in the second half should be helped by easier comparisons and a fuller order book.",
    "Management expects gross margin to hold near 41%, although input costs are still rising.",
    "The balance sheet carries $2.1bn of net debt, which is about 1.4x this year's EBITDA.",
    "Our checks with distributors in the U.S. suggest that inventories are back to normal.",
    "Free cash flow covers the dividend twice, and leaves some room to buy back shares.",
    "Pricing was positive in every region, but tariffs remain the largest risk to the outlook.",
    "Investors have been slow to credit the new plant, whose yields are ahead of the plan.",
    "In the long run, demand from data centers matters more than the next two quarters.",
)
_NAMED = (
    "{name} reported sales {n}% above our estimate.",
    "We think {name} ({symbol}) is better placed than its peers.",
    "Shares of {name} trade at {n}x forward earnings.",
    "The read-across to {symbol} is modest.",
)
_CALLS = (
    "We upgrade {name} to Buy from Hold and raise our price target to ${n}0.",
    "We downgrade {name} ({symbol} US) to Underweight.",
    "We reiterate our Outperform rating on {name}.",
)


def _invent_companies():
    names = [f"{first} {trade}" for first in _ORDINARY for trade in _TRADES[:4]]
    names += [
        f"{stem}{end} Corp" for stem in _STEMS for end in ("", "n", "l", "s", "m", "r", "t", "d")
    ]
    return [(f"Z{chr(65 + at // 26)}{chr(65 + at % 26)}Q", name) for at, name in enumerate(names)]


def _write_note(chance, companies):
    named = chance.sample(companies, 5)

    def fill(template):
        symbol, name = chance.choice(named)
        return template.format(symbol=symbol, name=name, n=chance.randint(2, 60))

    paragraphs = [
        " ".join([*chance.choices(_PLAIN, k=5), fill(chance.choice(_NAMED))])
        for _ in range(PARAGRAPHS)
    ]
    return "\n\n".join([fill(chance.choice(_CALLS)), *paragraphs, fill(chance.choice(_CALLS))])


def fill_year(app, last):
    """A statement and a batch for each weekday. One position is replaced every week."""
    chance, companies = random.Random(4), _invent_companies()
    chance.shuffle(companies)
    statements = []
    with app.db.connection() as tx:
        for age in range(DAYS):
            day = last - timedelta(days=age)
            if day.weekday() > 4:
                continue
            held = [
                Holding(symbol, name.upper(), chance.randint(-200, 900), "50")
                for symbol, name in companies[age // 7 : age // 7 + POSITIONS]
            ]
            statements.append(write_statement(*write_balances(day, held, 100_000), day=day))
            for _ in range(NOTES_A_WEEKDAY):
                body = _write_note(chance, companies)
                parcel = compose(
                    parcel_id=identify(body.encode()),
                    title="Morning note",
                    description="An invented note.",
                    resource=f"urn:{identify(body.encode())}",
                    source=f"broker-{chance.randrange(12)}",
                    source_kind="broker",
                    origin="/Current/note.pdf",
                    received_at=datetime.combine(day, time(7), UTC),
                    contract="benchmark-1",
                    body=body,
                )
                loader.load(tx, parcel, batch_date=day)
    path = app.home / "year.xml"
    path.write_bytes(write_file(*statements))
    assert ingest_file(app.db, app.inbox, "flex", path).status == "landed"


def measure():
    last = datetime.now(UTC).date() - timedelta(days=1)
    first = last - timedelta(days=DAYS - 1)
    with new_home({"realestate": False}) as app:
        fill_year(app, last)
        # The first run in a home also sets up Dagster's tables and parses the dbt project.
        time_command(app, "run", "signals")
        day = time_command(app, "run", "signals")
        year = time_command(app, "run", "signals", "--from", first, "--to", last)
        with app.db.connection() as connection:
            assert value(connection, "select count(*) from signal_reports") == DAYS
            parcels = value(connection, "select count(*) from signal_batches")
            size = value(connection, "select sum(octet_length(body)) from okf_bodies") / 1e6
    yield Figure("One day's signal report", f"{day.seconds:.1f} s")
    yield Figure(
        f"Backfill of {DAYS} days ({parcels:,} parcels, {size:.0f} MB, {POSITIONS} positions)",
        f"{year.seconds:.1f} s, {year.cpu_seconds:.1f} CPU s, {year.peak_mb:.0f} MB",
        "under 60 s",
        year.seconds < 60,
    )
