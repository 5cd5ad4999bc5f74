"""The faults of the chaos run. Each is aimed at the test's own stack, disk or simulators."""

import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

import psutil

from viska_pipeline.bootstrap.backups.settings import BackupSettings
from viska_pipeline.bootstrap.dagster_home import connect_storage
from viska_pipeline.core.database.db import DatabaseDown

# Before a command. Without these two capabilities, modes bind root too.
BOUND_BY_MODES = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            if process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                found.append(process)
    return found


class Stack:
    """A running `viska up`, and the processes that it has started."""

    def __init__(self, app, up, until):
        self._app, self._up, self._until = app, up, until
        self.supervisor = up()
        self.killed = Counter()

    def children(self):
        """By the names under which the supervisor reports them."""
        named = {}
        for child in psutil.Process(self.supervisor.pid).children():
            with suppress(psutil.Error, IndexError):
                words = child.cmdline()
                if words[3] == "serve":
                    named[words[4]] = child
        return named

    def kill(self, *names):
        victims = {name: self._until(lambda name=name: self.children().get(name)) for name in names}
        for victim in victims.values():
            victim.kill()
        self.killed.update(names)
        self._until(
            lambda: all(self.children().get(n) not in (None, v) for n, v in victims.items())
        )

    def kill_postgres(self):
        postgres = self._app.postgres
        server = psutil.Process(self._until(postgres.running))
        server.kill()
        self.killed["postgres"] += 1
        self._until(lambda: not alive([server]) and postgres.running())

    def kill_a_run(self):
        def runs():
            with suppress(psutil.Error, KeyError):
                forks = [c for c in self.children()["code"].children() if "code" in c.cmdline()]
                # The first is the code server.
                return sorted(forks, key=psutil.Process.create_time)[1:]

        with suppress(psutil.NoSuchProcess):
            self._until(runs)[0].kill()

    def kill_supervisor(self):
        """It comes back to a clock that has gone back two hours, and a log that it cannot write."""
        # Only the supervisor would restart a Postgres that an earlier strike has ended.
        self._until(self._postgres_answers)
        children = self.supervisor.children()
        self.supervisor.kill()
        self.killed["up"] += 1
        self._until(lambda: not alive(each for each in children if not self._is_postgres(each)), 90)
        put_ahead(self._app, timedelta(hours=2))
        log = self._app.home / "logs/worker.log"
        log.rename(log.with_suffix(".old"))
        log.mkdir()
        self.supervisor = self._up()
        log.rmdir()

    def kill_a_backup(self, start):
        backup = start(sys.executable, "-m", "viska_pipeline", "backup")
        shelf = Path(self._app.section(BackupSettings).to)
        while not any(_is_begun(draft) for draft in shelf.glob("*/.viska-draft-*")):
            assert backup.poll() is None, backup.log.read_text()
            time.sleep(0.01)
        backup.kill()

    def says_disk_is_full(self):
        return "disk is full" in self.supervisor.log.read_text()

    def _postgres_answers(self):
        with suppress(DatabaseDown):
            return self._app.db.value("SELECT 1")

    def _is_postgres(self, process):
        with suppress(psutil.Error):
            return process.name() == "postgres"


def _is_begun(draft):
    with suppress(FileNotFoundError):
        return draft.stat().st_size


def put_ahead(app, step):
    """Leave the times that a clock so far ahead would have, without setting the machine's."""
    shifted = {
        "pulses": "beat_at",
        "inbox WHERE status = 'pending'": "received_at due_at",
        "outbox WHERE finished_at IS NULL": "queued_at due_at next_at expires_at attempted_at",
        "obsidian_error_handler": "first_at last_at",
    }
    dagsters = {"job_ticks": "timestamp", "runs": "create_timestamp update_timestamp"}

    def later(part):
        times = (key for key in part if key.endswith("timestamp") and part[key])
        return part | {key: part[key] + step.total_seconds() for key in times}

    with app.db.connection() as connection, connect_storage(app) as storage:
        for database, tables in ((connection, shifted), (storage, dagsters)):
            for rows, columns in tables.items():
                table, _, which = rows.partition(" ")
                sets = ", ".join(f"{name} = {name} + %(step)s" for name in columns.split())
                database.execute(f"UPDATE {table} SET {sets} {which}", {"step": step})
        for table, column in (("jobs", "job_body"), ("instigators", "instigator_body")):
            for row_id, text in storage.execute(f"SELECT id, {column} FROM {table}").fetchall():
                body = json.dumps(json.loads(text, object_hook=later))
                storage.execute(f"UPDATE {table} SET {column} = %s WHERE id = %s", [body, row_id])


@contextmanager
def read_only(folder):
    """Modes do not bind root, but a mount does."""
    subprocess.run(["mount", "--bind", "-o", "ro", folder, folder], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk, seconds, is_noticed):
    """Take every free byte of a mounted test disk, and whatever comes free meanwhile."""
    assert disk.is_mount()
    ballast = disk / "ballast"

    def take_the_rest(file):
        # In pieces: tmpfs gives back all of a request if another writer gets a page before its end.
        while free := shutil.disk_usage(disk).free:
            with suppress(OSError):
                os.posix_fallocate(file.fileno(), ballast.stat().st_size, min(free, 2**20))

    try:
        with ballast.open("wb") as file:
            take_the_rest(file)
            full_at = time.monotonic()
            while (held := time.monotonic() - full_at) < seconds or not is_noticed():
                assert held < 60, "nothing noticed the full disk"
                time.sleep(0.02)
                take_the_rest(file)
    finally:
        ballast.unlink()


class Spoiler:
    """Gives some of a simulator's calls, to paths with one ending, the next of its faults."""

    def __init__(self, vendor, path, faults, every):
        self.spoiled = []
        self.calm = False
        self._respond, self._path, self._every = vendor.respond, path, every
        self._faults, self._calls = faults, itertools.count()
        vendor.respond = self.respond

    def respond(self, call):
        if self.calm or not call.path.endswith(self._path):
            return self._respond(call)
        # Each fault comes once at the start, however short the run.
        turn = next(self._calls)
        if turn >= len(self._faults) and turn % self._every:
            return self._respond(call)
        fault = self._faults[len(self.spoiled) % len(self._faults)]
        self.spoiled.append(call)
        if fault.acts:
            self._respond(call)
        time.sleep(fault.delay)
        return fault.reply
