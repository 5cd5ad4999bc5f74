"""The rules of the layout that import-linter cannot see."""

import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCE = ("viska_pipeline", "assets", "sensors", "resources", "dbt_project")
WRITE = re.compile(
    r"(?i)\b(?:insert into|update|delete from|copy|merge into|truncate)\s+([a-z_.]+)"
)
ERASURE = re.compile(r'\b(?:Empty|Delete)\(\s*"(\w+)"')

# The feature's folder, its wiring, and the adapter, resource and simulator of its one vendor.
COMMUNITY = (
    "viska_pipeline/realestate/community",
    "viska_pipeline/wiring/realestate/community",
    "assets/realestate/community.py",
    "viska_pipeline/adapters/community.py",
    "resources/realestate/community.py",
    "viska_pipeline/demo/simulators/community.py",
)
LIST_EVERYTHING = """
from assets.health.symptoms import list_watched
from viska_pipeline.bootstrap.app import App
from viska_pipeline.cli.main import cli
from viska_pipeline.console.server import create_site
from viska_pipeline.core.discover import wired
from viska_pipeline.core.vendors.prompts import Prompts
from viska_pipeline.definitions.build import build_definitions
from viska_pipeline.gateway.server import create_gateway
from viska_pipeline.health.metrics.rules import load_counters, load_metrics
from viska_pipeline.realestate.privacy import holdings

app = App()
print(
    *(route.path for site in (create_gateway, create_site) for route in site(app).routes),
    *(module.__name__ for part in ("demo", "probes") for module in wired(part)),
    *build_definitions(app).resolve_asset_graph().get_all_asset_keys(),
    *(table for table, _ in list_watched(app)),
    *app.kinds, *load_counters(), *load_metrics(["realestate"], {}), *Prompts(app.home).names(),
    holdings.NAMED, holdings.SAID,
)
"""


def find_shared_tables(sources):
    schema = "".join(path.read_text() for path in ROOT.glob("viska_pipeline/migrations/*.sql"))
    tables = set(re.findall(r"(?i)create (?:unlogged )?table (?:if not exists )?([\w.]+)", schema))
    writers = defaultdict(set)
    for package, text in sources:
        for table in tables.intersection(WRITE.findall(text) + ERASURE.findall(text)):
            writers[table].add(package)
    return {table: packages for table, packages in writers.items() if len(packages) > 1}


def test_one_package_writes_each_table():
    package = ROOT / "viska_pipeline"
    sources = [
        ("/".join(parts[:-1][: 1 if parts[0] == "health" else 2]), path.read_text())
        for path in package.rglob("*.py")
        # The demo back-dates rows to tell its story.
        if not {"demo", "demo.py"} & set(parts := path.relative_to(package).parts)
    ]
    assert find_shared_tables(sources) == {}
    intruder = ("realestate/calls", "UPDATE leads SET state = 'master'")
    assert list(find_shared_tables([*sources, intruder])) == ["leads"]


def test_a_feature_goes_with_its_folder_and_its_wiring(app, tmp_path):
    for name in SOURCE:
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in COMMUNITY:
        path = tmp_path / name
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    done = subprocess.run(
        [sys.executable, "-c", LIST_EVERYTHING],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert "lis_pendens" in done.stdout, done.stderr
    assert re.findall(r"\S*(?:community|jv[_-])\S*", done.stdout) == []
