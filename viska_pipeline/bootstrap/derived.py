"""dbt, the values that its models read through `env_var`, and whether they need a build."""

from collections.abc import Iterable
from functools import cached_property

from viska_pipeline.adapters.dbt import Dbt, digest_project
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database import catalog

# Events never change, and each build counts itself with more of them.
_PARTS = {
    "observability.counted_events": (
        "SELECT id FROM observability.counted_events WHERE workflow <> 'intake-aggregation'"
    )
}


def dbt(app: App) -> Dbt:
    return Dbt(app.db, app.settings.cache)


def dbt_variables(app: App) -> dict[str, str]:
    return {"DBT_NOW": app.now().isoformat()}


class Basis:
    """All that decides a build and its tests: the project, the Chicago day, and the rows."""

    def __init__(self, app: App, sources: Iterable[str], models: list[str]) -> None:
        self._app = app
        self._sources = sorted({*sources} - {*models})
        self._models = sorted(models)

    def is_unchanged(self) -> bool:
        """Ask before the build, so that rows which come during it count as a change."""
        return self._app.db.call(catalog.read_bases, self._models) == {self._describe()}

    def keep(self) -> None:
        """Call it once the models are built and marked, and every test has passed."""
        self._app.db.call(catalog.keep_basis, self._models, self._describe())

    @cached_property
    def _inputs(self) -> str:
        return f"{day_of(self._app.now())} {self._digest(self._sources)}"

    def _describe(self) -> str:
        return digest_project(f"{self._inputs} {self._digest(self._models)}".encode())

    def _digest(self, tables: list[str]) -> dict[str, str | None]:
        with self._app.db.connection() as connection:
            return {each: catalog.digest(connection, each, _PARTS.get(each)) for each in tables}
