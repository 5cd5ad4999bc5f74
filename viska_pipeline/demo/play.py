"""Plays the demo's chapters in a home of its own."""

import os
import secrets
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from platformdirs import user_data_path

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.home import set_up
from viska_pipeline.core.database.postgres import EmbeddedPostgres
from viska_pipeline.core.discover import modules_in, wired
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.settings import Platform
from viska_pipeline.core.storage.files import make_private
from viska_pipeline.definitions.gates import require_gates
from viska_pipeline.demo.loopback import SettableClock, served, write_settings
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.gateway.server import create_gateway
from viska_pipeline.worker.stack import only_stack

_MARKER = "this-is-a-demo"
# Any other variable could point the demo at a real database or vendor.
_HARMLESS = ("_PORT", "_CACHE_DIR", "VISKA_REALESTATE", "VISKA_FUND", "_CHROMIUM")


@contextmanager
def performance(home: Path | None) -> Iterator[Path]:
    """Play the day, and keep the simulators up until the caller is done with the home."""
    home = (home or user_data_path("viska-demo")).expanduser().absolute()
    for name in [name for name in os.environ if name.startswith("VISKA_")]:
        if not name.endswith(_HARMLESS):
            del os.environ[name]
    _clear(home)
    switches = Platform(_env_prefix=Platform.prefix())
    modules = (*modules_in("viska_pipeline.demo.story"), *wired("demo"))
    everything = [module.CHAPTER for module in modules]
    chapters = sorted(
        (each for each in everything if getattr(switches, each.business, True)),
        key=lambda each: each.order,
    )
    with ExitStack() as running:
        kinds = dict.fromkeys(kind for chapter in chapters for kind in chapter.vendors)
        vendors = {kind: running.enter_context(kind()) for kind in kinds}
        tokens = {name: secrets.token_urlsafe(32) for name in ("webhook_token", "operator_token")}
        parts = [vendor.settings() for vendor in vendors.values()]
        write_settings(home, tokens, *parts, *(chapter.settings for chapter in chapters))
        clock = SettableClock()
        with App(home, clock, require_gates) as app, only_stack(app):
            set_up(app)
            app.db.url()
            try:
                with served(create_gateway(app), tokens["operator_token"]) as gateway:
                    _play(Stage(app, clock, gateway, vendors), chapters)
            finally:
                _mark(app)
        print(f"\nThe demo's home is {home}. Set VISKA_HOME to it to try other commands.\n")
        yield home


def _play(stage: Stage, chapters: Sequence[Chapter]) -> None:
    print("Viska's demo: an invented day, against simulated vendors.")
    for chapter in chapters:
        if chapter.before:
            print(f"\n{chapter.title}")
            chapter.before(stage)
            stage.clock.set(None)
    print("\nThe daily run", flush=True)
    report = stage.run("daily")
    done = sum(step.outcome == "done" for step in report.steps)
    stage.say(f"Dagster materialised {done} assets, and no check failed.")
    for step in report.steps:
        if step.outcome != "done":
            stage.say(f"{step.name}: {step.outcome}: {step.detail}")
    for chapter in chapters:
        if chapter.after:
            print(f"\n{chapter.title}")
            chapter.after(stage)
            stage.clock.set(None)


def _stored_files(home: Path) -> set[str]:
    return {path.name for path in home.glob("files/*/*")}


def _mark(app: App) -> None:
    """Note what the demo stored, so that files added later are known to be somebody's own."""
    (app.home / _MARKER).write_text("\n".join(_stored_files(app.home)))


def _clear(home: Path) -> None:
    marker = home / _MARKER
    if home.exists() and any(home.iterdir()):
        if not marker.exists():
            raise Refused(f"{home} is not empty and is not a demo's home; choose another --home")
        if marker.stat().st_size and _stored_files(home) - set(marker.read_text().split()):
            raise Refused(
                f"files have been added to {home} since its demo; choose another --home, "
                "or delete that folder"
            )
        with App(home) as app, only_stack(app):
            EmbeddedPostgres(home / "postgres").stop()
        for entry in home.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                shutil.rmtree(entry)
            elif entry != marker:
                entry.unlink()
    make_private(home)
    marker.write_text("")
