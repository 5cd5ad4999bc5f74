"""What the benchmarks share. Every home has its own Postgres, with fsync on."""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.definitions.gates import require_gates
from viska_pipeline.demo.loopback import write_settings

TOKEN = "benchmark-token"
SCALE = float(os.environ.get("BENCH_SCALE", 1))
_MS = {"us": 0.001, "ms": 1, "s": 1000}
VISKA = (sys.executable, "-m", "viska_pipeline")
# A child's peak memory starts at its parent's, so the parent must be small.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\0", status, time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


@dataclass(frozen=True)
class Figure:
    work: str
    measured: str
    goal: str = ""
    holds: bool | None = None
    peer: str = ""


@dataclass(frozen=True)
class Timing:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    output: str


def scaled(count):
    return max(round(count * SCALE), 1)


@contextmanager
def new_home(*parts):
    """An app on a new home, with its Postgres already running."""
    with tempfile.TemporaryDirectory(prefix="viska-bench-") as folder:
        home = Path(folder, "home")
        ports = {f"{name}_port": free_port() for name in ("gateway", "console", "dagster")}
        write_settings(home, {"operator_token": TOKEN, "webhook_token": TOKEN}, ports, *parts)
        with App(home, gates=require_gates) as app:
            app.db.url()
            yield app


def _environment(app):
    return os.environ | {"VISKA_HOME": str(app.home)}


def time_command(app, *arguments, succeeds=True):
    """Run `viska ARGUMENTS` to its end, start-up included."""
    command = [sys.executable, "-S", "-c", _STOPWATCH, *VISKA, *map(str, arguments)]
    printed = subprocess.check_output(command, env=_environment(app), text=True)
    output, _, measured = printed.rpartition("\0")
    status, seconds, cpu_seconds, peak_kb = map(float, measured.split())
    assert succeeds in (None, status == 0), (arguments, output)
    return Timing(seconds, cpu_seconds, peak_kb / 1024, output)


@contextmanager
def running(app, *arguments, port=None):
    """Keep `viska ARGUMENTS` running, and give the process and a client of its listener."""
    url = f"http://127.0.0.1:{port or app.settings.platform.gateway_port}"
    headers = {"Authorization": f"Bearer {TOKEN}"}
    command = [*VISKA, *arguments]
    with (
        subprocess.Popen(command, env=_environment(app), stdout=subprocess.DEVNULL) as process,
        httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client,
    ):
        try:
            for _ in range(600):
                with suppress(httpx.TransportError):
                    client.get("/healthz")
                    break
                time.sleep(0.2)
            yield process, client
        finally:
            process.terminate()


def latencies_ms(call, times):
    """The median and 99th percentile of `call(n)`, after a warm-up."""
    spent = []
    for n in range(times + 10):
        started = time.perf_counter()
        call(n)
        spent.append(1000 * (time.perf_counter() - started))
    return statistics.median(spent[10:]), statistics.quantiles(spent[10:], n=100)[98]


def load(url, body, connections, seconds=10):
    """Requests answered with a success, their rate, and the p50 and p99 in ms."""
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write(
            f'wrk.method = "POST"\nwrk.body = [==[{body}]==]\n'
            f'wrk.headers["Content-Type"] = "application/json"\n'
            f'wrk.headers["Authorization"] = "Bearer {TOKEN}"\n'
        )
        script.flush()
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--latency", "-s", script.name]
        output = subprocess.check_output(["wrk", *options, url], text=True)
    assert "Non-2xx" not in output, output
    p50, p99 = (re.search(rf"{share}%\s+([\d.]+)(\w+)", output) for share in (50, 99))
    answered = int(re.search(r"(\d+) requests in", output)[1])
    rate = float(re.search(r"Requests/sec:\s+([\d.]+)", output)[1])
    return answered, rate, float(p50[1]) * _MS[p50[2]], float(p99[1]) * _MS[p99[2]]
