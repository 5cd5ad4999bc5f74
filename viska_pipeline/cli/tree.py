"""The root command, and what every command shares."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer
from typer.core import TyperGroup

from viska_pipeline.cli.starting import starting
from viska_pipeline.core.faults import ViskaError

if TYPE_CHECKING:
    from viska_pipeline.bootstrap.app import App


class _Root(TyperGroup):
    # Typer loads its parser here, and at Ctrl-C would leave without a word.
    make_context = starting()(TyperGroup.make_context)


cli = typer.Typer(
    cls=_Root,
    help="Viska: nothing is lost, nothing is sent twice, and no failure is silent.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    # A traceback's local variables would show secrets.
    pretty_exceptions_enable=False,
)

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def group(name: str, summary: str) -> typer.Typer:
    """A command with subcommands."""
    commands = typer.Typer(help=summary, rich_markup_mode=None, no_args_is_help=True)
    cli.add_typer(commands, name=name)
    return commands


def fail(message: str, code: int = 1) -> NoReturn:
    typer.echo(f"viska: {message}", err=True)
    raise typer.Exit(code)


@contextmanager
def session(
    business: str = "platform", *, fault_code: int = 1, home: Path | None = None
) -> Iterator["App"]:
    """The app for one command. A fault becomes a line on standard error and `fault_code`."""
    from viska_pipeline.bootstrap.app import App
    from viska_pipeline.core.database.db import DatabaseDown
    from viska_pipeline.core.monitoring.redact import describe
    from viska_pipeline.definitions.gates import require_gates

    try:
        with App(home, gates=require_gates) as app:
            if business not in app.settings.businesses:
                fail(f"this command needs `{business} = true` in {app.settings.file}", fault_code)
            try:
                yield app
            finally:
                # Whatever went wrong above, this may be why.
                if full := app.errors.check_disk():
                    typer.echo(f"viska: {full}", err=True)
    except BrokenPipeError:
        raise
    except (ViskaError, OSError) as fault:
        fail(str(fault), fault_code)
    except DatabaseDown as fault:
        fail(f"the database is unavailable: {describe(fault)}", fault_code)


def stop_signal() -> threading.Event:
    """An event that SIGINT, SIGTERM or SIGHUP sets."""
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # The handler runs on the main thread, which may be inside the event's own lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop
