import shutil
import subprocess
import tarfile
from datetime import timedelta

import pytest

from viska_pipeline.bootstrap.backup import back_up, restore
from viska_pipeline.core.database import postgres
from viska_pipeline.core.database.db import rows as read
from viska_pipeline.core.database.db import value as read_value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.outgoing import alerts, outbox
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
    assert back_up(app, tmp_path / "backup.tar") == 1
    return tmp_path / "backup.tar"


def test_a_restored_home_is_whole_and_silent_until_armed(app, archive, make_app, clock, value):
    with TelegramSimulator() as telegram:
        restored = make_app(telegram.settings())
        restore(restored, archive)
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


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: data.replace(b"a\nb\0", b"a\nX\0")],
    ids=["truncated", "changed"],
)
def test_a_damaged_archive_restores_no_row(archive, make_app, damage):
    archive.write_bytes(damage(archive.read_bytes()))
    empty = make_app()
    before = census(empty)
    with pytest.raises(Refused):
        restore(empty, archive)
    assert census(empty) == before
