"""The gates, the legs' tables and delivery, against Postgres and Dagster."""

import json
from datetime import UTC, date, datetime, time, timedelta

import pytest
from typer.testing import CliRunner

from assets.tables import key
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.demo.simulators.slack import SlackSimulator
from viska_pipeline.fund.research import loader
from viska_pipeline.fund.research.parcel import compose, identify
from viska_pipeline.fund.research.store import StoredFigure
from viska_pipeline.fund.signals import delivery, legs, regression, store
from viska_pipeline.fund.signals import run as gates
from viska_pipeline.fund.signals.run import Halt
from viska_pipeline.wiring.fund.signals.feature import open_run

FRIDAY = date(2026, 8, 14)
THURSDAY, SATURDAY, SUNDAY, MONDAY = (FRIDAY + timedelta(days=days) for days in (-1, 1, 2, 3))
SELL = "Orders are slowing across the whole industry. We downgrade Nvidia to Sell from Hold."
NVIDIA = Holding("NVDA", "NVIDIA CORP", 100, "100")


@pytest.fixture(scope="module")
def slack_server():
    with SlackSimulator() as simulator:
        yield simulator


@pytest.fixture
def slack(slack_server):
    slack_server.texts.clear()
    return slack_server


@pytest.fixture
def config(slack, clock):
    clock.set(datetime.combine(SATURDAY, time(13, 30), UTC))
    return [slack.settings(), {"realestate": False}]


@pytest.fixture
def add_book(ingest):
    def add(day, *holdings):
        statement = write_statement(*write_balances(day, holdings or [NVIDIA], 90_000), day=day)
        assert ingest("flex", f"{day}.xml", write_file(statement)).status == "landed"

    return add


@pytest.fixture
def add_note(tx):
    def add(day, body=SELL, source="north", **more):
        parcel = compose(
            parcel_id=identify(body.encode()),
            title="Morning note",
            description="A note.",
            resource=f"urn:{identify(body.encode())}",
            source=source,
            source_kind="broker",
            origin="/Current/note.pdf",
            received_at=datetime.combine(day, time(7), UTC),
            contract="test-1",
            body=body,
        )
        return loader.load(tx, parcel, batch_date=day, **more).parcel_id

    return add


@pytest.fixture
def friday(add_book, add_note):
    """A fresh book and one note against it. Gives the note's id."""
    add_book(FRIDAY)
    return add_note(FRIDAY)


@pytest.fixture
def command(app, monkeypatch):
    """`viska ...` in this process."""
    from viska_pipeline.cli.main import cli

    return lambda *words: CliRunner().invoke(cli, list(map(str, words)))


def deliver(app, first=FRIDAY, last=None, channel=None):
    return delivery.deliver(open_run(app, first, last or first), channel)


def halt_of(app, day=FRIDAY):
    with pytest.raises(Halt) as caught:
        deliver(app, day, channel="slack")
    assert not list(app.home.glob("reports/signals/*/*"))
    return caught.value


def read_files(app):
    folder = app.home / "reports" / "signals"
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.glob("*/*")}


def read_json(app, day):
    return json.loads(read_files(app)[f"{day}/report.json"])


def test_the_daily_run_delivers_once_and_a_rerun_gives_the_same_bytes(
    app, friday, run, slack, rows, clock, command
):
    assert run("daily_fund").ok
    first = read_files(app)
    assert set(first) == {f"{FRIDAY}/report.{form}" for form in ("md", "html", "json")}
    for path in app.home.glob("reports/signals/*/*"):
        path.unlink()
    clock.advance(hours=5)
    assert run("signals").ok
    assert read_files(app) == first
    app.deliver()
    (summary,) = slack.texts
    assert "NVDA (long 10.0%): North: Downgrade to Sell from Hold." in summary

    (flag,) = rows("select * from signal_flags")
    assert (flag["kind"], flag["parcel_id"], flag["quote_offset"]) == ("opposed", friday, 46)
    story = command("why", flag["signal_id"]).output
    assert friday in story
    assert "stands at offset 46" in story
    assert "the fund was long 10.0% of NAV" in story
    assert flag["quote"] in command("why", flag["flag_id"]).output
    assert command("signals", "report").stdout_bytes == first[f"{FRIDAY}/report.md"]


