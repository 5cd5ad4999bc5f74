"""The running stack: idle cost, command start-up, a dropped file, and `daily` with nothing new."""

import statistics
import time

import httpx
import psutil

from benchmarks.harness import TOKEN, Figure, new_home, running, scaled, time_command
from viska_pipeline.bootstrap.dagster_home import connect_storage
from viska_pipeline.core.database.db import value
from viska_pipeline.definitions.jobs import day_range

_LAUNCH = """mutation($tags: [ExecutionTag!]) { launchRun(executionParams: {
    selector: {repositoryLocationName: "viska", repositoryName: "__repository__", jobName: "daily"}
    executionMetadata: {tags: $tags}
}) { ... on LaunchRunSuccess { run { runId } } } }"""
_BUSY = "SELECT count(*) FROM runs WHERE status NOT IN ('SUCCESS', 'FAILURE', 'CANCELED')"


def _wait(condition):
    """The seconds until it holds."""
    started = time.perf_counter()
    while not condition():
        assert time.perf_counter() - started < 300
        time.sleep(0.05)
    return time.perf_counter() - started


def _drop(app, number):
    """Seconds from dropping a lead file to seeing its row."""
    text = f"Address,City,State,Zip,Owner\n{number + 100} Elm St,Round Rock,TX,78664,Ann Lee\n"
    with app.db.connection() as connection:
        before = value(connection, "SELECT count(*) FROM leads")
        (app.landing.root / "leads" / f"{number}.csv").write_text(text)
        return _wait(lambda: value(connection, "SELECT count(*) FROM leads") > before)


def _cpu(processes):
    """CPU seconds so far, with those of the children that have ended."""
    return sum(sum(each.cpu_times()[:4]) for each in processes if each.is_running())


def _time_idling(app, supervisor, storage):
    """A minute in which a schedule happens to start a run is not idle, and is taken again."""
    server = psutil.Process(int((app.postgres.data / "postmaster.pid").read_text().split()[0]))
    while True:
        _wait(lambda: not value(storage, _BUSY))
        time.sleep(2)
        roots = (supervisor, server)
        everything = [each for root in roots for each in (root, *root.children(recursive=True))]
        runs, before = value(storage, "SELECT count(*) FROM runs"), _cpu(everything)
        time.sleep(60)
        idle = _cpu(everything) - before
        if runs == value(storage, "SELECT count(*) FROM runs"):
            break
    mb = sum(each.memory_full_info().pss for each in everything if each.is_running()) / 2**20
    yield Figure("Whole stack, idle (PSS)", f"{mb:,.0f} MB", "1 GB", mb < 1024, "n8n: 0.8 GB")
    yield Figure("Whole stack, idle", f"{idle:.1f} CPU s a minute", "2", idle <= 2)


def _time_drops(app, supervisor, storage):
    warm = [each for each in supervisor.children() if "code" in each.cmdline()]
    waits, costs = [], []
    for number in range(scaled(7)):
        before = _cpu(warm)
        waits.append(_drop(app, number))
        _wait(lambda: not value(storage, _BUSY))
        # Let its process end, and meet the daemon at another point of its cycle.
        time.sleep(2 + number / 7)
        costs.append(_cpu(warm) - before)
    wait, cost = statistics.median(waits), statistics.median(costs)
    peer = "bare Dagster, recorded: 5.4 to 8.6 s"
    yield Figure("Dropped file to its table", f"median {wait:.1f} s", "5 s", wait <= 5, peer)
    yield Figure("A run that handles one row", f"median {cost:.1f} CPU s", "2", cost <= 2)


def _launch_daily(app, storage):
    """As its schedule does, and from the request to the run's end."""
    tags = day_range(*app.due_days(), current=True)
    variables = {"tags": [{"key": key, "value": text} for key, text in tags.items()]}
    started = time.perf_counter()
    answer = httpx.post(
        f"http://127.0.0.1:{app.settings.platform.dagster_port}/graphql",
        json={"query": _LAUNCH, "variables": variables},
        headers={"Authorization": f"Bearer {TOKEN}"},
        timeout=120,
        trust_env=False,
    )
    run_id = answer.json()["data"]["launchRun"]["run"]["runId"]
    _wait(lambda: not value(storage, f"{_BUSY} AND run_id = %s", [run_id]))
    assert value(storage, "SELECT status FROM runs WHERE run_id = %s", [run_id]) == "SUCCESS"
    return time.perf_counter() - started


def _time_daily(app, storage):
    _launch_daily(app, storage)
    for how, run in (
        ("under `viska up`", lambda: _launch_daily(app, storage)),
        ("by `viska run daily`", lambda: time_command(app, "run", "daily").seconds),
    ):
        seconds = statistics.median(run() for _ in range(scaled(3)))
        yield Figure(f"`daily` with nothing new, {how}", f"{seconds:.1f} s", "5 s", seconds <= 5)


def measure():
    with (
        new_home() as app,
        running(app, "up") as (process, _),
        connect_storage(app) as storage,
    ):
        with app.db.connection() as connection:
            _wait(lambda: value(connection, "SELECT count(*) FROM pulses") == 2)
        supervisor = psutil.Process(process.pid)
        time.sleep(10)
        yield from _time_idling(app, supervisor, storage)
        for arguments, goal in ((("--help",), 0.3), (("sql", "SELECT 1"), 0.7)):
            seconds = statistics.median(time_command(app, *arguments).seconds for _ in range(5))
            work = f"`viska {arguments[0]}`"
            yield Figure(work, f"{seconds:.2f} s", f"{goal} s", seconds <= goal)
        yield from _time_drops(app, supervisor, storage)
        yield from _time_daily(app, storage)
