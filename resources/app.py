"""The database, the file store and the vendors as resources, and the services built on them.

They take no run config. Settings live in viska.toml, so no secret reaches Dagster's history.
"""

import inspect
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

import dagster as dg
from pydantic import SecretStr

from viska_pipeline.bootstrap.app import App, Make
from viska_pipeline.core.database.db import claim
from viska_pipeline.core.discover import modules_in
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.monitoring.redact import redact
from viska_pipeline.core.settings import Cluster, Platform, Section
from viska_pipeline.core.storage.blobs import Blobs

T = TypeVar("T")


class Resource(dg.ConfigurableResource):  # type: ignore[type-arg]
    """A subclass in `resources/BUSINESS/` is a resource, described by its docstring."""

    clients: ClassVar[tuple[Make[Any], ...]] = ()
    """The functions that build its clients. Only a step that declares it gets one of those."""
    settings: ClassVar[tuple[str, ...]] = ()
    """The beginnings of the names of the settings that the UI shows for it."""
    probed: ClassVar[bool] = False
    """Whether the morning's heartbeats call it."""
    _home: ClassVar[App]

    @classmethod
    def key(cls) -> str:
        return re.sub("(?<=[a-z])(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def of(cls, home: App) -> Self:
        # Dagster rebuilds a resource for each run, so its class says which home it is of.
        told = "".join(f"\n- {line}" for line in _tell_settings(home, cls.settings))
        doc = (
            f"{cls.__doc__}\n\nIn viska.toml, when Viska started:\n{told}" if told else cls.__doc__
        )
        bound: Any = type(cls.__name__, (cls,), {"__doc__": doc, "__module__": cls.__module__})
        bound._home = home
        resource: Self = bound()
        return resource

    def client(self, make: Make[T]) -> T:
        return self._home.once(make)


class Database(Resource):
    """Postgres: every table, with the inbox and the outbox. By default Viska runs its own."""

    settings = ("database_url",)

    @property
    def app(self) -> App:
        """The services that need no other resource."""
        return app_from(self)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        if not context.run:
            yield self
            return
        # Held while the run's process lives: that is how an orphaned run is recognised.
        with self._home.db.connect() as connection:
            hold = "SELECT pg_advisory_lock_shared(hashtextextended(%s, 0))"
            connection.execute(hold, [f"run:{context.run.run_id}"])
            yield self


class FileStore(Resource):
    """Every file received, kept under its hash in the home's files/, or in a shared store."""

    settings = ("cluster.files_",)


class Undeclared(RuntimeError):
    def __init__(self, kind: type[Resource]) -> None:
        super().__init__(f"this step does not declare {kind.__name__}; add it to its `uses`")


class _NoFiles(Blobs):
    def _local(self, digest: str) -> Path:
        raise Undeclared(FileStore)


class _StepApp(App):
    """Handlers and checks are built anew on it, so they reach only the declared resources."""

    def __init__(self, whole: App, declared: Mapping[str, Resource]) -> None:
        self.whole, self._declared = whole, declared
        has_files = FileStore.key() in declared
        self._assemble(whole.blobs if has_files else _NoFiles(whole.blobs.root))

    def __getattr__(self, name: str) -> Any:
        """The settings, the clock and the database."""
        return getattr(self.whole, name)

    def once(self, make: Make[T]) -> T:
        if not (owner := self.whole.once(owners_of_clients).get(make)):
            return super().once(make)
        if owner.key() not in self._declared:
            raise Undeclared(owner)
        return self._declared[owner.key()].client(make)


class _StepApps:
    """One for each set of resources, kept so that a sensor's next tick finds what it built."""

    def __init__(self, whole: App) -> None:
        self._whole = whole
        self._apps: dict[frozenset[str], App] = {}

    def on(self, declared: Mapping[str, Resource]) -> App:
        return self._apps.setdefault(frozenset(declared), _StepApp(self._whole, declared))

    def close(self) -> None:
        for app in self._apps.values():
            app.close_clients()


def app_from(*resources: object) -> App:
    """Viska's services on these resources alone, such as `*context.resources`."""
    declared = {each.key(): each for each in resources if isinstance(each, Resource)}
    whole = declared[Database.key()]._home
    return whole.once(_StepApps).on(declared)


def keys_of(*uses: type[Resource]) -> set[str]:
    """The resources of a step or sensor: the database, and these."""
    return {Database.key(), *(kind.key() for kind in uses)}


def list_resources(app: App) -> list[type[Resource]]:
    modules = (each for name in app.settings.businesses for each in modules_in(f"resources.{name}"))
    found = (
        item
        for module in modules
        for _, item in inspect.getmembers(module, inspect.isclass)
        if issubclass(item, Resource) and item.__module__ == module.__name__
    )
    return [Database, FileStore, *found]


def owners_of_clients(app: App) -> dict[Make[Any], type[Resource]]:
    return {make: kind for kind in list_resources(app) for make in kind.clients}


def resources_of(app: App) -> dict[str, Resource]:
    return {kind.key(): kind.of(app) for kind in list_resources(app)}


def run_is_alive(app: App, run_id: str) -> bool:
    with app.db.connection() as connection, claim(connection, f"run:{run_id}") as free:
        return not free


def _tell_settings(app: App, prefixes: tuple[str, ...]) -> Iterator[str]:
    sections: list[type[Section]] = [Platform, Cluster]
    sections += (kind for feature in app.features for kind in feature.sections)
    for kind in sections:
        names = {f"{kind.table}.{field}".lstrip("."): field for field in kind.model_fields}
        try:
            for name in (name for name in names if name.startswith(prefixes)):
                yield f"`{name}` is {_tell(getattr(app.section(kind), names[name]))}"
        except Refused:  # One vendor's bad setting must not keep every job from loading.
            yield f"`[{kind.table}]` has a bad setting; see `viska doctor`"


def _tell(value: object) -> str:
    if value in (None, "", [], {}):
        return "not set"
    if isinstance(value, SecretStr | list | dict):
        return "set"
    # The rest of an address may hold a key.
    if web := re.match(r"\w+://([^/?#]*@)?([^/?#]*)", str(value)):
        return f"at {web[2]}"
    return redact(str(value))