def test_a_backfill_uses_each_days_own_book_and_parcels_and_sends_nothing(
    app, add_book, add_note, run, value
):
    wednesday = THURSDAY - timedelta(days=1)
    add_book(THURSDAY, Holding("NVDA", "NVIDIA CORP", -100, "100"))
    add_book(FRIDAY)
    add_note(wednesday, "The weather has been mild for the whole of this month.", "west")
    add_note(THURSDAY)
    add_note(
        FRIDAY, "Demand for accelerators has never been stronger. We rate Nvidia Buy.", "south"
    )
    assert run("signals", (wednesday - timedelta(days=2), FRIDAY)).ok
    assert value("select min(batch_date) from signal_reports") == wednesday
    found = [[flag["kind"] for flag in read_json(app, day)["flags"]] for day in (THURSDAY, FRIDAY)]
    assert found == [[], ["opposed", "disagreement"]]
    assert "Research only" in read_json(app, wednesday)["notes"][0]
    assert value("select count(*) from outbox") == 0
    together = read_files(app)
    for day in (wednesday, THURSDAY, FRIDAY):
        deliver(app, day)
    assert read_files(app) == together


@pytest.mark.parametrize("fault", ["stale book", "regression"])
def test_a_halt_stops_the_run_at_its_step_and_a_later_asset_alone(
    app, add_book, add_note, run, materialize, tx, value, fault
):
    add_note(FRIDAY)
    if fault == "stale book":
        add_book(THURSDAY)
        check, code, reason = "signal_book_preflight", 2, "should reach 2026-08-14"
    else:
        shipped = regression.read_shipped()
        files = shipped.files | {"report.md": shipped.files["report.md"].replace("Sell", "Buy")}
        store.save_pin(tx, THURSDAY, shipped.frozen, files, regression.read_edition(), app.now())
        check, code, reason = "signal_regression_gate", 10, "Downgrade to Buy"
    report = run("signals")
    (failed,) = (each for each in report.steps if each.outcome == "failed")
    assert (failed.detail.partition(":")[0], report.exit_code) == (check, code)
    assert reason in failed.detail

    alone = materialize("signal_reports", partition_key=str(FRIDAY))
    (failure,) = alone.get_step_failure_events()
    assert failure.step_failure_data.user_failure_data.metadata["exit_code"].value == code
    assert (read_files(app), value("select count(*) from signal_reports")) == ({}, 0)
    assert value("select count(*) from outbox where key like 'signals%'") == 0


def test_a_false_quote_fails_the_blocking_check(app, friday, materialize, tx):
    legs.write_leg(open_run(app, FRIDAY, FRIDAY), "signal_views")
    tx.execute("update signal_views set quote_offset = quote_offset + 1")
    result = materialize("signal_flags", partition_key=str(FRIDAY))
    (check,) = result.get_asset_check_evaluations()
    assert (check.asset_key, check.passed, result.success) == (key("signal_flags"), False, False)
    assert halt_of(app).code == gates.MISQUOTED


def test_a_store_that_cannot_be_written_halts(app, friday, tx):
    (app.home / "reports").write_text("in the way")
    assert halt_of(app).code == gates.UNWRITABLE
    (app.home / "reports").unlink()
    tx.execute(f"alter database {tx.info.dbname} set default_transaction_read_only = on")
    app.db.close()
    assert "read-only" in str(halt_of(app))


