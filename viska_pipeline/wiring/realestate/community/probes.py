"""The heartbeat of each signed-in feed."""

from collections.abc import Iterator

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.probing import signed_in
from viska_pipeline.health.heartbeats import Probe
from viska_pipeline.realestate.community.settings import CommunitySettings


def probes(app: App) -> Iterator[Probe]:
    for number, url in enumerate(app.section(CommunitySettings).feeds, 1):
        yield signed_in(app, f"community:{number}", url)
