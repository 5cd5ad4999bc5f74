"""`viska up`, `viska dev`, and the single processes that they are made of."""

import gc
import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from viska_pipeline.cli.tree import cli, group, session, stop_signal

serve = group("serve", "Run one process of the stack by itself.")


@cli.command()
def up() -> None:
    """Run Postgres, Dagster, the gateway, the worker and the console until stopped."""
    serve_home(None)


def serve_home(home: Path | None, *, dev: bool = False) -> None:
    from viska_pipeline.bootstrap.home import set_up
    from viska_pipeline.worker.stack import run_stack

    stop = stop_signal()
    with session(home=home) as app:
        set_up(app)
    # A new session, to read the tokens that set-up may have written.
    with session(home=home) as app:
        for feature in app.features:
            for section in feature.sections:
                app.section(section)
        run_stack(app, stop, partial(print, flush=True), dev=dev)


@cli.command("console")
def print_link() -> None:
    """Print a new sign-in link for the console and Dagster."""
    from viska_pipeline.core.passes import sign_in_link

    with session() as app:
        print(sign_in_link(app.settings.platform, app.now()))


@cli.command()
def dev() -> None:
    """Run Postgres, the console and a Dagster that reloads changed code from its UI."""
    serve_home(None, dev=True)


@serve.command()
def gateway() -> None:
    """The routes that outside senders call."""
    import uvicorn

    from viska_pipeline.core.database.db import DatabaseDown
    from viska_pipeline.gateway.listen import configure
    from viska_pipeline.gateway.server import create_gateway

    with session() as app:
        # Counters and call alerts work without a database, so it need not be there yet.
        with suppress(DatabaseDown):
            app.db.url()
        platform = app.settings.platform
        site = create_gateway(app)
        # Otherwise each full collection walks every imported module while requests wait.
        gc.freeze()
        uvicorn.Server(configure(site, platform.gateway_host, platform.gateway_port)).run()


@serve.command()
def console() -> None:
    """The operator's pages and the SQL endpoint, on loopback."""
    import uvicorn

    from viska_pipeline.console.server import create_console
    from viska_pipeline.gateway.listen import configure

    with session() as app:
        port = app.settings.platform.console_port
        uvicorn.Server(configure(create_console(app), "127.0.0.1", port)).run()


@serve.command()
def celery(
    steps: Annotated[int, typer.Option(min=1, help="How many steps it runs at once.")] = 1,
) -> None:
    """A Celery worker, for the steps of spread_* jobs."""
    from viska_pipeline.bootstrap.dagster_home import prepare

    with session() as app:
        from viska_pipeline.definitions.celery_jobs import celery_worker

        prepare(app)
        celery_worker(app, steps)


@serve.command()
def worker() -> None:
    """Outbox delivery, and retries of live arrivals."""
    from viska_pipeline.worker.loop import work

    with session() as app:
        work(app, stop_signal())


@serve.command(hidden=True)
def code(socket: Path) -> None:
    """Dagster's code server, and the warm process that runs are forked from."""
    from viska_pipeline.bootstrap.dagster_home import WARM_SOCKET_VARIABLE
    from viska_pipeline.definitions.warm import serve_runs

    with session() as app:
        serve_runs(app, socket, Path(os.environ[WARM_SOCKET_VARIABLE]))


@serve.command(hidden=True)
def daemon(workspace: Path) -> None:
    """Dagster's sensors, schedules and backfills."""
    from importlib.metadata import entry_points

    from resources.dagster_internals import pace_daemon
    from sensors.arrivals import is_idle

    (script,) = entry_points(group="console_scripts", name="dagster-daemon")
    main = script.load()
    sys.argv[1:] = ["run", "-w", str(workspace), "--log-level", "warning"]
    with session() as app:
        pace_daemon(partial(is_idle, app))
        gc.freeze()
        main()


@serve.command(hidden=True)
def ui(workspace: Path) -> None:
    """Dagster's UI, on loopback behind the console's sign-in."""
    import uvicorn

    from resources.dagster_internals import web_app
    from viska_pipeline.bootstrap.dagster_home import load_instance
    from viska_pipeline.console.dagster_ui import guard

    with session() as app, load_instance(app) as instance, web_app(instance, workspace) as dagster:
        gc.freeze()
        uvicorn.run(
            guard(app, dagster),
            host="127.0.0.1",
            port=app.settings.platform.dagster_port,
            log_level="warning",
            proxy_headers=False,
            timeout_graceful_shutdown=5,
        )
