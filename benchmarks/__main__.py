import os
import platform
import sys

from viska_pipeline.core.discover import modules_in


def main(only):
    for name in [name for name in os.environ if name.startswith("VISKA_")]:
        del os.environ[name]
    # An installed program, ours or a peer, does not compile itself at each start.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Work | Measured | Goal | Holds |\n|---|---|---|---|")
    for module in modules_in("benchmarks"):
        name = module.__name__.rpartition(".")[2]
        if hasattr(module, "measure") and name in (only or [name]):
            for figure in module.measure():
                holds = {True: "yes", False: "**no**", None: ""}[figure.holds]
                print(
                    f"| {figure.work} | {figure.measured} | {figure.goal} | {holds} |", flush=True
                )


if __name__ == "__main__":
    main(sys.argv[1:])
