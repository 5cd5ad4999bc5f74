import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups import rotation
from viska_pipeline.bootstrap.backups.restoring import restore
from viska_pipeline.bootstrap.backups.rotation import Backup, choose_kept
from viska_pipeline.bootstrap.backups.settings import BackupSettings
from viska_pipeline.bootstrap.platform.backups import FEATURE, back_up_tonight, is_due
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database import migrate
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.privacy.finding import find_person
from viska_pipeline.wiring.realestate.privacy.forgetting import forget

NOON = datetime(2027, 3, 1, 18, tzinfo=UTC)


@given(st.sets(st.integers(0, 2000), min_size=1), st.integers(1, 9))
def test_rotation_keeps_the_last_of_each_of_the_last_days(hours, days):
    backups = sorted(Backup(NOON + timedelta(hours=each)) for each in hours)
    kept = choose_kept(backups, backups[-1], BackupSettings(keep_days=days))
    last_days = sorted({day_of(each.at) for each in backups})[-days:]
    assert kept == {max(each for each in backups if day_of(each.at) == day) for day in last_days}


def test_rotation_keeps_an_upgrades_backup_for_a_month_and_never_drops_the_new_one():
    new, ahead = Backup(NOON), Backup(NOON + timedelta(days=400))
    old, tried, retried = (
        Backup(NOON - timedelta(days=days), f"-before-{number}")
        for days, number in ((31, 300), (29, 420), (28, 420))
    )
    kept = choose_kept([old, tried, retried, new, ahead], new, BackupSettings(keep_days=1))
    assert kept == {retried, new, ahead}


def doctor(app):
    return next(FEATURE.doctor(app))


@pytest.mark.parametrize("config", [[{"backup": {"keep_days": 2}}]])
def test_nights_share_their_files_mend_them_and_rotate(app, notes, ingest, clock, rows, make_app):
    assert (doctor(app).state, is_due(app)) == ("ok", False)
    ingest("notes", "a.txt", "kept words")
    (kept,), dropped = app.blobs.digests(), app.blobs.put(b"dropped words")
    clock.advance(hours=37)
    assert (doctor(app).state, is_due(app)) == ("broken", True)
    first = Path(back_up_tonight(app)["detail"])
    assert (doctor(app).state, is_due(app)) == ("ok", False) and str(first) in doctor(app).detail
    pool = first.parent / "pool"
    assert b"kept words" not in first.read_bytes()
    app.blobs.remove(dropped)

    app.blobs.path(kept).write_text("changed at home")
    (first.parent / "2020-01-01T000000Z.tar").write_text("a killed one, with no manifest")
    clock.advance(days=1)
    back_up_tonight(app)
    assert app.blobs.read(kept) == b"kept words" and (pool / dropped).exists()
    (incident,) = rows("SELECT message FROM obsidian_error_handler")
    assert "(a.txt, receipt 1) has changed, and was put back" in incident["message"]

    (pool / kept).write_text("changed in the pool")
    clock.advance(days=1)
    back_up_tonight(app)
    assert len(list(first.parent.glob("*.tar"))) == 2 and not first.exists()
    assert [each.name for each in pool.iterdir()] == [kept]
    restored = make_app()
    assert restore(restored, app.home / "backups").faults == []
    assert restored.blobs.read(kept) == b"kept words"
    # With the same settings, the restored home must not rotate the first one's away.
    with restored.db.connection() as connection:
        assert Path(str(rotation.own_shelf(restored, connection))).name != first.parent.name

    clock.advance(days=-9)
    assert is_due(app) and "no backup yet" in doctor(app).detail


def test_a_place_that_is_not_there_is_broken_and_is_never_made(make_app, tmp_path):
    app = make_app({"backup": {"to": str(tmp_path / "unmounted")}})
    with pytest.raises(Refused, match="is its disk mounted"):
        rotation.take(app)
    assert doctor(app).state == "broken" and is_due(app) and not (tmp_path / "unmounted").exists()


def test_forget_names_the_backups_and_a_restore_forgets_again(app, ingest, tx, make_app, tmp_path):
    ingest("leads", "a.csv", "Address,Zip,Owner,Phone\n1 Oak St,78664,Zelda Quill,512-555-0142")
    rotation.take(app)
    removal = forget(app, find_person(tx, ["512-555-0142"], (), ()), rehearse=False)
    assert "go within 8 nights" in removal.backups[0] and removal.left == []
    moved = shutil.copytree(app.home / "backups", tmp_path / "moved")

    place, _ = rotation.take(app, drop_older=True)
    assert [str(each) for each in app.home.glob("backups/*/*.tar")] == [place]
    assert not [each for each in app.home.glob("backups/*/pool/*") if b"Zelda" in each.read_bytes()]

    (app.home / "forgotten.jsonl").unlink()
    done = restore(make_app(), moved)
    assert done.faults == [] and "forgotten since" in done.remarks[0]


def test_a_faulty_backup_drops_no_older_one(app, ingest, clock):
    rotation.take(app)
    ingest("leads", "a.csv", "Address,Zip\n1 Oak St,78664")
    next(each for each in app.home.glob("files/**/*") if each.is_file()).unlink()
    clock.set(clock() + timedelta(days=1))
    assert rotation.take(app, drop_older=True)[1].faults
    assert len(list(app.home.glob("backups/*/*.tar"))) == 2


def test_a_copy_of_the_home_keeps_its_backups_apart(make_app, tx, tmp_path):
    home, copy = (make_app({"backup": {"to": str(tmp_path)}}) for _ in range(2))
    assert str(rotation.own_shelf(home, tx)) != str(rotation.own_shelf(copy, tx))


@pytest.fixture
def new_release(app, monkeypatch, tmp_path):
    app.db.url()
    folder = shutil.copytree(migrate.FOLDER, tmp_path / "migrations")
    (folder / "999_new.sql").write_text("CREATE TABLE novelty ()")
    monkeypatch.setattr(migrate, "FOLDER", folder)


def test_two_commands_that_start_at_once_take_one_backup_before_the_upgrade(app, new_release):
    together = threading.Barrier(2)

    def start(_):
        with App(app.home) as opened:
            together.wait()
            with opened.db.connection() as connection:
                connection.execute("TABLE novelty")

    with ThreadPoolExecutor() as pool:
        list(pool.map(start, range(2)))
    (archive,) = app.home.glob("backups/*/*.tar")
    assert archive.name.endswith("-before-999.tar") and b"novelty" not in archive.read_bytes()


def test_no_backup_means_no_upgrade_unless_it_is_waived(app, new_release, value, monkeypatch):
    monkeypatch.setattr("viska_pipeline.bootstrap.backups.archive.SPARE_BYTES", 2**60)
    with App(app.home) as opened, pytest.raises(Refused, match=r"not upgraded.* MB free"):
        opened.db.url()
    assert not value("SELECT to_regclass('novelty')")
    monkeypatch.setenv("VISKA_BACKUP_BEFORE_UPGRADE", "false")
    with App(app.home) as opened:
        opened.db.url()
    assert value("SELECT to_regclass('novelty')")
