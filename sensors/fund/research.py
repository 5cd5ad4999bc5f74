"""Watch the research sources. They store arrivals; the arrival sensors launch the runs."""

from collections.abc import Callable

import dagster as dg

from resources.app import FileStore, Resource, app_from, keys_of
from resources.fund import research as vendors
from viska_pipeline.bootstrap.app import App
from viska_pipeline.fund.research import watching
from viska_pipeline.fund.research.sources import Folder, Mailbox
from viska_pipeline.wiring.fund.research.feature import dropbox, library, local_folder, mailbox

# A tick is ended at 60 seconds. No page is started after this, and the next tick goes on.
_SECONDS_PER_TICK = 10

_SOURCES: dict[str, tuple[Callable[[App], Folder | Mailbox | None], list[type[Resource]], str]] = {
    "dropbox": (
        dropbox,
        [vendors.Dropbox],
        "Lists Dropbox when its webhook has called, or every 15 minutes.",
    ),
    "research_folder": (local_folder, [], "Lists the local research folder."),
    "mailbox": (
        mailbox,
        [vendors.Mailbox, FileStore],
        "Stores new mail every minute, and leaves it unread.",
    ),
}


def _watch(name: str) -> dg.SensorDefinition:
    make, uses, description = _SOURCES[name]

    @dg.sensor(
        name=name,
        description=description,
        required_resource_keys=keys_of(*uses),
        minimum_interval_seconds=5,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def tick(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        app = app_from(*context.resources)
        source = app.once(make)
        found = watching.poll(app.once(library), source, _SECONDS_PER_TICK) if source else 0
        return dg.SkipReason(f"{found} arrivals were stored")

    return tick


def define(app: App) -> dg.Definitions:
    return dg.Definitions(
        sensors=[_watch(n) for n, (make, *_) in _SOURCES.items() if app.once(make)]
    )
