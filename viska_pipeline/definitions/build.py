"""Collects the definitions of the businesses that are switched on."""

import dagster as dg

from assets.derived import derived_tables
from assets.gate_map import map_gates
from assets.tables import arrivals
from resources.app import resources_of
from sensors.arrivals import arrival_sensors
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.discover import modules_in
from viska_pipeline.definitions.celery_jobs import celery_jobs
from viska_pipeline.definitions.jobs import Job, arrival_jobs, daily_schedules, main_jobs


def build_definitions(app: App) -> dg.Definitions:
    parts = {business: _collect(app, business) for business in app.settings.businesses}
    specs = {
        business: [spec for asset in part.assets or () for spec in _specs_of(asset)]
        for business, part in parts.items()
    }
    everything = [spec for found in specs.values() for spec in found]
    fed = {dep.asset_key for spec in everything for dep in spec.deps}
    kinds = [kind for kind in app.kinds.values() if arrivals(kind.name) in fed]
    sources = [
        dg.AssetSpec(
            arrivals(kind.name),
            description=f"Inbox rows of kind {kind.name}.",
            group_name="arrivals",
        )
        for kind in kinds
    ]
    jobs = main_jobs(specs)
    by_kind = arrival_jobs(kinds, everything)
    declared = (asset for part in parts.values() for asset in part.assets or ())
    steps = [asset for asset in declared if isinstance(asset, dg.AssetsDefinition)]
    on_celery = celery_jobs(app, kinds, steps)
    shared = dg.Definitions(
        assets=sources,
        jobs=[*jobs.values(), *by_kind.values(), *on_celery.values()],
        schedules=daily_schedules(jobs, specs),
        sensors=arrival_sensors(by_kind, on_celery, app.file_kinds),
        resources=resources_of(app),
        # A process per step would cost seconds each, and data travels through Postgres anyway.
        executor=dg.in_process_executor,
    )
    return map_gates(app, dg.Definitions.merge(shared, *parts.values()))


def _collect(app: App, business: str) -> dg.Definitions:
    """Everything at module level, and whatever a module's `define(app)` builds from settings."""
    packages = ("assets", "sensors", "viska_pipeline.definitions")
    modules = [module for package in packages for module in modules_in(f"{package}.{business}")]
    found = {id(item): item for module in modules for item in vars(module).values()}.values()
    assets = [item for item in found if isinstance(item, dg.AssetsDefinition | dg.AssetSpec)]
    declared = dg.Definitions(
        assets=[*assets, *derived_tables(app, business)],
        sensors=[item for item in found if isinstance(item, dg.SensorDefinition)],
        schedules=[item for item in found if isinstance(item, dg.ScheduleDefinition)],
        jobs=[item for item in found if isinstance(item, dg.JobDefinition | Job)],
    )
    built = (module.define(app) for module in modules if hasattr(module, "define"))
    return dg.Definitions.merge(declared, *built)


def _specs_of(asset: object) -> list[dg.AssetSpec]:
    if isinstance(asset, dg.AssetsDefinition):
        return list(asset.specs) if asset.is_executable else []
    return []