@pytest.mark.parametrize(
    ("damage", "code"),
    [
        ("delete from okf_bodies", gates.UNREADABLE),
        ("alter table okf_bodies rename to elsewhere", gates.UNREADABLE),
        ("update okf_bodies set body = replace(body, 'Sell', 'Buy')", gates.NONCONFORMANT),
        (
            "update okf_parcels set frontmatter = replace(frontmatter, 'source-document', 'memo')",
            gates.NONCONFORMANT,
        ),
    ],
)
def test_a_damaged_batch_halts(app, friday, tx, damage, code):
    tx.execute("set session_replication_role = replica")
    tx.execute(damage)
    assert halt_of(app).code == code


def test_a_missing_figure_halts_until_it_is_back(app, add_note, value):
    digest = app.blobs.put(b"a chart")
    path = f"figures/{digest}.png"
    add_note(FRIDAY, f"{SELL}\n\n![Orders]({path})", figures=[StoredFigure(1, path, digest)])
    app.blobs.path(digest).unlink()
    assert (halt_of(app).code, path in str(halt_of(app))) == (gates.FIGURE_MISSING, True)
    app.blobs.put(b"a chart")
    run = open_run(app, FRIDAY, FRIDAY)
    run.require(gates.figures_are_present)
    assert legs.write_leg(run, "signal_figures") == 1


def test_a_figure_that_cannot_come_back_halts_only_until_its_parcel_is_revised(app, add_note, tx):
    old = add_note(FRIDAY, f"{SELL}\n\n![Orders](figures/theirs.png)")
    assert halt_of(app).code == gates.FIGURE_MISSING
    loader.supersede(tx, old, add_note(SATURDAY), SATURDAY)
    deliver(app)
    assert legs.write_leg(open_run(app, FRIDAY, FRIDAY), "signal_figures") == 0


def test_with_no_broker_and_no_research_the_report_says_so(app):
    deliver(app)
    report = read_json(app, FRIDAY)
    assert (report["verdict"], report["book"]) == ("nothing_new", None)
    assert "no broker is configured" in report["notes"][0]


def test_a_put_in_the_statement_is_short_its_underlying(app, add_book, add_note):
    add_book(FRIDAY, Holding("NVDA  261218P00100000", "NVDA 18DEC26 100 P", 20, "5", put_call="P"))
    add_note(FRIDAY, "Demand for accelerators has never been stronger. We rate NVDA Buy.")
    deliver(app)
    report = read_json(app, FRIDAY)
    (held,) = report["exposures"]
    assert (held["symbol"], held["direction"], held["nav_share"]) == ("NVDA", "short", -0.1)
    assert [flag["kind"] for flag in report["flags"]] == ["opposed"]


def test_today_is_held_to_yesterdays_book(app, add_book, add_note, clock):
    clock.advance(days=-1)
    add_book(THURSDAY)
    add_note(FRIDAY)
    deliver(app)
    assert read_json(app, FRIDAY)["verdict"] == "attention"


def test_a_broker_that_was_never_pulled_halts(make_app):
    app = make_app({"flex": {"token": "a-flex-token", "query_id": "1"}})
    assert halt_of(app).code == 4


def test_a_gap_in_the_book_is_labelled_once_a_later_day_is_fresh(app, add_book):
    add_book(THURSDAY - timedelta(days=1))
    add_book(FRIDAY)
    assert halt_of(app, THURSDAY).code == 2
    deliver(app, THURSDAY, FRIDAY)
    assert "those of 12 Aug 2026" in read_json(app, THURSDAY)["notes"][0]
    assert read_json(app, FRIDAY)["notes"] == []


def test_mondays_run_covers_the_weekend_in_one_summary(app, add_book, add_note, clock, slack):
    add_book(FRIDAY)
    deliver(app, *app.due_days(), channel="slack")
    app.deliver()
    add_note(SATURDAY)
    clock.set(datetime.combine(MONDAY, time(13, 30), UTC))
    deliver(app, SATURDAY, SUNDAY)
    assert app.due_days() == (SATURDAY, SUNDAY), "a backfill is not a delivery"
    for _ in range(2):
        deliver(app, *app.due_days(), channel="slack")
    app.deliver()
    _, weekend = slack.texts
    assert "15 Aug 2026 to 16 Aug 2026" in weekend
    assert "NVDA (long 10.0%): North: Downgrade to Sell" in weekend


