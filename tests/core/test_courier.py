from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import pytest
from psycopg.errors import DiskFull, LockNotAvailable

from viska_pipeline.bootstrap.platform.queues import sends_are_known
from viska_pipeline.core.outgoing import alerts, outbox
from viska_pipeline.core.outgoing.courier import Stop
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.slack import SlackSimulator


@pytest.fixture
def config(telegram):
    return [telegram.settings()]


@pytest.fixture
def queue(app, tx):
    return lambda text, channel="telegram": alerts.alert(
        tx, channel, text, key=text[:20], at=app.now()
    )


@pytest.fixture
def status(value):
    return lambda: value("SELECT string_agg(status, ' ' ORDER BY id) FROM outbox")


def change(app, **parts):
    app.channels["telegram"] = replace(app.channels["telegram"], **parts)


def test_a_key_is_sent_once_however_many_workers_race(app, queue, telegram):
    for n in [*range(20), *range(20)]:
        queue(str(n))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: app.deliver(), range(4)))
    assert sorted(map(int, telegram.texts)) == list(range(20))


def test_a_record_that_the_disk_refused_is_made_later_with_no_second_send(
    app, queue, telegram, clock, status
):
    faults, recorded = [DiskFull()], []

    def record(tx, message, new, result):
        if faults:
            raise faults.pop()
        recorded.append(new)

    change(app, changed=record, reconcile=lambda _: {"found": True})
    queue("once")
    with pytest.raises(DiskFull):
        app.deliver()
    for _ in range(2):
        app.deliver()
        clock.advance(minutes=3)
    assert (telegram.texts, status(), recorded) == (["once"], "sent", ["unknown", "sent"])


def test_a_timeout_after_the_vendor_acted_is_never_resent(app, queue, telegram, clock, status):
    telegram.fail(Fault(acts=True))
    assert sends_are_known(app).ok
    queue("once")
    for _ in range(3):
        app.deliver()
        clock.advance(minutes=10)
    assert (telegram.texts, status()) == (["once"], "unknown")
    assert not sends_are_known(app).ok


@pytest.mark.parametrize("acted", [True, False])
def test_a_sender_that_died_is_reconciled(app, queue, telegram, clock, status, tx, acted):
    change(app, reconcile=lambda message: {"id": 1} if acted else None)
    queue("once")
    tx.execute("UPDATE outbox SET status = 'sending'")
    for _ in range(3):
        app.deliver()
        clock.advance(minutes=10)
    assert (telegram.texts, status()) == ([] if acted else ["once"], "sent")


def test_the_operator_resolves_what_the_vendor_cannot(app, queue, telegram, status, tx):
    telegram.fail(Fault(Reply("bad gateway", 502)))
    first = queue("once")
    app.deliver()
    assert outbox.retry(tx, [first], app.now()) == 0
    assert outbox.resolve(tx, [first], False, app.now()) == 1
    app.deliver()
    assert (telegram.texts, status()) == (["once"], "sent")


def test_the_operator_s_word_that_it_went_is_final_and_recorded(
    app, queue, telegram, clock, status, tx
):
    told = []
    change(app, reconcile=lambda message: None, changed=lambda *call: told.append(call[2]))
    telegram.fail(Fault(acts=True))
    first = queue("once")
    app.deliver()
    assert outbox.resolve(tx, [first], True, app.now()) == 1
    for _ in range(2):
        app.deliver()
        clock.advance(minutes=10)
    assert (telegram.texts, status(), told) == (["once"], "sent", ["unknown", "sent"])


def test_resolving_waits_for_a_courier_that_is_asking_the_vendor(app, queue, telegram, clock, tx):
    def resolve_meanwhile(message):
        tx.execute("SET lock_timeout = 50")
        with suppress(LockNotAvailable):
            resolved.append(outbox.resolve(tx, [message.id], True, app.now()))
        resolved.append("asked")

    resolved = []
    change(app, reconcile=resolve_meanwhile)
    telegram.fail(Fault())
    queue("once")
    app.deliver()
    clock.advance(minutes=10)
    app.deliver()
    assert resolved == ["asked"]


def test_a_rate_limit_pauses_the_whole_channel(app, queue, telegram, clock):
    telegram.fail(Fault(Reply({"ok": False, "parameters": {"retry_after": 30}}, 429)))
    queue("a"), queue("b")
    app.deliver(), app.deliver()
    assert len(telegram.calls) == 1
    clock.advance(seconds=31)
    app.deliver()
    assert telegram.texts == ["a", "b"]


def test_a_refusal_is_an_incident_without_the_token(app, queue, telegram, status, value):
    telegram.fail(Fault(Reply(f"no such bot {telegram.token}", 401)))
    queue("a"), queue("b")
    app.deliver()
    assert status() == "failed sent"
    message = value("SELECT message FROM obsidian_error_handler")
    assert message == "Telegram answered 401: no such bot [secret]"


def test_arming_releases_nothing_stale(app, queue, telegram, clock, status, tx):
    change(app, needs_arming=True)
    queue("stale")
    app.deliver()
    clock.advance(hours=23)
    queue("fresh")
    approved = queue("approved")
    app.deliver()
    assert status() == "held held held"
    outbox.approve(tx, [approved], app.now())
    app.deliver()
    assert telegram.texts == ["approved"]
    clock.advance(hours=2)
    outbox.arm(tx, "telegram", app.now())
    app.deliver()
    assert (telegram.texts, status()) == (["approved", "fresh"], "expired sent sent")


def test_the_gate_is_asked_at_send_time_and_fails_shut(app, queue, telegram, clock, status):
    opens = app.now() + timedelta(hours=1)

    def gate(tx, message, now):
        waits = Stop("quiet hours", opens) if now < opens else None
        return {"never": Stop("opted out"), "later": waits}[message.key]

    change(app, gate=gate)
    queue("never"), queue("later"), queue("breaks the gate")
    app.deliver()
    assert (telegram.texts, status()) == ([], "cancelled queued queued")
    clock.advance(hours=2)
    app.deliver()
    assert telegram.texts == ["later"]


def test_a_missing_vendor_holds_its_messages_and_names_the_setting(app, queue, rows):
    queue("a", "slack")
    app.deliver()
    assert rows("SELECT status, reason FROM outbox") == [
        {"status": "held", "reason": "set slack.webhook_url"}
    ]
    assert app.alert_channel("slack") == "telegram"


def test_text_stays_text_and_fits(app, make_app, queue, telegram):
    queue("😀" * 3000)
    app.deliver()
    assert telegram.texts[0].endswith("😀…")
    with SlackSimulator() as slack:
        other = make_app(slack.settings())
        with other.db.connection() as connection:
            alerts.alert(connection, "slack", "<!channel> & co", key="k", at=other.now())
        other.deliver()
    assert slack.texts == ["&lt;!channel&gt; &amp; co"]
