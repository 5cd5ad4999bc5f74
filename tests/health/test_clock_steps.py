"""The clock runs two hours ahead, and is then put right."""

import json
from datetime import timedelta

import pytest

from viska_pipeline.bootstrap.home import examine
from viska_pipeline.core.faults import Transient, Uncertain
from viska_pipeline.core.incoming import inbox, landing
from viska_pipeline.core.incoming.arrivals import Kind, Outcome
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.outgoing.courier import Channel
from viska_pipeline.fund.research import source_store
from viska_pipeline.health import clock_steps
from viska_pipeline.wiring.health.watch.feature import recover_clock, watchdog

HOUR = timedelta(hours=1)


@pytest.fixture
def config(telegram):
    return [telegram.settings()]


@pytest.fixture(autouse=True)
def one_clock(clock, monkeypatch):
    for module in (outbox, clock_steps):
        monkeypatch.setattr(module, "system_clock", clock)


def test_work_that_was_due_goes_at_once_and_what_was_planned_waits(app, tx, clock, rows):
    faults, done = {"retried": Transient("down"), "unknown": Uncertain("timed out")}, []

    def act(name):
        if name in faults:
            raise faults.pop(name)
        done.append(name)
        return {}

    def queue(key, due_at):
        outbox.add(tx, "note", {}, key=key, due_at=due_at, expires_at=due_at + 9 * HOUR)

    def work():
        app.courier.deliver(channel)
        app.inbox.drain("note")

    channel = Channel("note", "platform", lambda each: act(each.key), reconcile=lambda _: {})
    kind = Kind("note", "platform", lambda each: act(each.name) or (lambda tx: Outcome()))
    app.kinds, true = {"note": kind}, clock.set(clock()) or clock()
    queue("planned before", true + HOUR)
    clock.advance(hours=2)
    for name in ("unknown", "retried"):
        queue(name, clock() - 2 * HOUR)
    app.courier.deliver(channel)
    queue("due", clock())
    queue("planned", clock() + HOUR)
    inbox.add(tx, inbox.envelope("note", clock(), name="arrived"))
    inbox.add(tx, inbox.envelope("note", clock(), name="timer", due_at=clock() + HOUR))

    clock.set(true)
    work()
    assert done == []
    assert ("clock", "broken") in {(each.name, each.state) for each in examine(app)}
    assert "went back by 2:00:00" in recover_clock(app)
    work()
    assert sorted(done) == ["arrived", "due", "retried"]
    assert rows("SELECT key, next_at FROM outbox WHERE status <> 'sent' ORDER BY id") == [
        {"key": "planned before", "next_at": true + HOUR},
        {"key": "planned", "next_at": true + 3 * HOUR},
    ]
    assert rows("SELECT due_at FROM inbox WHERE status = 'pending'") == [
        {"due_at": true + 3 * HOUR}
    ]
    assert recover_clock(app) is None
    assert ("clock", "ok") in {(each.name, each.state) for each in examine(app)}
    assert rows("SELECT severity, occurrences FROM platform_error WHERE node = 'clock'") == [
        {"severity": "critical", "occurrences": 1}
    ]


def test_the_watchdog_is_not_blinded_by_beats_and_alerts_that_lie_ahead(app, at, clock, telegram):
    ahead = at("03-10 14:00")
    watchdog(app).look("daemon", ahead)
    (app.home / "logs").mkdir()
    (app.home / "logs/watchdog.json").write_text(json.dumps({"daemon": ahead.isoformat()}))
    dog = watchdog(app)
    dog.look("worker", ahead)
    at("03-10 12:00")
    for _ in range(8):
        dog.look("worker", clock())
        clock.advance(minutes=1)
    assert telegram.texts == ["Viska: the daemon has shown no sign of life yet."]
    app.errors.replay()
    recover_clock(app)
    assert ("processes", "broken") in {(each.name, each.state) for each in examine(app)}


def test_a_file_that_was_dropped_while_the_clock_was_ahead_is_taken(tmp_path, monkeypatch):
    (path := tmp_path / "a").write_text("a")
    assert not landing.is_complete(path)
    monkeypatch.setattr(landing.time, "time", lambda: path.stat().st_ctime - 7200)
    assert landing.is_complete(path)


def test_a_watched_folder_is_polled_at_once_and_then_at_its_pace(tx, clock):
    true, ahead = clock(), clock() + 2 * HOUR
    source_store.start_poll(tx, "dropbox", ahead, ahead + HOUR)
    source_store.advance(tx, "dropbox", "here", ahead, more=False)
    polls = [source_store.start_poll(tx, "dropbox", true, true + HOUR) for _ in range(2)]
    assert polls == [(True, "here"), (False, None)]
