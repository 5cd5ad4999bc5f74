"""Every command, route, page and job, once on the demo's home and once after it has grown.

`SURVEY=all` lists each call, not only the slowest.
"""

import html
import io
import os
import re
import shlex
import statistics
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack, chdir, contextmanager, redirect_stdout
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

import typer

from benchmarks.harness import Figure, running, time_command
from benchmarks.survey import calls, growth, samples
from docs.reference.generate import usages
from viska_pipeline.adapters.dropbox import sign
from viska_pipeline.bootstrap.app import App
from viska_pipeline.cli.main import cli
from viska_pipeline.console.server import create_site
from viska_pipeline.core.database.db import value
from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.core.incoming import inbox
from viska_pipeline.definitions.build import build_definitions
from viska_pipeline.definitions.gates import require_gates
from viska_pipeline.definitions.launch import run_job
from viska_pipeline.demo.play import performance
from viska_pipeline.demo.simulators.community import CommunitySimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator
from viska_pipeline.fund.research.settings import DropboxSettings
from viska_pipeline.gateway.server import create_gateway


def _fill(app, line):
    def look_up(found):
        if found[1] == "database":
            return app.db.url()
        with app.db.connection() as connection:
            return str(value(connection, calls.LOOKUPS[found[1]]))

    return re.sub(r"\{(\w+)\}", look_up, line)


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
        and not re.search(rf"^{name}(?:(?<=/)|[ ?]|$)", listed, re.MULTILINE)
    ]


def _time_commands(app):
    """Like the other timers, gives each name with its seconds, or with None if it failed."""
    with chdir(app.home):
        for line in calls.COMMANDS.strip().splitlines():
            words = _fill(app, line.removeprefix("~"))
            if words.split()[0].isupper():
                with app.db.connection() as connection:
                    connection.execute(words)
            elif line.startswith("~"):
                time_command(app, *shlex.split(words), succeeds=None)
            else:
                try:
                    yield line, time_command(app, *shlex.split(words)).seconds
                except AssertionError as fault:
                    print(line, fault.args[0][1][-500:], file=sys.stderr)
                    yield line, None


def _seconds(answer):
    if answer.is_success:
        return answer.elapsed.total_seconds()
    print(answer.url, answer.text[:500], file=sys.stderr)
    return None


@contextmanager
def _serving(app, name):
    platform = app.settings.platform
    with running(app, "serve", name, port=getattr(platform, f"{name}_port")) as (_, client):
        client.headers["Authorization"] = f"Bearer {platform.operator_token.get_secret_value()}"
        yield client


def _time_routes(app):
    dropbox_secret = app.section(DropboxSettings).app_secret.get_secret_value()
    # The pull button needs a feed. Its request is cancelled, as no job is given one.
    with (
        CommunitySimulator() as community,
        patch.dict(os.environ, VISKA_COMMUNITY_FEEDS=f'["{community.url}/feed"]'),
        _serving(app, "gateway") as client,
    ):
        client.headers["Content-Type"] = "application/json"
        client.headers["X-Telegram-Bot-Api-Secret-Token"] = TelegramSimulator.webhook_secret
        client.headers["X-Dropbox-Signature"] = sign(b"{}", dropbox_secret)
        for line in calls.ROUTES.strip().splitlines():
            method, path, *body = _fill(app, line).split(" ", 2)
            answer = client.request(method, path, content="".join(body))
            yield " ".join(line.split()[:2]), _seconds(answer)
            if path == "/community-comments" and answer.is_success:
                with app.db.connection() as connection:
                    inbox.cancel(connection, answer.json()["id"])


def _time_pages(app):
    """Follows the console's own links, to one page of each route."""
    unseen = [route for route in create_site(app).routes if "GET" in route.methods]
    links = deque(["/", *calls.UNLINKED_PAGES])
    with _serving(app, "console") as client:
        while links:
            link = _fill(app, links.popleft())
            path = urlsplit(link).path
            route = next((each for each in unseen if each.path_regex.match(path)), None)
            if route:
                unseen.remove(route)
                # The first compiles its template.
                answer = [client.get(link, follow_redirects=True) for _ in range(2)][-1]
                yield route.path, _seconds(answer)
                links += map(html.unescape, re.findall(r'(?:href|src)="(/[^"]*)"', answer.text))
    yield from ((f"{route.path}, to which no link led", None) for route in unseen)


def _time_jobs(app):
    """In this process, so without the start-up that `viska run` adds to each."""
    for job in app.once(build_definitions).get_repository_def().get_all_jobs():
        if not job.name.startswith("__"):
            partition = "williamson-trustee-sale" if job.name == "pull_filings" else None
            started = time.perf_counter()
            report = run_job(app, job.name, partition=partition)
            if not report.ok:
                print(report.steps[-1], file=sys.stderr)
            yield job.name, time.perf_counter() - started if report.ok else None


def _sum_up(work, times):
    ranked = sorted((pair for pair in times if pair[1]), key=lambda pair: -pair[1])
    median = statistics.median(seconds for _, seconds in ranked)
    shown = ranked if os.environ.get("SURVEY") == "all" else ranked[:4]
    slowest = ", ".join(f"`{name}` {seconds:.2f} s" for name, seconds in shown)
    yield Figure(f"{len(ranked)} {work}", f"median {median:.3f} s; {slowest}")
    if failed := [f"`{name}`" for name, seconds in times if not seconds]:
        yield Figure(f"Failed {work}", ", ".join(failed), "none", False)


_TIMERS = {
    "jobs": _time_jobs,
    "pages": _time_pages,
    "routes": _time_routes,
    "commands": _time_commands,
}


def measure():
    ports = {f"VISKA_{name}_PORT": str(free_port()) for name in ("GATEWAY", "CONSOLE")}
    with tempfile.TemporaryDirectory(prefix="viska-bench-") as folder, ExitStack() as stack:
        stack.enter_context(patch.dict(os.environ, ports))
        with redirect_stdout(io.StringIO()):
            home = stack.enter_context(performance(Path(folder, "home")))
        app = stack.enter_context(App(home, gates=require_gates))
        if missing := missing_calls(app):
            yield Figure("Commands and routes left out", ", ".join(missing), "none", False)
        for size in ("the demo", growth.SIZE):
            if size == growth.SIZE:
                growth.grow(app)
            samples.write(app)
            for work, timer in _TIMERS.items():
                yield from _sum_up(f"{work}, on {size}", list(timer(app)))
