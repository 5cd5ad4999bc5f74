"""The heartbeats of Google and of each portal's session."""

from collections.abc import Iterator
from contextlib import closing

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform.google import google_api
from viska_pipeline.bootstrap.probing import signed_in
from viska_pipeline.core.vendors.google import GoogleSettings
from viska_pipeline.health.heartbeats import Probe
from viska_pipeline.realestate.filings.settings import FilingsSettings


def probes(app: App) -> Iterator[Probe]:
    filings = app.section(FilingsSettings)

    def google() -> None:
        # With delegation, only a scope that is really used is granted.
        drive = "drive" if filings.drive_trash else "drive.readonly"
        scope = drive if filings.drive_folder else "calendar"
        with closing(google_api(app, "Google", scope)) as api:
            api.authorize()

    if app.section(GoogleSettings).key_file:
        yield Probe("google", google)
    for name, recipe in filings.recipes.items():
        yield signed_in(app, f"portal:{name}", recipe.url.partition("{")[0])
