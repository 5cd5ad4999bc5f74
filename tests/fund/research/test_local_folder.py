import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming import landing
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.demo.research_samples import make_mail
from viska_pipeline.fund.research import gates, store, watching
from viska_pipeline.wiring.fund.research.feature import library, local_folder


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(landing, "SETTLE_SECONDS", -1)
    (tmp_path / "Dropbox" / "Nomura").mkdir(parents=True)
    return tmp_path / "Dropbox"


@pytest.fixture
def config(folder):
    return [{"research": {"folder": str(folder)}}]


@pytest.fixture
def sync(app, clock):
    def go():
        clock.advance(minutes=2)
        watching.poll(app.once(library), app.once(local_folder), 60)
        tally = app.apply_pending(["research_file", "pdf"])
        app.deliver()
        return dict(tally.rows)

    return go


def test_a_synced_folder_needs_no_account(folder, sync, note, tx, value):
    (folder / "Nomura/a.pdf").write_bytes(note("One"))
    (folder / "b.pdf").write_bytes(note("Two"))
    (folder / "b.okf.md").write_text("the owner's own")
    assert sync() == {"downloaded": 2, "parcels": 2}
    stored = store.read_one(tx, value("SELECT parcel_id FROM okf_parcels WHERE source = 'nomura'"))
    assert (folder / "Nomura/a.okf.md").read_text() == stored.text
    assert (folder / "b.okf.md").read_text() == "the owner's own"
    assert sync() == {}
    (folder / "b.pdf").rename(folder / "moved.pdf")
    assert sync() == {"downloaded": 1}
    assert not (folder / "moved.okf.md").exists()


def test_a_new_file_rewrites_no_other_row(folder, sync, note, value):
    written_by = "SELECT xmin::text FROM research_files WHERE path = '/a.pdf'"
    (folder / "a.pdf").write_bytes(note("One"))
    sync()
    before = value(written_by)
    (folder / "b.pdf").write_bytes(note("Two"))
    assert (sync(), value(written_by)) == ({"downloaded": 1, "parcels": 1}, before)


def test_a_folder_that_cannot_be_read_is_reported_and_stops_no_other(
    folder, sync, note, value, monkeypatch
):
    def scan(path, real=os.scandir):
        if str(path).endswith("Nomura"):
            raise PermissionError(13, "Permission denied", str(path))
        return real(path)

    (folder / "a.pdf").write_bytes(note())
    monkeypatch.setattr(os, "scandir", scan)
    assert sync() == {"downloaded": 1, "parcels": 1}
    assert "Nomura cannot be read" in value("SELECT message FROM obsidian_error_handler")


def test_a_file_still_being_copied_waits(folder, sync, note, monkeypatch):
    monkeypatch.setattr(landing, "SETTLE_SECONDS", 60)
    (folder / "a.pdf").write_bytes(note()[:200])
    assert sync() == {}


def test_an_unmounted_folder_is_not_an_empty_one(folder, sync, note, value):
    (folder / "a.pdf").write_bytes(note())
    sync()
    folder.rename(folder.with_name("away"))
    with pytest.raises(Waiting, match="no folder"):
        sync()
    assert value("SELECT present FROM research_files")


HOLD_THE_ELEVENTH = """SELECT pg_advisory_lock(1);
CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    PERFORM pg_advisory_xact_lock_shared(1) WHERE (SELECT count(*) FROM okf_parcels) >= 10;
    RETURN new;
END $$;
CREATE TRIGGER hold BEFORE INSERT ON okf_parcels FOR EACH ROW EXECUTE FUNCTION hold()"""
HELD = "FROM pg_stat_activity WHERE pg_backend_pid() = ANY(pg_blocking_pids(pid))"


def test_a_backfill_survives_kill_9(folder, note, viska, value, tx):
    for number in range(120):
        (folder / f"{number}.pdf").write_bytes(note(f"Note number {number}"))
    command = [sys.executable, "-m", "viska_pipeline", "ingest", "pdf", str(folder)]
    tx.execute(HOLD_THE_ELEVENTH)
    with subprocess.Popen(command) as process:
        while not value(f"SELECT pid {HELD}") and process.poll() is None:
            time.sleep(0.02)
        converters = psutil.Process(process.pid).children()
        os.kill(process.pid, signal.SIGKILL)
    tx.execute(f"SELECT pg_terminate_backend(pid, 60000) {HELD}")
    tx.execute("SELECT pg_advisory_unlock(1)")
    assert 10 <= value("SELECT count(*) FROM okf_parcels") < 120
    assert viska("ingest", "pdf", folder).returncode == 0
    assert value("SELECT ARRAY[count(*), count(DISTINCT title)] FROM okf_parcels") == [120, 120]
    assert audit(tx, gates.LEDGER).ok
    assert converters
    assert all(not each.is_running() or each.status() == "zombie" for each in converters)


def test_a_pdf_that_came_by_mail_first_is_still_exported(folder, sync, note, ingest, clock, tx):
    attached = [("note.pdf", "application/pdf", note())]
    ingest("email", "a.eml", make_mail("desk@fenwick.example", "Ships", clock(), attached=attached))
    (folder / "a.pdf").write_bytes(note())
    assert sync() == {"downloaded": 1, "parcels": 1, "already_delivered": 1}
    [stored] = store.read_current(tx)
    assert (folder / "a.okf.md").read_text() == stored.text
    assert audit(tx, gates.LEDGER).ok
