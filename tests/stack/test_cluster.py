"""Two Celery workers, Redis and an S3-compatible server on loopback."""

import shutil
import sys
from contextlib import suppress
from datetime import date

import httpx
import pytest

from viska_pipeline.bootstrap.dagster_home import open_instance
from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.demo.research_samples import make_pdf

PDFS = 300


@pytest.fixture
def config(start, until, tmp_path):
    redis, s3 = free_port(), free_port()
    start("redis-server", "--bind", "127.0.0.1", "--port", redis, "--save", "", "--dir", tmp_path)
    start(sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", s3)

    def make_bucket():
        with suppress(httpx.TransportError):
            return httpx.put(f"http://127.0.0.1:{s3}/viska", trust_env=False).is_success

    until(make_bucket)
    files = {"files_url": "s3://viska/files", "files_endpoint": f"http://127.0.0.1:{s3}"}
    keys = {"files_key": "simulated-key", "files_secret": "simulated-secret"}
    celery = {"broker_url": f"redis://127.0.0.1:{redis}/0", "lanes": 2, "redeliver_seconds": 20}
    return [{"realestate": False, "cluster": files | keys | celery}]


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_backfill_outlives_a_killed_worker(app, gateway, up, start, until, value, tmp_path):
    for n in range(PDFS):
        text = [f"Paragraph {k} of invented note {n}." for k in range(100)]
        pdf = make_pdf("Harbor Lane", f"Note {n}", date(2026, 8, 14), text)
        gateway.post(f"/files/pdf?name={n}.pdf", content=pdf).raise_for_status()
    # From here on the bucket is the only place that has them.
    shutil.rmtree(app.blobs.root)
    workers = []
    for name in ("one", "two"):
        home = tmp_path / name
        home.mkdir()
        shutil.copy(app.settings.file, home)
        command = (sys.executable, "-m", "viska_pipeline", "serve", "celery")
        workers.append(start(*command, VISKA_HOME=str(home)))
    up()

    until(lambda: all(any(tmp_path.glob(f"{name}/files/??/*")) for name in ("one", "two")), 300)
    workers[0].kill()
    assert value("SELECT count(*) FROM inbox WHERE status = 'pending'") > 0
    until(lambda: not value("SELECT count(*) FROM inbox WHERE status = 'pending'"), 300)
    assert value("SELECT count(*) FROM okf_parcels") == PDFS
    assert value("SELECT count(*) FROM inbox WHERE status = 'done'") == PDFS

    with open_instance(app) as instance:

        def finished():
            runs = [run for run in instance.get_runs() if run.job_name == "spread_pdf"]
            return all(run.is_finished for run in runs) and runs

        assert all(run.is_success for run in until(finished, 400))
