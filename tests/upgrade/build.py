"""Run by release 0.1.0: makes a home, a backup and settings files, and notes what they hold."""

import json
import os
import re
import sys
from contextlib import redirect_stdout
from datetime import timedelta
from io import StringIO
from pathlib import Path

import tomli_w
from contents import read_files, read_rows
from pydantic import ValidationError
from pydantic_core import to_jsonable_python

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.home import all_sections, set_up
from viska_pipeline.cli.main import cli
from viska_pipeline.core.settings import Settings
from viska_pipeline.demo.play import performance
from viska_pipeline.gateway import server
from viska_pipeline.gateway.batching import GroupCommit

# A setting whose default is empty gets the first of these that it takes.
SAMPLES = (
    *("0 7 * * *", "mdy", 3, ["78664"], ["company"], ["2026-01-05", 50]),
    *({"words": "words"}, {"words": 3}, {"words": ["words"]}),
)
# These are filled in by the examples of that release's manual.
IN_THE_MANUAL = {"counties", "types", "sources", "recipes", "metrics"}


def fill(section):
    for name, field in section.model_fields.items():
        default = field.get_default(call_default_factory=True)
        if default not in (None, "", [], {}, ()):
            yield name, to_jsonable_python(default, exclude_none=True)
        elif sample := next((each for each in SAMPLES if takes(section, name, each)), None):
            yield name, sample
        else:
            assert name in IN_THE_MANUAL, f"no sample fits {section.table}.{name}"


def takes(section, name, sample):
    try:
        section(**{name: sample})
    except ValidationError:
        return False
    return True


def write_settings(built):
    """A home for each `viska.toml`. This release must load them itself, or they prove nothing."""
    homes = built / "settings"
    with App(homes / "as init wrote it") as app:
        set_up(app)
    platform, *sections = all_sections()
    filled = dict(fill(platform)) | {each.table: dict(fill(each)) for each in sections}
    texts = {"all filled in": tomli_w.dumps(filled)}
    for page in ("filing-sources.md", "metrics.md"):
        examples = re.findall(r"(?s)```toml\n(.*?)```", (built / "release/docs" / page).read_text())
        texts[f"the examples of {page}"] = "\n".join(examples)
    texts["the demo's"] = (built / "home/viska.toml").read_text()
    for name, text in texts.items():
        (homes / name).mkdir()
        (homes / name / "viska.toml").write_text(text)
        for section in all_sections():
            Settings(homes / name).section(section)


def viska(*arguments):
    assert not cli(list(map(str, arguments)), standalone_mode=False), arguments


def wait_longer(*arguments, **options):
    """That release's demo crashes if a busy disk makes its first counter take over a second."""
    return GroupCommit(*arguments, **options | {"patience": 60})


def main(built):
    server.GroupCommit = wait_longer
    with redirect_stdout(StringIO()), performance(built / "home") as home, App(home) as app:
        os.environ["VISKA_HOME"] = str(home)
        app.db.url()
        # What the demo lacks: a pin, somebody forgotten, and a file that still waits.
        viska("signals", "pin", app.now().date() - timedelta(days=1))
        viska("forget", "512-555-0116", "--yes")
        (home / "landing/leads/waiting.csv").write_text("Address,Zip\n9 Late Arrival Ln,78664\n")
        viska("backup", built / "backup.tar")
        held = {"rows": read_rows(app.db.url()), "files": read_files(home)}
    write_settings(built)
    (built / "rows.json").write_text(json.dumps(held))


main(Path(sys.argv[1]).absolute())
