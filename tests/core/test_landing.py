import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.faults.havoc import BOUND_BY_MODES
from viska_pipeline.bootstrap.platform.queues import landing_is_tidy
from viska_pipeline.core.incoming import landing


@pytest.fixture
def folder(app, notes, monkeypatch):
    monkeypatch.setattr(landing, "SETTLE_SECONDS", -1)
    (app.landing.root / "notes").mkdir(parents=True)
    return app.landing.root / "notes"


def left(folder):
    return sorted(path.name for path in folder.iterdir())


def test_a_file_goes_only_once_its_work_is_committed(app, folder, value):
    for name, content in {"a": "a", "copy": "a", "bad": "bad", "keep": "keep"}.items():
        (folder / name).write_text(content)
    (folder / os.fsdecode(b"caf\xe9")).write_text("b")
    app.apply_pending(["notes"])
    assert left(folder) == ["bad", "keep"]
    assert value("SELECT count(*) FROM notes") == 3
    assert app.landing.ready(app.kinds["notes"]) == []


def test_a_refused_file_is_taken_again_once_it_is_fixed(app, folder):
    (folder / "a").write_text("bad")
    app.apply_pending(["notes"])
    (folder / "a").write_text("fixed")
    assert app.apply_pending(["notes"]).rows == {"written": 1}
    assert left(folder) == []


def test_locks_and_unfinished_copies_are_left_alone(app, folder, value):
    names = ["~$a.xlsx", ".~lock.a.csv#", "a.csv.part", "a.crdownload", ".DS_Store", "Thumbs.db"]
    for name in names:
        (folder / name).write_text(name)
    app.apply_pending(["notes"])
    assert (left(folder), value("SELECT count(*) FROM inbox")) == (sorted(names), 0)


def test_a_file_that_just_changed_waits(app, folder, monkeypatch):
    monkeypatch.setattr(landing, "SETTLE_SECONDS", 60)
    (folder / "a").write_text("a")
    # A copy may carry an old modification time.
    os.utime(folder / "a", (0, 0))
    assert app.landing.ready(app.kinds["notes"]) == []


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
def test_a_stalled_copy_waits_until_it_is_closed(app, folder):
    with (folder / "a").open("w") as copy:
        print("first half", file=copy, flush=True)
        assert app.apply_pending(["notes"]).rows == {}
        print("second half", file=copy)
    assert app.apply_pending(["notes"]).rows == {"written": 2}


def test_a_file_past_the_limit_stays_and_is_reported_once(app, folder, rows):
    (folder / "big").write_text("a" * 1001)
    for _ in range(2):
        app.apply_pending(["notes"])
    (incident,) = rows("SELECT message, occurrences FROM obsidian_error_handler")
    assert "larger than" in incident["message"]
    assert (incident["occurrences"], left(folder)) == (1, ["big"])


def test_a_handled_file_that_cannot_be_removed_is_reported_until_it_can(
    app, folder, rows, value, monkeypatch
):
    def refuse(path, missing_ok=False, unlink=Path.unlink):
        if path.parent == folder:
            raise PermissionError(13, "Permission denied")
        unlink(path, missing_ok)

    (folder / "a").write_text("a")
    query = "SELECT message FROM obsidian_error_handler WHERE status = 'OPEN'"
    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", refuse)
        for _ in range(2):
            app.apply_pending(["notes"])
    assert value(query) == "handled files cannot be removed from landing/notes: Permission denied"
    app.apply_pending(["notes"])
    assert (left(folder), rows(query), value("SELECT count(*) FROM notes")) == ([], [], 1)


def test_a_file_outside_every_kind_fails_a_check(app, folder):
    assert landing_is_tidy(app).ok
    (folder.parent / "list.csv").write_text("a")
    assert not landing_is_tidy(app).ok


def test_a_folder_that_may_not_be_listed_is_refused_by_name_and_blocks_nothing(app, tmp_path):
    (tmp_path / "files/shut").mkdir(mode=0, parents=True)
    (tmp_path / "files/z.csv").write_text("Address,Zip\n12 Oak St,78664\n")
    command = [sys.executable, "-m", "viska_pipeline", "ingest", "leads", tmp_path / "files"]
    done = subprocess.run([*BOUND_BY_MODES, *command], capture_output=True, text=True)
    assert done.returncode == 1 and "z.csv: landed" in done.stdout
    assert "shut: refused; cannot be stored: Permission denied" in done.stdout
