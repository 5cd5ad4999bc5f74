"""Nightly backups in an S3-compatible server on loopback."""

import os
import sys
from contextlib import suppress

import httpx
import pytest

from viska_pipeline.bootstrap.backups import rotation
from viska_pipeline.bootstrap.backups.restoring import restore
from viska_pipeline.bootstrap.platform.backups import backup_is_recent
from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.privacy.finding import find_person
from viska_pipeline.wiring.realestate.privacy.forgetting import forget

LIST = "Address,Zip,Owner,Phone\n1 Oak St,78664,Zelda Quill,512-555-0142"


@pytest.fixture
def bucket(start, until):
    port = free_port()
    start(sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", port)

    def make():
        with suppress(httpx.TransportError):
            return httpx.put(f"http://127.0.0.1:{port}/viska", trust_env=False).is_success

    until(make)
    return f"http://127.0.0.1:{port}"


@pytest.fixture
def login(bucket):
    return {"files_endpoint": bucket, "files_key": "simulated", "files_secret": "simulated-secret"}


@pytest.fixture
def config(login):
    # The backups lie inside the shared store's own folder, and neither may touch the other.
    backup = {"to": "s3://viska/files/backups", "keep_days": 1}
    return [{"cluster": login | {"files_url": "s3://viska/files"}, "backup": backup}]


@pytest.mark.slow
def test_backups_rotate_in_a_bucket_and_restore(app, ingest, tx, clock, make_app, bucket, login):
    ingest("leads", "a.csv", LIST)
    large = app.blobs.put(os.urandom(60 * 2**20))
    app.blobs.path(large).write_text("a bad copy in the cache")
    assert rotation.take(app)[1].faults == []
    shelf = rotation.own_shelf(app, tx)
    assert shelf.within("pool").names() == app.blobs.digests()

    killed = f"{bucket}/{str(shelf).removeprefix('s3://')}/killed.tar?uploads"
    httpx.post(killed, trust_env=False).raise_for_status()
    with pytest.raises(Refused), shelf.create("failed.tar") as file:
        file.write(b"half")
        raise Refused("no more")
    clock.advance(days=2)
    assert not backup_is_recent(app).ok
    place, _ = rotation.take(app)
    assert backup_is_recent(app).ok
    assert [f"{shelf}/{name}" for name in shelf.names() if name.endswith(".tar")] == [place]
    assert "killed" not in httpx.get(f"{bucket}/viska?uploads", trust_env=False).text

    forget(app, find_person(tx, ["512-555-0142"], (), ()), rehearse=False)
    (app.home / "forgotten.jsonl").unlink()
    restored = make_app({"cluster": login})
    done = restore(restored, "s3://viska/files/backups")
    assert (done.files, done.faults, done.source) == (2, [], place)
    assert "forgotten since" in done.remarks[0] and not restored.blobs.find_fault(large)
