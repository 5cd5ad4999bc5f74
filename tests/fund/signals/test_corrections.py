"""Notes with no call read, the manager's corrections, and revisions that are no news."""

import json
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta

import pytest
from typer.testing import CliRunner

from tests.fund.signals.making import DAY, hold, make_book, make_day, note
from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.research_samples import draw_text, write_pdf
from viska_pipeline.fund.research import loader, revising
from viska_pipeline.fund.research import store as library
from viska_pipeline.fund.research.search import Query, answer
from viska_pipeline.fund.signals import delivery, store
from viska_pipeline.fund.signals.model import Instrument, Said
from viska_pipeline.fund.signals.report import render, summarise
from viska_pipeline.fund.signals.wording import say_view
from viska_pipeline.wiring.fund.research import feature as research
from viska_pipeline.wiring.fund.signals.feature import corrector, open_run

BOOK = make_book(hold("NVDA", 100), hold("MSFT", 20))
SILENT = "Nvidia (NVDA US) has had its day. Nvidia ships late, and Nvidia's buyers have noticed."
BUY = "We rate Nvidia Buy. We raise our Nvidia price target to $90 from $80."


def correct(body, **said):
    parcel, _ = note(body, title="Nvidia")
    return make_day((replace(parcel, said=Said(**said)), body), book=BOOK)


def search(tx, query):
    return answer(tx, query, None, {}, {}, None).hits


def test_a_note_on_a_holding_with_no_call_read_is_not_clear():
    day = correct(SILENT)
    report, link = render(day), f"/fund/parcels/{day.batch[0].parcel_id}"
    assert (report.verdict, report.headline) == ("attention", "No call read on NVDA.")
    assert f"No call read, [Nvidia]({link})" in report.files["report.md"]
    assert f'<a href="{link}">' in report.files["report.html"]
    assert json.loads(report.files["report.json"])["no_call_read"][0]["link"] == link
    assert f"NVDA (long 10.0%): North: no call read in {link}" in summarise([day])


@pytest.mark.parametrize(
    "day",
    [
        lambda: correct("We rate Nvidia Buy."),
        lambda: correct(SILENT, rating="none"),
        lambda: correct(SILENT, subject="none"),
        lambda: make_day(note(SILENT), book=make_book(hold("F", 1))),
        lambda: make_day(note(SILENT, tier="commentary"), book=BOOK),
        lambda: make_day(note("Chips are dear. Nvidia and Microsoft both say so."), book=BOOK),
    ],
)
def test_other_notes_leave_the_day_clear(day):
    assert render(day()).verdict == "clear"


@pytest.mark.parametrize(
    ("said", "views"),
    [
        ({"rating": "Sell"}, ["NVDA Sell (corrected)", "NVDA Target raised to $90 from $80"]),
        (
            {"rating": "Hold", "prior_rating": "Buy", "target": "$70"},
            [
                "NVDA Downgrade to Hold from Buy (corrected)",
                "NVDA Target cut to $70 from $80 (corrected)",
            ],
        ),
        ({"subject": "MSFT", "target": "none"}, ["MSFT Buy (corrected)"]),
        ({"subject": "none"}, []),
    ],
)
def test_what_the_manager_said_outranks_the_reader(said, views):
    day = correct(BUY, **said)
    assert [f"{view.subject} {say_view(view)}" for view in day.views] == views
    assert all(BUY.startswith(one.quote, one.offset) for one in day.signals)
    assert not any(said.keys() & call.quotes.keys() for call in day.calls)


def test_two_unknown_publishers_are_two_sources():
    bull, bear = (note(f"We rate Nvidia {word}.", "unknown") for word in ("Buy", "Sell"))
    assert "disagreement" in {flag.kind for flag in make_day(bull, bear, book=BOOK).flags}


@pytest.fixture
def config(clock):
    clock.set(datetime.combine(DAY, time(12), UTC))
    return [{"realestate": False}]


@pytest.fixture
def add_pdf(ingest, tx, value):
    store.watch(tx, [Instrument("WXCB", ("Wexcombe Pumps",))])

    def add(*lines):
        lines = ("Wexcombe Pumps (WXCB US)", "Wexcombe sold few. Wexcombe's dealers sulk.", *lines)
        page = "".join(draw_text(72, 740 - 30 * at, line) for at, line in enumerate(lines))
        ingest("pdf", "note.pdf", write_pdf([page]))
        return value("select parcel_id from okf_parcels order by stored_at desc limit 1")

    return add


@pytest.fixture
def source_of(value):
    return lambda one: value("select source from okf_parcels where parcel_id = %s", [one])


def build(app, day=DAY):
    delivery.rebuild(open_run(app, day, day))
    return read_json(app, day)


def read_json(app, day=DAY):
    return (app.home / "reports" / "signals" / str(day) / "report.json").read_text()


def revise(app, tx, parcel_id, day):
    """As a new extraction contract does: another body from the same original."""
    minted = revising.mint_again(app.once(research.library), library.read_one(tx, parcel_id))
    again = replace(minted.parcel, body=minted.parcel.body + "\nA line that was lost.\n")
    loaded = loader.load(
        tx, again, batch_date=day, source_sha256=minted.source_sha256, deliberate=True
    )
    return loaded.parcel_id


