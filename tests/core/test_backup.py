import hashlib
import os
import re
import shutil
import subprocess
import tarfile
from datetime import timedelta
from pathlib import Path

import pytest

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups import dumps
from viska_pipeline.bootstrap.backups.archive import back_up, taking_turns
from viska_pipeline.bootstrap.backups.restoring import restore
from viska_pipeline.bootstrap.backups.settings import UNFINISHED
from viska_pipeline.core.database import postgres
from viska_pipeline.core.database.db import rows as read
from viska_pipeline.core.database.db import value as read_value
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.outgoing import alerts, outbox
from viska_pipeline.core.storage import files
from viska_pipeline.demo.simulators.telegram import TelegramSimulator


def census(app):
    query = (
        "SELECT schemaname || '.' || tablename AS name FROM pg_tables"
        " WHERE schemaname !~ '^(pg_|information)' AND tablename <> 'restores'"
    )
    with app.db.connection() as connection:
        names = [row["name"] for row in read(connection, query)]
        return {name: read_value(connection, f"SELECT count(*) FROM {name}") for name in names}


@pytest.fixture
def archive(app, notes, ingest, tx, tmp_path):
    ingest("notes", "a.txt", "a\nb")
    (app.landing.root / "notes").mkdir(parents=True)
    (app.landing.root / "notes" / "waiting.txt").write_text("c")
    alerts.alert(tx, "telegram", "maybe sent since", key="due", at=app.now())
    alerts.alert(tx, "telegram", "later", key="later", at=app.now() + timedelta(hours=1))
    assert len(back_up(app, tmp_path / "backup.tar").files) == 1
    return tmp_path / "backup.tar"


def test_a_restored_home_is_whole_and_silent_until_armed(app, archive, make_app, clock, value):
    with TelegramSimulator() as telegram:
        restored = make_app(telegram.settings())
        assert restore(restored, archive).faults == []
        assert census(restored) == census(app)
        assert restored.blobs.read(value("SELECT blob FROM inbox")) == b"a\nb"
        assert (restored.landing.root / "notes" / "waiting.txt").read_text() == "c"
        clock.advance(hours=2)
        restored.deliver()
        assert telegram.texts == []
        with restored.db.connection() as connection:
            outbox.arm(connection, "telegram", restored.now())
        restored.deliver()
        assert telegram.texts == ["later"]


