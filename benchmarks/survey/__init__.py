"""Every command, route and job, once on the demo's home and once after it has grown.

`SURVEY=all` lists each call, not only the slowest.
"""

import io
import os
import re
import shlex
import statistics
import tempfile
import time
from contextlib import ExitStack, chdir, redirect_stdout
from pathlib import Path

import typer

from benchmarks.harness import Figure, running, time_command
from benchmarks.survey import calls, growth
from docs.reference.generate import usages
from viska_pipeline.bootstrap.app import App
from viska_pipeline.cli.main import cli
from viska_pipeline.core.database.db import value
from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.definitions.build import build_definitions
from viska_pipeline.definitions.launch import run_job
from viska_pipeline.demo.play import performance
from viska_pipeline.gateway.server import create_gateway


def _calls(app, listing):
    """Each line as written, with its look-ups filled in, and whether it must succeed."""

    def look_up(found):
        with app.db.connection() as connection:
            return str(value(connection, calls.LOOKUPS[found[1]]))

    for line in listing.strip().splitlines():
        bare = line.removeprefix("!")
        yield bare, re.sub(r"\{(\w+)\}", look_up, bare), bare == line


def missing_calls(app):
    """The commands and routes that the survey would pass over."""
    commands = (usage.strip("`") for usage, _ in usages(typer.main.get_command(cli), []))
    routes = (
        f"{method.upper()} {path.partition('{')[0]}"
        for path, methods in create_gateway(app).openapi()["paths"].items()
        for method in methods
    )
    names = [*(re.match(r"[a-z -]+?(?= [A-Z\[]|$)", usage)[0] for usage in commands), *routes]
    listed = calls.COMMANDS + calls.ROUTES
    return [
        name
        for name in names
        if name.split()[0] not in calls.UNTIMED
        and not re.search(rf"^!?{name}(?:(?<=/)|[ ?]|$)", listed, re.MULTILINE)
    ]


def _time_commands(app):
    with chdir(app.home):
        for name, line, succeeds in _calls(app, calls.COMMANDS):
            yield name, time_command(app, *shlex.split(line), succeeds=succeeds).seconds


def _time_routes(app):
    token = app.settings.platform.operator_token.get_secret_value()
    with running(app, "serve", "gateway") as (_, client):
        client.headers.update({"Authorization": f"Bearer {token}"})
        client.headers.update({"Content-Type": "application/json"})
        for name, line, succeeds in _calls(app, calls.ROUTES):
            method, path, *body = line.split(" ", 2)
            answer = client.request(method, path, content="".join(body))
            assert answer.is_success == succeeds, (line, answer.text)
            yield " ".join(name.split()[:2]), answer.elapsed.total_seconds()


def _time_jobs(app):
    """In this process, so without the start-up that `viska run` adds to each."""
    for job in app.once(build_definitions).get_repository_def().get_all_jobs():
        if not job.name.startswith("__"):
            partition = "williamson-trustee-sale" if job.name == "pull_filings" else None
            started = time.perf_counter()
            report = run_job(app, job.name, partition=partition)
            assert report.ok, report
            yield job.name, time.perf_counter() - started


def _sum_up(work, times):
    ranked = sorted(times, key=lambda pair: -pair[1])
    median = statistics.median(seconds for _, seconds in ranked)
    shown = ranked if os.environ.get("SURVEY") == "all" else ranked[:4]
    slowest = ", ".join(f"`{name}` {seconds:.2f} s" for name, seconds in shown)
    return Figure(f"{len(ranked)} {work}", f"median {median:.3f} s; {slowest}")


def measure():
    os.environ["VISKA_GATEWAY_PORT"] = str(free_port())
    with tempfile.TemporaryDirectory(prefix="viska-bench-") as folder, ExitStack() as stack:
        with redirect_stdout(io.StringIO()):
            app = stack.enter_context(App(stack.enter_context(performance(Path(folder, "home")))))
        assert missing_calls(app) == []
        for size in ("the demo", growth.SIZE):
            if size == growth.SIZE:
                growth.grow(app)
            yield _sum_up(f"jobs, on {size}", list(_time_jobs(app)))
            yield _sum_up(f"routes, on {size}", list(_time_routes(app)))
            yield _sum_up(f"commands, on {size}", list(_time_commands(app)))
    del os.environ["VISKA_GATEWAY_PORT"]
