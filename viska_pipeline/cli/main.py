"""The entry point of the `viska` command."""

import atexit
import gc
import signal
import sys

from viska_pipeline.cli.starting import starting

with starting():
    from viska_pipeline.cli.tree import cli
    from viska_pipeline.core.discover import modules_in, wired

    modules_in("viska_pipeline.cli.commands")
    wired("commands")


def main() -> None:
    # Collections during start-up and at exit walk every imported object, and find nothing.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Leave by the ordinary exit, which stops an embedded Postgres that nobody else is using.
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda caught, _: sys.exit(128 + caught))
    # Once a command runs, Typer takes the interrupt itself.
    with starting():
        cli(prog_name="viska")
