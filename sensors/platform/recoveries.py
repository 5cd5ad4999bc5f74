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
        if not last or not last[0].is_success:
            continue
        run_id = last[0].run_id
        done = instance.all_logs(run_id, of_type=dg.DagsterEventType.STEP_SUCCESS)
        for step in {"run", *(entry.step_key or "run" for entry in done)}:
            if (job, step) in places:
                app.errors.resolve(job, step, f"A later run succeeded ({run_id}).")