def test_the_first_run_starts_at_the_first_unreported_research(app, add_note):
    add_note(date(2026, 8, 3))
    assert app.due_days() == (date(2026, 8, 3), FRIDAY)


def test_a_superseded_parcel_counts_until_the_day_it_was_replaced(app, add_note, tx):
    old = add_note(THURSDAY, f"{SELL} Watch $AAA.")
    deliver(app, THURSDAY)
    before = read_files(app)
    loader.supersede(tx, old, add_note(FRIDAY, f"{SELL} Watch $BBB."), FRIDAY)
    deliver(app, THURSDAY, FRIDAY)
    assert before.items() <= read_files(app).items()
    nodes = {node["id"] for node in read_json(app, FRIDAY)["graph"]["nodes"]}
    assert ("instrument:AAA" in nodes, "instrument:BBB" in nodes) == (False, True)


def test_a_pinned_day_keeps_its_own_inputs_and_catches_a_changed_rule(friday, command, monkeypatch):
    assert command("signals", "pin", FRIDAY).exit_code == 0
    command("signals", "watch", "NVDA", "--alias", "Orders")
    assert "the pin of 2026-08-14" in command("signals", "check").output
    monkeypatch.setattr(
        "viska_pipeline.fund.signals.graph.TIER_WEIGHTS", {"conviction": 0.9, "commentary": 0.5}
    )
    checked = command("signals", "check")
    assert checked.exit_code == gates.REGRESSED
    assert '+        "weight": 0.9' in checked.output
    assert [command("signals", "unpin", FRIDAY).exit_code for _ in range(2)] == [0, 1]


def test_the_operators_lists_shape_the_report(app, add_note, command, tmp_path):
    (tmp_path / "watch.csv").write_text(
        "My list\n\nTicker;Company;Also known as\ntsm us;Taiwan Semiconductor;TSMC | the foundry\n"
    )
    (tmp_path / "themes.csv").write_text("theme,phrases\nPackaging,chiplet; interposer\n")
    listed = command("signals", "watchlist", tmp_path / "watch.csv").output
    assert listed == "symbol,name,isin,aliases\nTSM,Taiwan Semiconductor,,TSMC; the foundry\n"
    command("signals", "themes", tmp_path / "themes.csv")
    add_note(FRIDAY, "Despite the tariffs, TSMC cannot make enough interposers for anybody.")
    deliver(app)
    report = read_json(app, FRIDAY)
    assert [one["subject"] for one in report["mentions"] + report["themes"]] == ["TSM", "Packaging"]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("colour,size\nred,9\n", "the headers are: colour, size"),
        (
            "symbol,name\nAAPL,Apple\nApple and pears,\n",
            "line 3: 'Apple and pears' is not a symbol",
        ),
        ("symbol,isin\nAAPL,US037\n", "line 2: 'US037' is not an ISIN"),
    ],
)
def test_a_bad_watchlist_is_refused_and_the_old_one_stands(command, tmp_path, content, complaint):
    command("signals", "watch", "$msft")
    (tmp_path / "bad.csv").write_text(content)
    refused = command("signals", "watchlist", tmp_path / "bad.csv")
    assert (refused.exit_code, complaint in refused.output) == (1, True)
    assert "MSFT" in command("signals", "watchlist").output


def test_a_legal_form_after_a_comma_is_no_alias_of_its_own(command):
    command("signals", "watch", "BRK.B", "--alias", "Berkshire Hathaway, Inc.", "--alias", "A1, B2")
    assert '"Berkshire Hathaway, Inc.; A1; B2"' in command("signals", "watchlist").output


def test_phrases_under_an_unknown_header_are_not_dropped(command, tmp_path):
    (tmp_path / "themes.csv").write_text("theme,search for\nPackaging,chiplet\n")
    assert "no `phrases` header" in command("signals", "themes", tmp_path / "themes.csv").output
