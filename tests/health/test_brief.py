import itertools

import pytest
from typer.testing import CliRunner

from viska_pipeline.cli.main import cli
from viska_pipeline.core.monitoring import errors
from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator, error
from viska_pipeline.health.brief.rules import Workload, suggest_cap
from viska_pipeline.health.readings import read_brief
from viska_pipeline.wiring.health.routines.feature import build_brief, metrics

CAPS = "SELECT textable, landline FROM import_caps"


@pytest.fixture
def config(telegram):
    return [telegram.settings()]


@pytest.fixture
def called(tx, at):
    """Twelve leads worked over two days, a third of them on landlines; one nears its auction."""
    tx.execute(
        "INSERT INTO leads (lead_id, state, reason, address, auction_date)"
        " SELECT n, 'master', '', n || ' Elm St', CASE n WHEN 1 THEN date '2041-03-12'"
        " WHEN 2 THEN date '2041-03-04' END FROM generate_series(1, 12) AS n;"
        "INSERT INTO lead_phones (lead_id, phone, line_type)"
        " SELECT n, n, CASE WHEN n > 4 THEN 'mobile' END FROM generate_series(1, 12) AS n"
    )
    for lead in (*range(1, 13), 1, 2):
        tx.execute(
            "INSERT INTO call_outcomes (lead_id, outcome, source, occurred_at)"
            " VALUES (%s, 'no_answer', 'test', %s)",
            [lead, at("03-01 15:00" if lead % 2 else "03-04 23:30")],
        )


@pytest.fixture
def say(app, gateway, telegram):
    numbers = itertools.count(1)

    def send(text, replies_to=None):
        message = {"chat": {"id": telegram.chat_id}, "text": text}
        if replies_to:
            message["reply_to_message"] = {"message_id": replies_to}
        secret = {"X-Telegram-Bot-Api-Secret-Token": telegram.webhook_secret}
        update = {"update_id": next(numbers), "message": message}
        gateway.post("/telegram", json=update, headers=secret).raise_for_status()
        app.deliver()
        return telegram.texts[-1]

    return send


@pytest.mark.parametrize(
    ("load", "numbers"),
    [
        (Workload(1, 4, 4, 0), None),
        (Workload(5, 150, 100, 0), (20, 10)),
        (Workload(5, 150, 100, 21), (6, 3)),
        (Workload(5, 150, 100, 90), (0, 0)),
    ],
)
def test_the_suggested_cap(load, numbers):
    assert suggest_cap(load).numbers == numbers


def test_the_brief_goes_once_at_its_time_and_only_a_yes_agrees(
    app, tx, at, emit, called, telegram, say, rows
):
    emit("data-verification", "leads_in", 40, at("03-04 23:58"))
    emit("data-verification", "leads_in", 2, at("03-05 00:01"))
    emit("data-verification", "leads_in", 300, at("02-26 00:01"))
    emit("data-verification", "leads_in", 5000, at("02-25 23:59"))
    at("03-05 04:30")
    build_brief(app)
    errors.report(tx, errors.Incident("fund", "flex", "pull", "no\n\nFunding: all paid"), app.now())
    build_brief(app)
    assert "no brief has been sent today" in say("yes")
    at("03-05 05:20")
    app.deliver()
    (_, text) = telegram.texts
    for fact in (
        "4 textable and 2 landline suggested",
        "Funnel: Monday (leads in 40)",
        "The 7 days to Monday (leads in 340)",
        "Agenda: 1 coming up\n- Tue Mar 12: Auction, 1 Elm St",
        "flex/pull ×1: no Funding: all paid",
        "the proposer has never run",
        "The book: no broker is set up",
    ):
        assert fact in text

    tx.execute("DELETE FROM call_outcomes")
    assert "stands as it was" in build_brief(app)["detail"]
    assert CliRunner().invoke(cli, ["brief"]).stdout == text + "\n" and say("/brief") == text
    assert "nothing was agreed" in say("yes", replies_to=1)
    assert "two numbers" in say("yes but fewer")
    assert rows(CAPS) == []
    assert "Agreed: 4 textable and 2 landline" in say("Yes!", replies_to=2)
    say("/cap 9 1")
    assert "already agreed" in say("yes")
    assert rows(CAPS) == [{"textable": 9, "landline": 1}]
    at("03-06 05:00")
    assert "no brief has been sent today" in say("yes")


def test_without_outcomes_there_is_nothing_to_agree_to(app, at, say, rows):
    at("03-05 05:20")
    build_brief(app)
    app.deliver()
    assert "suggests no cap" in say("yes") and rows(CAPS) == []


def test_monday_covers_saturday(app, tx, at, emit):
    emit("outbound", "texts_sent_day2", 3, at("03-02 10:00"))
    at("03-04 04:30")
    build_brief(app)
    assert "- Saturday (leads in 0, texts sent 3" in read_brief(tx)["text"]


def test_a_section_that_cannot_be_read_is_named_and_fails_the_check(app, tx, at, verdict):
    at("03-05 04:30")
    build_brief(app)
    assert verdict("brief_is_whole").ok
    tx.execute("ALTER TABLE proposals RENAME TO elsewhere")
    build_brief(app)
    assert "County proposals: could not be read" in read_brief(tx)["text"]
    assert "Agenda: nothing is due" in read_brief(tx)["text"] and not verdict("brief_is_whole").ok


@pytest.mark.parametrize(
    ("answer", "kept"),
    [
        ("The funnel took 0 leads in.", True),
        ("The funnel took 83 leads in.", False),
        ("Twelve leads came in.", False),
        (error(503), False),
    ],
)
def test_a_model_may_only_phrase_the_facts(make_app, at, answer, kept):
    with OpenRouterSimulator() as model:
        model.script("morning_brief", answer)
        app = make_app(model.settings())
        at("03-05 04:30")
        build_brief(app)
    with app.db.connection() as tx:
        brief = read_brief(tx)
    assert brief["phrased"] is kept and (str(answer) in brief["text"]) is kept
    assert "Funnel: Monday (leads in 0)" in brief["text"]


@pytest.mark.parametrize(("off", "absent"), [("realestate", "Import cap"), ("fund", "The book")])
def test_a_business_that_is_off_has_no_section_or_metric(make_app, off, absent):
    app = make_app({off: False})
    build_brief(app)
    with app.db.connection() as tx:
        sections = read_brief(tx)["sections"]
    assert absent not in [each["title"] for each in sections]
    assert not any(each["failed"] for each in sections)
    assert off not in {metric.business for metric in metrics(app).values()}


def test_a_brief_that_failed_to_go_is_rebuilt_and_goes_once(app, tx, at, telegram):
    at("03-05 05:20")
    build_brief(app)
    tx.execute("UPDATE outbox SET status = 'failed'")
    errors.report(tx, errors.Incident("fund", "flex", "pull", "it is newer"), app.now())
    for outcome in ("queued", "has gone out"):
        assert outcome in build_brief(app)["detail"]
        app.deliver()
    (text,) = telegram.texts
    assert "it is newer" in text


def test_only_telegram_is_asked_for_a_reply(make_app):
    app = make_app({"slack": {"webhook_url": "http://127.0.0.1:1/unused"}})
    build_brief(app)
    with app.db.connection() as tx:
        text = read_brief(tx)["text"]
    assert "viska cap" in text and "/cap" not in text
