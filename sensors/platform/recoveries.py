"""A failed step's incident closes when a later run of its job gets through that step."""

import dagster as dg

from viska_pipeline.bootstrap.app import App

_ENDED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE]


def close_recovered(app: App, instance: dg.DagsterInstance) -> None:
    """A run's incident has its job for a workflow, and its step, or `run`, for a node."""
    query = "SELECT DISTINCT workflow, node FROM obsidian_error_handler WHERE status = 'OPEN'"
    with app.db.connection() as connection:
        places = connection.execute(query).fetchall()
    for job in {workflow for workflow, _ in places}:
        last = instance.get_runs(dg.RunsFilter(job_name=job, statuses=_ENDED), limit=1)
        for run in last:
            done = instance.all_logs(run.run_id, of_type=dg.DagsterEventType.STEP_SUCCESS)
            steps = [entry.step_key for entry in done] + ["run"] * run.is_success
            for step in (node for workflow, node in places if workflow == job and node in steps):
                app.errors.resolve(job, step, f"It succeeded in a later run ({run.run_id}).")