@pytest.fixture
def older_server(tmp_path):
    """The URL of a Postgres 16, which the same package ships."""
    folder, port = tmp_path / "older", postgres.free_port()
    programs = postgres.program("initdb").parents[2] / "pginstall/bin"
    folder.mkdir()
    if postgres.unprivileged()[:1] == ("setpriv",):
        shutil.chown(folder, "nobody")

    def call(name, *arguments):
        command = [*postgres.unprivileged(), programs / name, "-D", folder, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    call("initdb", "-U", "viska", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
    call("pg_ctl", "start", "-o", f"-p {port} -k '' -h 127.0.0.1 -F")
    yield f"postgresql://viska@127.0.0.1:{port}/postgres"
    call("pg_ctl", "stop", "-m", "immediate")


def test_a_backup_restores_into_an_older_external_server(app, archive, make_app, older_server):
    moved = make_app({"database_url": older_server})
    restore(moved, archive)
    assert census(moved) == census(app)


def test_another_servers_own_column_option_is_left_behind(app, tx, make_app, tmp_path):
    # As Postgres 15.20 marks every column.
    tx.execute(
        "UPDATE pg_attribute SET attoptions = '{pg_attver=22494568}'"
        " WHERE attrelid = 'outbox'::regclass AND attnum > 0"
    )
    back_up(app, tmp_path / "marked.tar")
    moved = make_app()
    restore(moved, tmp_path / "marked.tar")
    assert census(moved) == census(app)


def test_a_backup_holds_no_settings_and_overwrites_nothing(app, archive):
    with tarfile.open(archive) as saved:
        assert not [name for name in saved.getnames() if "viska.toml" in name]
    with pytest.raises(Refused, match="exists"):
        back_up(app, archive)
    with pytest.raises(Refused, match="already holds data"):
        restore(app, archive)


def rewrite(path, old, new):
    content = path.read_bytes()
    assert old in content
    path.write_bytes(content.replace(old, new))


def test_an_archive_whose_database_is_damaged_restores_nothing(archive, make_app):
    whole, empty = archive.read_bytes(), make_app()
    changed = whole.replace(b"PGDMP", b"PGDMQ")
    for content in (whole[: len(whole) // 2], changed, b"Address,Zip\n" * 99, b""):
        archive.write_bytes(content)
        with pytest.raises(Refused, match=r"no whole database|not a Viska backup"):
            restore(empty, archive)
    assert not (empty.home / UNFINISHED).exists() and not empty.blobs.digests()


def test_each_fault_is_named_and_all_the_rest_is_restored(
    app, notes, ingest, make_app, monkeypatch, tmp_path, viska
):
    names = ("changed", "deleted", "rotten", "unheaded", "sound")
    for name in names:
        ingest("notes", f"{name}.txt", f"{name} words")
    digests = [hashlib.sha256(f"{name} words".encode()).hexdigest() for name in names]
    changed, deleted, _, _, sound = map(app.blobs.path, digests)
    rewrite(changed, b"words", b"words.")
    deleted.unlink()
    for stray in (app.blobs.root / ".DS_Store", sound.with_name("Thumbs.db")):
        stray.write_text("stray")
    for folder in ("locked", "open"):
        (app.home / "exports" / folder).mkdir(parents=True)
        (app.home / "exports" / folder / "calls.csv").write_text(f"{folder} calls")
    (app.home / "exports" / os.fsdecode(b"caf\xe9.csv")).write_text("coffee")

    def scandir(path, real=os.scandir):
        # Root can read any folder, whatever its mode.
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied", str(path))
        return real(path)

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", scandir)
        saved = back_up(app, target := tmp_path / "all.tar")
    assert sorted(saved.faults) == sorted(
        [
            "the folder exports/locked cannot be read: Permission denied",
            f"stored file {digests[0]} (changed.txt, receipt 1) has changed",
            f"stored file {digests[1]} (deleted.txt, receipt 2) is missing",
        ]
    )
    done = viska("backup", tmp_path / "again.tar")
    assert done.returncode == 3 and "deleted.txt" in done.stderr

    rewrite(target, b"rotten words", b"rotten wards")
    rewrite(target, b"open calls", b"open cells")
    rewrite(target, f"files/{digests[3]}".encode(), f"filez/{digests[3]}".encode())
    restored = make_app()
    faults = restore(restored, target).faults
    assert sorted(re.sub("^stored file [0-9a-f]+ ", "", each) for each in faults) == [
        "(changed.txt, receipt 1) is damaged in the backup",
        "(deleted.txt, receipt 2) is not in the backup",
        "(rotten.txt, receipt 3) is damaged in the backup",
        "(unheaded.txt, receipt 4) is not in the backup",
        "exports/open/calls.csv is damaged in the backup",
        "when the backup was made, the folder exports/locked cannot be read: Permission denied",
    ]
    assert restored.blobs.digests() == [sound.name] and census(restored) == census(app)


def test_a_backup_that_does_not_read_back_or_has_no_room_is_not_kept(app, monkeypatch, tmp_path):
    (out := tmp_path / "out").mkdir()
    app.blobs.put(b"some words")

    def publish(file, path):
        files.publish(file, path)
        rewrite(path, b"some words", b"some wards")

    monkeypatch.setattr("viska_pipeline.core.storage.shelves.publish", publish)
    with pytest.raises(ViskaError, match="did not read back"):
        back_up(app, out / "a.tar")
    monkeypatch.setattr("viska_pipeline.bootstrap.backups.archive.SPARE_BYTES", 2**60)
    with pytest.raises(Refused, match=r"the disk that holds .*out has"):
        back_up(app, out / "a.tar")
    assert list(out.iterdir()) == []


def die_in(name, work):
    """Do the work in a child that is killed, with no clean-up, once that function has returned."""
    if child := os.fork():
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
        return
    try:
        real = getattr(dumps, name)
        setattr(dumps, name, lambda *given: (real(*given), os._exit(9)))
        work()
    finally:
        os._exit(1)


def list_hidden(root):
    return [path for path in root.rglob(".*") if path.is_dir() or path.stat().st_size]


def test_what_a_killed_backup_left_goes_at_the_next_turn(app, tmp_path):
    (app.home / "calls.csv").write_text("Zelda\n" * 9999)
    app.db.url()
    die_in("dump", lambda: back_up(app, tmp_path / "out" / "killed.tar"))
    (left,) = list_hidden(tmp_path)
    assert b"Zelda" in left.read_bytes()
    # As release 0.1.0 left them.
    for old in (".8_yhxu21/database.dump", "files/.om5f7hip"):
        files.write_atomically(app.home / old, b"Zelda")
    (own := left.with_name(".zprofile")).write_text("somebody's own")
    with files.draft(app.blobs.root) as live:
        live.write(b"an upload under way")
        live.flush()
        with taking_turns(app):
            assert set(list_hidden(tmp_path)) == {own, Path(live.name)}


def test_a_killed_restore_shuts_the_home_until_it_is_run_again(app, archive, make_app, tmp_path):
    new = make_app()
    die_in("load", lambda: restore(new, archive))
    assert list_hidden(tmp_path) == []
    with pytest.raises(Refused, match="has not finished"):
        new.db.url()
    assert restore(new, archive).faults == []
    with App(new.home) as opened:
        assert census(opened) == census(app)
