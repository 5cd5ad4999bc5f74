"""Shares one backlog between Celery workers, when a broker is configured."""

import os
import time
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from typing import Any

import dagster as dg

from assets.tables import arrivals
from resources.app import app_from
from sensors.platform.runs import CELERY_TAG, DOMAIN_TAG
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Kind
from viska_pipeline.core.settings import Cluster


def _celery_arguments(app: App) -> dict[str, Any]:
    cluster = app.section(Cluster)
    if not (cluster.broker_url and find_spec("dagster_celery")):
        raise Refused("Celery needs cluster.broker_url and Viska's `cluster` extra")
    broker = cluster.broker_url.get_secret_value()
    # A step is acknowledged once it has ended, so that a lost worker's is run again.
    options = {
        "task_acks_late": True,
        "task_reject_on_worker_lost": True,
        "worker_prefetch_multiplier": 1,
        "broker_transport_options": {"visibility_timeout": cluster.redeliver_seconds},
    }
    return {"broker": broker, "backend": broker, "config_source": options}


def celery_worker(app: App, steps: int) -> None:
    arguments = _celery_arguments(app)
    from dagster_celery.make_app import make_app
    from dagster_celery.tasks import create_task

    celery = make_app(arguments)  # type: ignore[no-untyped-call]
    create_task(celery)  # type: ignore[no-untyped-call]
    name = f"viska-{os.getpid()}@%h"
    # Threads, because a handler may start processes of its own and Celery's children may not.
    celery.worker_main(["worker", "-Q", "dagster", "-P", "threads", "-c", str(steps), "-n", name])


def celery_jobs(
    app: App, kinds: Iterable[Kind], steps: Sequence[dg.AssetsDefinition]
) -> dict[str, dg.JobDefinition]:
    """A job for each kind whose arrivals can be handled side by side."""
    cluster = app.section(Cluster)
    if not cluster.broker_url:
        return {}
    arguments = _celery_arguments(app)
    from dagster_celery import celery_executor

    # Configured here, the broker's password stays out of each run's stored config.
    executor = celery_executor.configured(arguments)
    shared = (kind for kind in kinds if kind.workers > 1 and not kind.live)
    return {kind.name: _job(kind, steps, cluster.lanes, executor) for kind in shared}


def _job(
    kind: Kind, steps: Sequence[dg.AssetsDefinition], lanes: int, executor: dg.ExecutorDefinition
) -> dg.JobDefinition:
    step = next(each for each in steps if arrivals(kind.name) in each.dependency_keys)
    name, uses = kind.name.replace("-", "_"), set(step.required_resource_keys)

    @dg.op(name=f"handle_{name}", out=dg.Out(dg.Nothing), required_resource_keys=uses)
    def lane(context: dg.OpExecutionContext) -> None:
        """Takes unclaimed arrivals until none is due. Claims keep the lanes apart."""
        app = app_from(*context.resources)
        app.inbox.drain(kind.name)
        # One that another lane holds becomes ours if that lane's worker dies.
        while app.inbox.has_due(kind.name):
            time.sleep(1)
            app.inbox.drain(kind.name)

    @dg.job(
        name=f"spread_{name}",
        description=f"Handles pending {kind.name} arrivals on the Celery workers.",
        executor_def=executor,
        tags={DOMAIN_TAG: kind.domain, CELERY_TAG: "true"},
    )
    def on_celery() -> None:
        for number in range(lanes):
            lane.alias(f"lane_{number + 1}")()

    return on_celery