def test_a_correction_reaches_everything_and_can_be_withdrawn(app, add_pdf, tx, rows):
    from viska_pipeline.cli.main import cli

    def command(*words):
        return CliRunner().invoke(cli, words).output

    parcel_id = add_pdf()
    stored, before = library.read_one(tx, parcel_id), build(app)
    assert json.loads(before)["verdict"] == "attention"
    options = ["--publisher", "Ostrander", "--subject", "Wexcombe Pumps", "--rating", "sell"]
    options += ["--target", "HK$1,040.50", "--earlier-target", "1100"]
    assert "is rebuilt" in command("signals", "correct", parcel_id, *options)

    (call,) = rows("select * from signal_calls")
    expected = ["ostrander", "WXCB", "Sell", -1, 1040.5, 1100, "HKD"]
    fields = ("source", "subject", "rating", "stance", "target", "prior_target", "currency")
    assert [call[field] for field in fields] == expected
    views = rows("select * from signal_views order by kind")
    assert [view["kind"] for view in views] == ["rating", "target_cut"]
    assert json.loads(read_json(app))["no_call_read"] == []
    assert read_json(app) == build(app)
    for query in ("What did Ostrander say about Wexcombe?", "ostrander"):
        assert [hit.source for hit in search(tx, Query(query))] == ["ostrander"]
    assert "publisher ostrander (read as unknown)" in command("why", parcel_id)
    assert "the manager said: rating Sell" in command("why", views[0]["signal_id"])
    assert library.read_one(tx, parcel_id) == stored

    assert "Withdrawn" in command("signals", "withdraw", parcel_id)
    assert read_json(app) == before
    assert "; withdrawn 20" in command("why", parcel_id)


def test_a_revision_is_no_news_and_keeps_its_corrections(app, add_pdf, tx, source_of):
    parcel_id, next_day = add_pdf(), DAY + timedelta(days=1)
    corrector(app).correct(parcel_id, {"publisher": "Ostrander", "rating": "Sell"})
    before = build(app)
    revised = revise(app, tx, parcel_id, next_day)
    assert (source_of(revised), build(app)) == ("ostrander", before)
    assert json.loads(build(app, next_day))["verdict"] == "nothing_new"
    ((parcel, reading, _),) = open_run(app, next_day, next_day).days[0].entries
    assert (parcel.parcel_id, reading.views[0].rating) == (revised, "Sell")


def test_a_named_publisher_is_remembered_by_its_marks(app, add_pdf, source_of):
    first, earlier = add_pdf("ida@ofs.example"), add_pdf("bo@ofs.example")
    corrector(app).correct(first, {"publisher": "Ostrander"}, remember=False)
    assert source_of(earlier) == "unknown"
    assert "1 other note" in corrector(app).correct(first, {"publisher": "Ostrander Ltd"})
    later, stranger = add_pdf("cy@ofs.example"), add_pdf("cy@other.example")
    notes = (first, earlier, later, stranger)
    assert [*map(source_of, notes)] == ["ostrander"] * 3 + ["unknown"]
    corrector(app).withdraw(first, ["publisher"])
    assert {*map(source_of, notes)} == {"unknown"}


def test_one_house_is_one_source(add_pdf, source_of, tx):
    notes = [add_pdf("Fenwick Securities (HK) Co., Ltd."), add_pdf("© 2026 Fenwick Group plc")]
    assert {*map(source_of, notes)} == {"fenwick-securities"}
    assert len(search(tx, Query("dealers", ["Fenwick"]))) == 2


def test_one_misread_note_does_not_move_its_whole_house(app, add_pdf, source_of):
    signers = ("2026 Fenwick Ltd", "2025 Fenwick Ltd", "2026 Tarn Ltd")
    notes = [add_pdf(f"© {signer}") for signer in signers]
    assert "this note only" in corrector(app).correct(notes[0], {"publisher": "Tarn"})
    assert [*map(source_of, notes)] == ["tarn", "fenwick", "tarn"]


def test_what_cannot_count_is_refused_and_nothing_is_kept(app, add_pdf, value):
    parcel_id = add_pdf()
    for typed, reason in [
        ({}, "give a publisher"),
        ({"rating": "Four Moons", "publisher": "Ostrander"}, "bullish, neutral or bearish"),
        ({"target": "forty"}, "not a price"),
        ({"target": "€40", "prior_target": "USD 50"}, "one currency"),
        ({"prior_target": "50"}, "give the target"),
        ({"subject": "Nobody Known"}, "give its symbol"),
        ({"publisher": "野村"}, "Latin letters"),
        ({"rating": "x" * 61}, "60 characters"),
    ]:
        with pytest.raises(Refused, match=reason):
            corrector(app).correct(parcel_id, typed)
    with pytest.raises(Refused, match="no such correction"):
        corrector(app).withdraw(parcel_id)
    assert value("select count(*) from research_corrections") == 0
    assert value("select source from okf_parcels") == "unknown"
    corrector(app).correct(parcel_id, {"rating": "Four Moons", "stance": "Bearish"})
    assert open_run(app, DAY, DAY).days[0].views[0].direction == -1


@pytest.mark.corpus
def test_the_cases_of_publishers(ingest, shared, tx):
    for name in ("p03-department-as-broker.pdf", "p04-place-as-broker.pdf"):
        ingest("pdf", name, (shared / "cases" / "research" / name).read_bytes())
    hits = search(tx, Query("What did Ostrander say about Wexcombe?"))
    assert [hit.source for hit in hits] == ["ostrander"]
    assert {hit.source for hit in search(tx, Query("Wexcombe"))} - {"ostrander"} == {
        "fenwick-securities"
    }
