"""A sender's silence is an event too: it ends a deed pull."""

import dagster as dg

from resources.app import Database
from viska_pipeline.core.incoming import inbox
from viska_pipeline.wiring.realestate.buyers.feature import deed_pulls


@dg.sensor(
    description="Files an arrival for each deed pull whose sender has gone quiet.",
    minimum_interval_seconds=5,
    default_status=dg.DefaultSensorStatus.RUNNING,
)
def quiet_deed_pulls(database: Database) -> dg.SkipReason:
    app = database.app
    with app.db.connection() as connection:
        due = app.once(deed_pulls).list_due(connection)
        for pull in due:
            event_id = f"{pull.pull_id}:{len(pull.digests)}"
            inbox.add(connection, inbox.envelope("deeds-quiet", app.now(), event_id=event_id))
    return dg.SkipReason(f"{len(due)} pulls have gone quiet")
