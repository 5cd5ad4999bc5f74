import pytest

from viska_pipeline.core.database.db import Database
from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.core.faults import Transient
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.demo.simulators.base import Fault, Reply, Simulator
from viska_pipeline.wiring.health.routines.feature import build_brief, fill_section_health
from viska_pipeline.wiring.health.watch.feature import FEATURE, watchdog


@pytest.fixture
def config(telegram):
    return [telegram.settings()]


@pytest.fixture
def watch_for(app, clock):
    """Lets the named processes look, once a minute."""
    dogs = {"worker": watchdog(app), "daemon": watchdog(app)}

    def go(minutes, *alive):
        for _ in range(minutes):
            for name in alive:
                dogs[name].look(name, clock())
            clock.advance(minutes=1)

    return go


@pytest.mark.parametrize(("alive", "dead"), [("worker", "daemon"), ("daemon", "worker")])
def test_each_watches_the_other_with_a_cooldown(at, watch_for, telegram, alive, dead):
    at("03-10 12:00")
    watch_for(5, "worker", "daemon")
    assert telegram.texts == []
    watch_for(60, alive)
    assert telegram.texts == [
        f"Viska: the {dead} has shown no sign of life since Sun 10 Mar 12:04."
    ]
    watch_for(5, alive)
    assert len(telegram.texts) == 2


def test_waking_from_a_suspend_is_no_alarm(at, watch_for, telegram):
    for moment in ("03-10 12:00", "03-10 20:00"):
        at(moment)
        watch_for(2, "worker", "daemon")
    assert telegram.texts == []


def test_postgres_down_alerts_once_across_restarts_and_is_recorded(app, clock, telegram, rows):
    working, port = app.db, free_port()
    app.db = Database(lambda: f"postgresql://127.0.0.1:{port}/none")
    telegram.fail(Fault(Reply({"ok": False}, 429)))
    with pytest.raises(Transient):
        watchdog(app).look("worker", clock())
    for _ in range(3):
        watchdog(app).look("worker", clock())
    (text,) = telegram.texts
    assert text.startswith("Viska: Postgres does not answer")
    app.db = working
    app.errors.spool.replay(working)
    assert rows("SELECT node, severity FROM platform_error") == [
        {"node": "postgres", "severity": "critical"}
    ]


def test_a_restart_alerts_once_and_postgres_speaks_for_its_fallout(app, at, watch_for, telegram):
    def restart(*names):
        for name in names:
            app.errors.report(Incident("platform", "supervisor", name, "died", "critical"))

    at("03-10 12:00")
    restart("ui", "postgres")
    watch_for(2, "worker", "daemon")
    restart("daemon")
    watch_for(70, "worker", "daemon")
    assert telegram.texts == ["Viska: postgres died.", "Viska: daemon died."]


def test_schedules_that_stop_while_the_daemon_lives_alert(app, at, watch_for, telegram):
    at("03-10 11:55")
    watch_for(6, "worker", "daemon")
    fill_section_health(app)
    watch_for(89, "worker", "daemon")
    assert telegram.texts == []
    watch_for(2, "worker", "daemon")
    assert telegram.texts == ["Viska: section_health did not run at Sun 10 Mar 13:00."]


@pytest.mark.parametrize(
    ("built", "delivered", "alert"),
    [(False, False, "was not built"), (True, False, "is queued, not sent"), (True, True, None)],
)
def test_a_late_brief_alerts_once(app, at, watch_for, telegram, built, delivered, alert):
    at("03-04 05:20")
    if built:
        build_brief(app)
    if delivered:
        app.deliver()
    watch_for(15, "worker", "daemon")
    at("03-04 09:01")
    watch_for(6, "worker", "daemon")
    alerts = [text for text in telegram.texts if text.startswith("Viska:")]
    assert alerts == ([f"Viska: today's morning brief {alert}."] if alert else [])


def test_the_outside_monitor_is_pinged_only_when_set(app, make_app):
    class Monitor(Simulator):
        def answer(self, call):
            return Reply("OK")

    def chores(home):
        return {chore.name: chore for chore in FEATURE.chores(home)}

    assert "ping" not in chores(app)
    with Monitor() as monitor:
        chores(make_app({"health": {"ping_url": f"{monitor.url}/ping/abc"}}))["ping"].do()
    assert [call.path for call in monitor.calls] == ["/ping/abc"]
