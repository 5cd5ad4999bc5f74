import logging
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import pytest

from viska_pipeline.adapters.flex_service import is_trusted
from viska_pipeline.demo.flex_statements import write_balances, write_file, write_statement
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.flex import TOKEN, FlexSimulator, refuse, write_reply
from viska_pipeline.demo.simulators.slack import SlackSimulator
from viska_pipeline.fund.book import gate
from viska_pipeline.wiring.fund.book.feature import puller as make_puller

THU, FRI = date(2026, 8, 13), date(2026, 8, 14)
SATURDAY = datetime(2026, 8, 15, 13, 30, tzinfo=UTC)


def close(day, **options):
    return write_file(write_statement(*write_balances(day, [], 100), day=day), **options)


@pytest.fixture
def broker(clock):
    clock.set(SATURDAY)
    with FlexSimulator(clock) as simulator:
        simulator.statement = close(FRI)
        yield simulator


@pytest.fixture
def slack():
    with SlackSimulator() as simulator:
        yield simulator


@pytest.fixture
def config(broker, slack):
    return [broker.settings(), slack.settings(), {"flex": {"daily_requests": 4}}]


@pytest.fixture
def puller(app, clock):
    return replace(make_puller(app), sleep=lambda seconds: clock.advance(seconds=seconds))


@pytest.fixture
def judge(tx, clock):
    return lambda: gate.judge_now(tx, clock(), None)


@pytest.fixture
def heartbeat(rows):
    return lambda: rows("select * from flex_sync_status where workflow = 'ibkr_flex_eod'")[0]


def requests(broker):
    return sum(call.path == "/SendRequest" for call in broker.calls)


def test_one_reference_is_polled_until_the_statement_is_ready(
    app, puller, broker, slack, judge, heartbeat, value
):
    broker.polls_until_ready = 12
    for fault in (Fault(), Fault(Reply("", 503)), Fault(Reply("<html>Closed</html>"))):
        broker.fail(replace(fault, path="GetStatement"))
    assert puller.pull("schedule").status == "success"
    assert (requests(broker), broker.pacing_faults, judge().gate) == (1, 0, "fresh")
    assert app.blobs.read(value("select blob from inbox")) == broker.statement
    beat = heartbeat()
    assert (beat["last_status"], beat["last_as_of"]) == ("success", FRI)
    assert beat["next_run_at"] == datetime(2026, 8, 17, 13, 30, tzinfo=UTC)
    assert (value("select count(*) from trading.pulls"), app.deliver()) == (1, 0)


def test_a_passing_1001_is_retried(puller, broker):
    broker.fail(Fault(refuse(1001)), times=2)
    assert (puller.pull("schedule").status, requests(broker)) == ("success", 3)


def test_a_lasting_1001_fails_the_gate_and_beats_though_slack_is_dead(
    app, book, puller, broker, slack, judge, heartbeat, value
):
    book.ingest(close(FRI))
    broker.statement = None
    slack.fail(Fault(Reply("invalid_payload", 400)))
    pull = puller.pull("schedule")
    app.deliver()
    assert (pull.last_node, requests(broker), judge().code) == ("SendRequest", 3, 3)
    assert "Fail/1001" in judge().reason
    assert (heartbeat()["last_status"], heartbeat()["last_as_of"]) == ("failed", FRI)
    assert value("select status from outbox") == "failed"
    assert gate.judge_day(book.conn, FRI, SATURDAY, None).gate == "pull_failed"
    assert gate.judge_day(book.conn, FRI, SATURDAY.replace(day=19), None).gate == "fresh"
    book.ingest(close(THU))
    assert judge().ok


def test_a_repeated_failure_alerts_once(app, puller, broker, slack):
    broker.fail(Fault(refuse(1012)), times=2)
    puller.pull("schedule"), puller.pull("schedule")
    app.deliver()
    assert requests(broker) == 2
    assert ["Generate a new token" in text for text in slack.texts] == [True]


def test_a_successful_pull_of_an_old_book_is_stale_and_alerts(app, puller, broker, slack, judge):
    broker.statement = close(THU)
    assert (puller.pull("schedule").status, judge().code) == ("success", 2)
    app.deliver()
    assert "is at 2026-08-13" in slack.texts[0]


def test_the_deadline_ends_a_pull_and_the_next_resumes_its_reference(puller, broker, clock):
    broker.polls_until_ready = 30
    assert puller.pull("schedule").last_node == "GetStatement"
    assert 540 < (clock() - SATURDAY).total_seconds() <= 600
    assert (puller.pull("on_demand").status, requests(broker)) == ("success", 1)


@pytest.mark.parametrize("lapse", ["forgotten", "old"])
def test_a_lapsed_reference_is_replaced(puller, broker, clock, lapse):
    broker.polls_until_ready = 999
    puller.pull("schedule")
    broker.polls_until_ready = 0
    broker.references.clear() if lapse == "forgotten" else clock.advance(hours=2)
    assert (puller.pull("schedule").status, requests(broker)) == ("success", 2)


