"""A lead file to routed leads, through the real command, beside dlt's bare merge of it.

dlt is measured when DLT_PYTHON names a Python outside the checkout that has `dlt[postgres]`,
pandas, pyarrow and adbc-driver-postgresql. Both sides are whole processes, find an empty Postgres
already running, and count their best of a few runs.
"""

import json
import os
import random
import subprocess
import tempfile
import time
from operator import attrgetter
from pathlib import Path

from benchmarks.harness import Figure, new_home, time_command
from viska_pipeline.core.database.db import value
from viska_pipeline.realestate.geo import zips

ROWS = 100_000
TRIES = 3

_SYLLABLES = ("al", "bar", "cor", "den", "el", "fair", "gal", "hol", "kin", "lor", "mar", "nor")
_GIVEN = ("John", "Maria", "Wei", "Dana", "Luis", "Priya", "Ruth", "Omar", "Tess", "Carl")
_STREETS = ("{} St", "{} Drive", "W {} Ave", "{} Creek Ln", "{} Trl", "{} CV", "{} Blvd N")


def write_list(path, count):
    """Five columns over about count/40 streets. One row in 20 repeats a house, one has a unit."""
    chance = random.Random(count)
    places = [place for place in zips.places("TX") if place.kind == "standard"][::5]

    def invent_name():
        return "".join(chance.choices(_SYLLABLES, k=4)).title()

    def invent_street():
        if chance.random() < 0.05:
            return f"{chance.choice(('County Road', 'FM', 'RM'))} {chance.randrange(100, 3000)}"
        return chance.choice(_STREETS).format(invent_name())

    streets = [(invent_street(), chance.choice(places)) for _ in range(count // 40)]
    houses = []
    with path.open("w") as file:
        file.write("Address,City,Zip,Owner,Phone\n")
        for _ in range(count):
            luck = chance.random()
            if houses and luck < 0.05:
                house = chance.choice(houses).upper()
            else:
                street, place = chance.choice(streets)
                unit = f" Apt {chance.randrange(1, 300)}" if luck > 0.95 else ""
                owner = f"{chance.choice(_GIVEN)} {invent_name()}"
                number = chance.randrange(1, 20_000)
                house = f"{number} {street}{unit},{place.city},{place.zip},{owner}"
                houses.append(house)
            phone = f"(512) {chance.randrange(200, 1000)}-{chance.randrange(10_000):04}"
            file.write(f"{house},{phone if chance.random() < 0.9 else ''}\n")


def _ingest(app, path, count):
    timing = time_command(app, "ingest", "leads", path, "--json")
    [receipt] = json.loads(timing.output)
    assert (receipt["rows_in"], receipt["rows"]["error"]) == (count, 0), receipt
    return timing, receipt


def _time_import(path, count, *, running=True):
    with new_home() as app:
        if not running:
            app.close()
        timing, receipt = _ingest(app, path, count)
    assert receipt["rows"]["master"] > 0.8 * count, receipt
    return timing


def _time_dlt(python, path, loader_format):
    with new_home() as app:
        script = Path(__file__).with_name("dlt_merge.py")
        command = [python, "-P", script, path, app.db.url(), app.home / "dlt", loader_format]
        quiet = {"RUNTIME__DLTHUB_TELEMETRY": "false", "RUNTIME__LOG_LEVEL": "ERROR"}
        started = time.perf_counter()
        subprocess.run(command, env=os.environ | quiet, check=True)
        seconds = time.perf_counter() - started
        with app.db.connection() as connection:
            assert value(connection, "select count(*) from peer.leads") > 0.8 * ROWS
    return seconds


def _time_peer(path):
    """The seconds of its best run, and where they come from."""
    if not (python := os.environ.get("DLT_PYTHON")):
        return 3.7, "recorded"
    runs = ((_time_dlt(python, path, each), each) for each in ("csv", "parquet") * TRIES)
    seconds, loader_format = min(runs)
    return seconds, f"this run, {loader_format}"


def _time_undoing(path):
    again = path.with_name("again.csv")
    again.write_text(path.read_text() + "\n")
    with new_home() as app:
        arrivals = {"new leads": path, "leads that were there": again}
        landed = {onto: _ingest(app, file, ROWS) for onto, file in arrivals.items()}
        for onto, (timing, receipt) in reversed(landed.items()):
            undone = time_command(app, "undo", receipt["id"], "--yes")
            yield Figure(
                f"Import and undo {ROWS:,} rows of {onto}",
                f"{timing.seconds:.2f} s and {undone.seconds:.2f} s",
                "undo at most 2×",
                undone.seconds <= 2 * timing.seconds,
            )


def _measure(path):
    write_list(path, ROWS)
    peer_seconds, source = _time_peer(path)
    yield Figure(f"Peer: dlt's bare merge of {ROWS:,} rows ({source})", f"{peer_seconds:.2f} s")
    small = min((_time_import(path, ROWS) for _ in range(TRIES)), key=attrgetter("seconds"))
    yield Figure(
        f"{ROWS:,}-row lead file to routed leads",
        f"{small.seconds:.2f} s ({peer_seconds / small.seconds:.1f}× dlt), {small.peak_mb:.0f} MB",
        "2× dlt, 500 MB",
        small.seconds <= peer_seconds / 2 and small.peak_mb < 500,
    )
    cold = _time_import(path, ROWS, running=False)
    yield Figure("The same, starting and stopping Postgres", f"{cold.seconds:.2f} s")
    yield from _time_undoing(path)
    write_list(path, 10 * ROWS)
    large = _time_import(path, 10 * ROWS)
    ratio = large.seconds / small.seconds
    yield Figure(
        f"{10 * ROWS:,} rows",
        f"{large.seconds:.1f} s ({ratio:.1f}×), {large.peak_mb:.0f} MB",
        "11×, 700 MB",
        ratio <= 11 and large.peak_mb < 700,
    )


def measure():
    with tempfile.TemporaryDirectory(prefix="viska-bench-") as folder:
        yield from _measure(Path(folder, "list.csv"))
