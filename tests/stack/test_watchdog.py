"""The watchdog on the real stack."""

import os
import signal

import pytest

from tests.stack.conftest import named
from viska_pipeline.core.database.db import value


@pytest.fixture
def config(telegram):
    return [{"database_url": None, "realestate": False, "fund": False}, telegram.settings()]


def test_killing_the_daemon_and_stopping_postgres_each_raise_one_alert(app, up, until, telegram):
    def alerts():
        # The morning's own messages may fall within the test.
        return [text.split()[1].lower() for text in telegram.texts if text.startswith("Viska:")]

    def both_beat_after(moment):
        with app.db.connection() as connection:
            return (
                value(connection, "SELECT count(*) FROM pulses WHERE beat_at > %s", [moment]) == 2
            )

    started = app.now()
    stack = up()
    until(lambda: both_beat_after(started))
    assert alerts() == []

    (daemon,) = named("daemon", stack.children())
    os.kill(daemon.pid, signal.SIGKILL)
    until(alerts)
    app.postgres.stop()
    until(lambda: len(alerts()) > 1 and app.postgres.running())
    app.postgres.attach()
    recovered = app.now()
    until(lambda: both_beat_after(recovered))
    assert alerts() == ["daemon", "postgres"]