def test_callers_are_paced_and_capped_and_leave_the_schedule_a_request(
    puller, broker, clock, judge, heartbeat
):
    clock.advance(hours=-2)
    broker.polls_until_ready = 3
    statuses = [puller.pull("on_demand").status for _ in range(4)]
    assert statuses == ["success"] * 3 + ["capped"]
    assert (heartbeat()["last_status"], judge().gate) == ("capped", "fresh")
    assert [puller.pull("schedule").status for _ in range(2)] == ["success", "capped"]
    clock.advance(days=1)
    assert (puller.pull("schedule").status, broker.pacing_faults) == ("success", 0)


def test_a_lockout_stops_all_requests_for_the_day(puller, broker, clock, judge):
    broker.fail(Fault(refuse(1025)))
    assert [puller.pull("schedule").status for _ in range(2)] == ["failed", "capped"]
    assert (len(broker.calls), judge().gate) == (1, "pull_failed")
    clock.advance(days=1)
    assert puller.pull("schedule").status == "success"


def test_what_a_clock_that_was_ahead_dated_holds_up_no_pull(puller, broker, clock):
    clock.advance(days=3)
    broker.fail(Fault(refuse(1025)))
    assert puller.pull("schedule").status == "failed"
    clock.set(SATURDAY + timedelta(hours=2))
    assert puller.pull("schedule").status == "success"
    clock.set(SATURDAY)
    puller.pull("schedule")
    assert clock() - SATURDAY < timedelta(minutes=15)


def test_a_rerun_pulls_again_only_while_the_book_is_behind(puller, broker):
    broker.statement = close(THU)
    assert puller.pull_if_due()
    broker.statement = close(FRI)
    assert puller.pull_if_due()
    assert (puller.pull_if_due(), requests(broker)) == (None, 2)


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (b'"ClientAccountID","Symbol","Quantity"\n"U1","A","1"', "returns CSV"),
        (close(FRI)[:-40], "cut short"),
        (close(FRI, kind="TCF"), "Activity Flex Query"),
    ],
    ids=["csv", "truncated", "confirmations"],
)
def test_an_unusable_answer_is_a_failed_pull(puller, broker, judge, statement, cause):
    broker.statement = statement
    assert cause in puller.pull("schedule").reason
    assert judge().gate == "pull_failed"


def test_a_pull_whose_process_died_is_closed_and_its_reference_resumed(puller, broker, book):
    def die(seconds):
        if broker.references:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        replace(puller, sleep=die).pull("schedule")
    puller.pull("schedule")
    assert book.column("select status from trading.pulls order by pull_id") == ["failed", "success"]
    assert requests(broker) == 1


def test_the_replys_url_is_used_however_it_is_spelled(puller, broker):
    broker.references["42"] = 0
    broker.fail(Fault(write_reply(Status="Success", ReferenceCode=42, url=f"{broker.url}/Moved")))
    puller.pull("schedule")
    assert broker.calls[1].path == "/Moved"


def test_the_token_goes_to_no_other_host(puller, broker):
    with FlexSimulator() as stranger:
        broker.statement_url = stranger.statement_url
        assert puller.pull("schedule").status == "success"
        assert stranger.calls == []


@pytest.mark.parametrize("reply", [None, Reply("Not found", 404), refuse(1001)])
def test_a_dead_address_in_the_reply_gives_way_to_the_documented_one(puller, broker, reply):
    broker.statement_url = f"{broker.url}/Legacy"
    broker.fail(Fault(reply, path="/Legacy"), times=99)
    assert puller.pull("schedule").status == "success"
    assert [call.path for call in broker.calls] == ["/SendRequest", "/Legacy", "/GetStatement"]


@pytest.mark.parametrize(
    ("url", "trusted"),
    [
        ("https://gdcdyn.interactivebrokers.com/GetStatement", True),
        ("http://gdcdyn.interactivebrokers.com/GetStatement", False),
        ("https://interactivebrokers.com.example/GetStatement", False),
        ("https://gdcdyn.interactivebrokers.com@other.example/", False),
    ],
)
def test_which_hosts_are_the_brokers(url, trusted):
    assert is_trusted(url, "https://ndcdyn.interactivebrokers.com/Flex") is trusted


def test_the_token_is_never_logged_or_stored(puller, broker, book, caplog):
    caplog.set_level(logging.DEBUG)
    broker.fail(Fault(), times=3)
    broker.fail(Fault(write_reply(Status="Fail", ErrorCode=1015, ErrorMessage=f"Bad {TOKEN}")))
    assert [puller.pull("schedule").status for _ in range(2)] == ["failed"] * 2
    tables = ("trading.pulls", "flex_sync_status", "outbox", "obsidian_error_handler")
    stored = [text for table in tables for text in book.column(f"select t::text from {table} t")]
    assert "Fail/1015" in caplog.text
    assert TOKEN not in caplog.text + "".join(stored)
