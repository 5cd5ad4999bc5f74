"""The real stack: supervisor, embedded Postgres, Dagster's daemon, sensors and gateway."""

import re
import shutil
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.stack.conftest import named
from viska_pipeline.core.database.db import DatabaseDown, claim
from viska_pipeline.core.database.db import value as read

LEAD_LAYOUTS = ("batchleads", "datasift", "dealmachine", "listsource")
LEAD_LAYOUTS += ("propstream", "skiptrace", "tax_", "xleads")
# A schedule that falls within the test may add arrivals of its own.
DROPPED = "inbox WHERE kind IN ('leads', 'flex')"
COUNTS = f"""
SELECT ARRAY[(SELECT count(*) FROM {DROPPED}), (SELECT count(*) FROM leads),
             (SELECT count(*) FROM trading.trades), (SELECT count(*) FROM trading.positions)]
"""


@pytest.fixture
def config():
    return [{"database_url": None}]


@pytest.fixture
def ask(app):
    def value(query):
        with suppress(DatabaseDown), app.db.connection() as connection:
            return read(connection, query)

    return value


@pytest.mark.corpus
@pytest.mark.timeout(600)
def test_dropped_samples_reach_their_tables_once(app, up, until, ask, shared):
    layouts = [p for p in (shared / "data/layouts").iterdir() if p.name.startswith(LEAD_LAYOUTS)]
    samples = {"leads": layouts, "flex": list((shared / "data/flex").glob("*.xml"))}
    parked = f"SELECT reason FROM {DROPPED} AND status = 'parked'"
    stack = up()

    def drop():
        for kind, paths in samples.items():
            for path in paths:
                shutil.copyfile(path, app.landing.root / kind / path.name)
        until(lambda: not [*app.landing.root.glob("*/*")] or ask(parked))

    drop()
    assert not app.db.rows(f"SELECT name, reason FROM {DROPPED} AND status <> 'done'")
    first = ask(COUNTS)
    assert first[0] == sum(map(len, samples.values())) and all(first)
    drop()
    assert ask(COUNTS) == first
    check_dagster(app, stack, until)


def check_dagster(app, stack, until):
    """Its UI wants the token, and a forked run can be terminated and is missed when it dies."""
    platform = app.settings.platform
    url = f"http://127.0.0.1:{platform.dagster_port}/graphql"
    token = {"Authorization": f"Bearer {platform.operator_token.get_secret_value()}"}
    assert httpx.post(url, json={"query": "{version}"}, trust_env=False).status_code == 401
    ours = named("viska_pipeline", stack.children())
    ports = {line.laddr.port for each in ours for line in listeners(each)}
    assert ports == {platform.gateway_port, platform.console_port, platform.dagster_port}
    (warm,) = named("code", psutil.Process(stack.pid).children())
    assert warm.num_threads() == 1

    def query(text):
        answer = httpx.post(url, json={"query": text}, headers=token, timeout=60, trust_env=False)
        return next(iter(answer.json()["data"].values()))

    def launch():
        """A run that is waiting for dbt, and its process."""
        job = 'repositoryLocationName:"viska", repositoryName:"__repository__", jobName:"derived"'
        run = query(
            f"mutation {{launchRun(executionParams: {{selector: {{{job}}}}})"
            " {... on LaunchRunSuccess {run {id}}}}"
        )["run"]["id"]
        until(lambda: read_run(run, "stepStats {stepKey}")["stepStats"])
        events = read_run(run, "eventConnection {events {... on MessageEvent {message}}}")
        return run, int(re.search(r"pid: (\d+)", str(events))[1])

    def read_run(run, fields):
        return query(f'{{runOrError(runId: "{run}") {{... on Run {{{fields}}}}}}}')

    with app.db.connection() as connection, claim(connection, "dbt", wait=True):
        (stopped, _), (killed, pid) = launch(), launch()
        query(f'mutation {{terminateRun(runId: "{stopped}") {{__typename}}}}')
        psutil.Process(pid).kill()
        until(lambda: read_run(stopped, "status")["status"] == "CANCELED", 25)
        until(lambda: read_run(killed, "status")["status"] == "FAILURE", 25)


def listeners(process):
    with suppress(psutil.Error):
        return [line for line in process.net_connections() if line.status == psutil.CONN_LISTEN]
    return []
