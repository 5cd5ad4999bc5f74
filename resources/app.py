"""Handles on what bootstrap builds: the database, the file store and the vendors.

They have no config. Settings live in viska.toml, so no secret reaches Dagster's UI or history.
"""

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import ClassVar, Self

import dagster as dg

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import claim
from viska_pipeline.core.discover import modules_in


class Handle(dg.ConfigurableResource):  # type: ignore[type-arg]
    """A subclass in `resources/BUSINESS/` is a resource, described by its docstring."""

    app: ClassVar[App]
    adapters: ClassVar[tuple[str, ...]] = ()
    """The modules of `adapters/` that reach it, by which the lineage test knows it."""
    probed: ClassVar[bool] = False
    """Whether the morning's heartbeats call it."""

    @classmethod
    def key(cls) -> str:
        return re.sub("(?<=[a-z])(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def of(cls, app: App) -> Self:
        # Dagster rebuilds a resource from its config for each run, so the class carries the app.
        members = {"app": app, "__doc__": cls.__doc__, "__module__": cls.__module__}
        handle: Self = type(cls.__name__, (cls,), members)()
        return handle


class Database(Handle):
    """Postgres: every table, with the inbox and the outbox. See `database_url` in viska.toml."""

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        if not context.run:
            yield self
            return
        # Held while the run's process lives: that is how an orphaned run is recognised.
        with self.app.db.connect() as connection:
            hold = "SELECT pg_advisory_lock_shared(hashtextextended(%s, 0))"
            connection.execute(hold, [f"run:{context.run.run_id}"])
            yield self


class FileStore(Handle):
    """Every file received, kept under its hash in the home's files/, or in `cluster.files_url`."""

    adapters = ("object_store",)


def keys_of(*uses: type[Handle]) -> set[str]:
    """The resources of a step or sensor: the database, and these."""
    return {Database.key(), *(handle.key() for handle in uses)}


def list_handles(app: App) -> list[type[Handle]]:
    modules = (each for name in app.settings.businesses for each in modules_in(f"resources.{name}"))
    found = (
        item
        for module in modules
        for _, item in inspect.getmembers(module, inspect.isclass)
        if issubclass(item, Handle) and item.__module__ == module.__name__
    )
    return [Database, FileStore, *found]


def resources_of(app: App) -> dict[str, Handle]:
    return {handle.key(): handle.of(app) for handle in list_handles(app)}


def run_is_alive(app: App, run_id: str) -> bool:
    with app.db.connection() as connection, claim(connection, f"run:{run_id}") as free:
        return not free
