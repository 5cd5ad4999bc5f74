"""dbt, with the values that its models read through `env_var`."""

from viska_pipeline.adapters.dbt import Dbt
from viska_pipeline.bootstrap.app import App


def dbt(app: App) -> Dbt:
    return Dbt(app.db, app.settings.cache)


def dbt_variables(app: App) -> dict[str, str]:
    return {"DBT_NOW": app.now().isoformat()}
