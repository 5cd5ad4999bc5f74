"""With no name, every goal and the survey. BENCH_SCALE=0.02 tries them on small inputs."""

import os
import platform
import sys
import time
import traceback
from importlib import import_module

from benchmarks.harness import SCALE, Figure

GOALS = (
    *("n8n", "webhook", "leads", "pdf", "scan", "flex", "capture", "calls", "console"),
    *("stack", "signals", "health", "survey"),
)
OTHERS = ("call_list", "roll", "outreach", "extraction", "buyer_rules")


def _measure(name):
    """A module that breaks is a miss, and the others still run."""
    try:
        yield from import_module(f"benchmarks.{name}").measure()
    except Exception as fault:
        traceback.print_exc()
        yield Figure(f"The rest of `{name}`", f"broke: {type(fault).__name__}", holds=False)


def main(names):
    if unknown := {*names} - {*GOALS, *OTHERS}:
        sys.exit(f"no benchmark is called {', '.join(unknown)}; use {', '.join(GOALS + OTHERS)}")
    for name in [name for name in os.environ if name.startswith("VISKA_")]:
        del os.environ[name]
    # An installed program, ours or a peer, does not compile itself at each start.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    scale = f", inputs at {SCALE:.0%} of their size" if SCALE != 1 else ""
    print(
        f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}{scale}"
    )
    print("\n| Work | Measured | Peer | Goal | Result |\n|---|---|---|---|---|")
    spent = {}
    for name in names:
        started = time.monotonic()
        for figure in _measure(name):
            result = {True: "met", False: "**missed**", None: ""}[figure.holds]
            cells = (figure.work, figure.measured, figure.peer, figure.goal, result)
            print(f"| {' | '.join(cells)} |", flush=True)
        spent[name] = time.monotonic() - started
    print("\n" + ", ".join(f"{name} {seconds:.0f} s" for name, seconds in spent.items()))


if __name__ == "__main__":
    main(sys.argv[1:] or GOALS)
