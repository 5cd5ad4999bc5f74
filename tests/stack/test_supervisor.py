"""The supervisor, with children that do nothing."""

import errno
import threading
import time

import pytest
import typer

from viska_pipeline.bootstrap.home import examine
from viska_pipeline.cli.tree import session
from viska_pipeline.core.database.db import DatabaseDown
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring import disk
from viska_pipeline.core.storage.files import locked
from viska_pipeline.worker import supervisor
from viska_pipeline.worker.stack import only_stack
from viska_pipeline.worker.supervisor import Child, Supervisor

SLEEP = ("sleep", "60")


@pytest.fixture
def supervise(app, monkeypatch):
    """Runs a few rounds, calling `between` after the first. Gives what was said and reported."""

    def go(children, between=lambda: None):
        stop, said, rounds = threading.Event(), [], iter([between, lambda: None])
        with monkeypatch.context() as patch:
            rest = time.sleep
            patch.setattr(
                time, "sleep", lambda s: next(rounds, stop.set)() if s == 0.5 else rest(0)
            )
            Supervisor(app, children, said.append).run(stop, lambda: said.append("up"))
        app.errors.replay()
        found = app.db.rows("SELECT node, message FROM obsidian_error_handler")
        return said, {row["node"]: row["message"] for row in found}

    return go


def test_a_child_whose_log_cannot_be_written_still_runs_and_is_reported(app, supervise):
    (app.home / "logs/worker.log").mkdir(parents=True)
    worker, seen = Child("worker", SLEEP), []
    said, incidents = supervise([worker], lambda: seen.append(worker.process.poll()))
    assert seen == [None] and said[-1] == "up" and "logs/worker.log" in incidents["worker"]
    home = next(examine(app))
    assert home.state == "broken" and "logs/worker.log" in home.detail


@pytest.mark.parametrize("config", [[{"database_url": None}]])
def test_a_postgres_that_somebody_else_restarted_is_still_reported(app, supervise):
    def restart():
        app.postgres.stop()
        app.postgres.attach()

    app.db.value("SELECT 1")
    assert "stopped" in supervise([], restart)[1]["postgres"]


def test_viska_is_not_up_while_a_child_cannot_be_started(supervise):
    said, incidents = supervise([Child("worker", ["/no/such/program"])])
    assert "up" not in said and "cannot be started" in incidents["worker"]


@pytest.mark.parametrize(("seconds", "words"), [(-7200, "went back"), (7200, "jumped forward")])
def test_a_step_of_the_clock_is_reported_and_one_back_restarts_what_plans_ahead(
    supervise, monkeypatch, seconds, words
):
    children = [Child("daemon", SLEEP, plans_ahead=True), Child("gateway", SLEEP)]
    stepped, started = supervisor._read_boot_time() + seconds, []

    def step():
        started.extend(child.started for child in children)
        monkeypatch.setattr(supervisor, "_read_boot_time", lambda: stepped)

    _, incidents = supervise(children, step)
    assert list(incidents) == ["clock"] and f"{words} by 2:00:00" in incidents["clock"]
    again = [child.started != first for child, first in zip(children, started, strict=True)]
    assert again == [seconds < 0, False]


def test_a_stop_waits_until_what_a_child_forked_has_let_go_of_its_locks(app, supervise, until):
    """Else a run that is slow to die would keep Postgres running after `viska up`."""
    lock, held = app.home / "lock", app.home / "held"
    slow = f"setsid flock '{lock}' sh -c \"touch '{held}'; sleep 1\" & wait"
    supervise([Child("code", ("sh", "-c", slow))], lambda: until(held.exists))
    with locked(lock, wait=False):
        pass


def test_a_second_stack_on_one_home_is_refused(app):
    with only_stack(app), pytest.raises(Refused, match="already running"), only_stack(app):
        pass


def test_a_full_disk_is_named_and_becomes_an_incident_once_there_is_room(
    app, rows, monkeypatch, capsys
):
    with monkeypatch.context() as patch:
        patch.setattr(disk, "MIN_FREE_MB", 2**40)
        with pytest.raises(typer.Exit), session():
            raise DatabaseDown("server closed the connection unexpectedly")
        assert "the disk is full: /" in capsys.readouterr().err
        assert next(examine(app)).state == "broken"
    assert [app.errors.replay(), app.errors.replay()] == [1, 0]
    assert rows("SELECT node, message FROM obsidian_error_handler") == [
        {"node": "disk", "message": f"that holds {app.home} was full"}
    ]


def test_a_full_disk_is_reported_though_the_process_that_saw_it_dies(app, supervise, monkeypatch):
    def refuse(_):
        # There is room again by the time anyone could look.
        monkeypatch.setattr(disk, "MIN_FREE_MB", 0)
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(disk, "MIN_FREE_MB", 2**40)
    monkeypatch.setattr(app.errors.spool, "keep", refuse)
    monkeypatch.setattr(app.errors.spool, "hold", lambda _: None)
    assert "was full" in supervise([])[1]["disk"]
