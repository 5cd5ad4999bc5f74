"""The running stack: command start-up, idle memory, and a dropped file's way to its table."""

import statistics
import time

import psutil

from benchmarks.harness import Figure, new_home, running, time_command
from viska_pipeline.core.database.db import value


def _drop(app, number):
    """Seconds from dropping a lead file to seeing its row."""
    text = f"Address,City,State,Zip,Owner\n{number + 100} Elm St,Round Rock,TX,78664,Ann Lee\n"
    started = time.perf_counter()
    (app.landing.root / "leads" / f"{number}.csv").write_text(text)
    with app.db.connection() as connection:
        while value(connection, "SELECT count(*) FROM leads") <= number:
            assert time.perf_counter() - started < 120
            time.sleep(0.05)
    return time.perf_counter() - started


def _cpu(processes):
    """CPU seconds so far, with those of the children that have ended."""
    return sum(sum(each.cpu_times()[:4]) for each in processes if each.is_running())


def measure():
    with new_home() as app, running(app, "up") as (process, _):
        time.sleep(60)
        server = psutil.Process(int((app.postgres.data / "postmaster.pid").read_text().split()[0]))
        roots = (psutil.Process(process.pid), server)
        everything = [each for root in roots for each in (root, *root.children(recursive=True))]
        mb = sum(each.memory_full_info().pss for each in everything if each.is_running()) / 2**20
        yield Figure("Whole stack, idle (PSS)", f"{mb:,.0f} MB", "1,024 MB", mb < 1024)
        before = _cpu(everything)
        time.sleep(60)
        idle = _cpu(everything) - before
        yield Figure("Whole stack, idle", f"{idle:.1f} CPU s a minute", "2", idle <= 2)
        for arguments, goal in ((("--help",), 0.3), (("sql", "SELECT 1"), 0.7)):
            seconds = statistics.median(time_command(app, *arguments).seconds for _ in range(7))
            yield Figure(
                f"`viska {arguments[0]}`", f"{seconds:.2f} s", f"{goal} s", seconds <= goal
            )
        warm = [each for each in roots[0].children() if "code" in each.cmdline()]
        waits, costs = [], []
        for number in range(7):
            before = _cpu(warm)
            waits.append(_drop(app, number))
            # Let the run end, and meet the sensor at another point of its cycle.
            time.sleep(10 + 0.7 * number)
            costs.append(_cpu(warm) - before)
        wait = statistics.median(waits)
        yield Figure("Dropped file to its table", f"median {wait:.1f} s", "5 s", wait <= 5)
        cost = statistics.median(costs)
        yield Figure("A run that handles one row", f"median {cost:.1f} CPU s", "2", cost <= 2)
