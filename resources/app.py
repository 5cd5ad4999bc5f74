"""The resource through which assets and sensors reach Viska's services."""

from collections.abc import Iterator

import dagster as dg

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import claim

AppResource = dg.ResourceParam[App]


def app_resource(app: App) -> dg.ResourceDefinition:
    @dg.resource(description="Viska's database, inbox, outbox and vendors.")
    def viska(context: dg.InitResourceContext) -> Iterator[App]:
        if not context.run:
            yield app
            return
        # Held while the run's process lives: that is how an orphaned run is recognised.
        with app.db.connect() as connection:
            hold = "SELECT pg_advisory_lock_shared(hashtextextended(%s, 0))"
            connection.execute(hold, [f"run:{context.run.run_id}"])
            yield app

    return viska


def run_is_alive(app: App, run_id: str) -> bool:
    with app.db.connection() as connection, claim(connection, f"run:{run_id}") as free:
        return not free
