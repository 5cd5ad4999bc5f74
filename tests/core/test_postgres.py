import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import psycopg
import pytest

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database import postgres
from viska_pipeline.core.database.db import value
from viska_pipeline.core.database.postgres import EmbeddedPostgres
from viska_pipeline.core.faults import Refused

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can change user")


def server_of(home):
    return EmbeddedPostgres(Path(home, "postgres"))


def test_commands_at_once_on_a_new_home_share_one_server_and_leave_none(viska, tmp_path):
    tmp_path.chmod(0o700)
    with ThreadPoolExecutor(3) as pool:
        query = "SELECT count(*) AS n FROM inbox, pg_sleep(0.3)"
        done = list(pool.map(lambda _: viska("sql", query, "--json"), range(3)))
    assert [json.loads(each.stdout) for each in done] == [[{"n": 0}]] * 3
    home = Path(os.environ["VISKA_HOME"])
    assert not server_of(home).running()
    assert stat.S_IMODE(tmp_path.stat().st_mode) == stat.S_IMODE(home.stat().st_mode) == 0o700


def test_committed_rows_survive_kill_9_and_a_password_is_needed(tmp_path):
    with App(tmp_path / "a b") as app:
        with app.db.connection() as connection:
            connection.execute("CREATE TABLE kept AS SELECT 7 AS n")
            assert value(connection, "SHOW fsync") == value(connection, "SHOW synchronous_commit")
            port = connection.info.port
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(host="127.0.0.1", port=port, user="viska", dbname="viska")
        pid = int((app.postgres.data / "postmaster.pid").read_text().split()[0])
        os.kill(pid, signal.SIGKILL)
        psutil.wait_procs([psutil.Process(pid)] if psutil.pid_exists(pid) else [], timeout=1)
        with App(tmp_path / "a b") as second, second.db.connection() as connection:
            assert value(connection, "SELECT n FROM kept") == 7
        # The first app still counts as a user, and finds the new server on the same port.
        with app.db.connection() as connection:
            assert connection.info.port == port
    assert not app.postgres.running()


def test_a_pid_that_was_reused_is_not_taken_for_the_server(tmp_path):
    server = server_of(tmp_path)
    server.data.mkdir(parents=True)
    (server.data / "postmaster.pid").write_text(f"{os.getpid()}\n")
    assert not server.running()


@as_root
def test_root_runs_it_where_user_namespaces_are_forbidden(tmp_path, monkeypatch):
    refusing = tmp_path / "bin" / "unshare"
    refusing.parent.mkdir()
    refusing.write_text("#!/bin/sh\nexit 1\n")
    refusing.chmod(0o755)
    monkeypatch.setenv("PATH", f"{refusing.parent}:{os.environ['PATH']}")
    postgres.unprivileged.cache_clear()
    try:
        for _ in range(2):
            with App(tmp_path / "a b") as app, app.db.connection() as connection:
                assert value(connection, "SELECT count(*) FROM inbox") == 0
        assert postgres.unprivileged()[0] == "setpriv"
    finally:
        postgres.unprivileged.cache_clear()


@as_root
def test_an_ordinary_user_runs_it():
    folder = tempfile.mkdtemp()
    os.chown(folder, 65534, 65534)
    # The capability only lets that user read an interpreter that is installed in root's home.
    become = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
    become += ["--securebits=+no_setuid_fixup"]
    become += ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    try:
        done = subprocess.run(
            [*become, sys.executable, "-m", "viska_pipeline", "sql", "SELECT 1 AS n", "--json"],
            env=os.environ | {"VISKA_HOME": f"{folder}/my home"},
            capture_output=True,
            text=True,
        )
        assert (done.stdout, done.stderr) == ('[{"n":1}]\n', "")
    finally:
        shutil.rmtree(folder)


def test_a_database_from_a_newer_release_is_refused(app, tx):
    tx.execute("INSERT INTO schema_migrations (name) VALUES ('999_from_the_future')")
    with App(app.home) as older, pytest.raises(Refused, match="newer release"):
        older.db.url()


def test_a_database_that_cannot_hold_all_text_is_refused(cluster, make_app):
    admin, url = cluster
    admin.execute("CREATE DATABASE latin TEMPLATE template0 ENCODING LATIN1 LOCALE_PROVIDER libc")
    with pytest.raises(Refused, match="UTF8"):
        make_app({"database_url": f"{url.rpartition('/')[0]}/latin"}).db.url()


def test_ctrl_c_lets_a_server_finish_starting_so_that_it_can_be_stopped(tmp_path, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    (pg_ctl := tmp_path / "pg_ctl").write_text("#!/bin/sh\nsleep 0.02\n: > started\n")
    pg_ctl.chmod(0o755)
    monkeypatch.setattr(postgres, "program", lambda name: tmp_path / name)
    monkeypatch.setattr(postgres, "unprivileged", tuple)
    server = server_of(tmp_path)
    server.data.mkdir(parents=True)
    monkeypatch.setattr(server, "_is_ready", interrupt)
    with pytest.raises(KeyboardInterrupt):
        server.attach()
    server.detach()
    assert (server.folder / "started").exists()
