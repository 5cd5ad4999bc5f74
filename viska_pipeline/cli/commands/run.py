"""`viska run`."""

from datetime import datetime
from typing import Annotated

import typer

from viska_pipeline.cli.output import print_listing, progress_bar
from viska_pipeline.cli.tree import AsJson, cli, fail, session

_DAY = ["%Y-%m-%d"]


@cli.command()
def run(
    job: Annotated[str, typer.Argument(help="daily, derived, or another Dagster job.")],
    day: Annotated[
        datetime | None, typer.Option("--date", formats=_DAY, help="Yesterday by default.")
    ] = None,
    first: Annotated[datetime | None, typer.Option("--from", formats=_DAY)] = None,
    last: Annotated[datetime | None, typer.Option("--to", formats=_DAY)] = None,
    partition: Annotated[
        str | None, typer.Option(help="For a job that is partitioned by something other than day.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run or backfill a Dagster job. Exits with the code of the first step that fails."""
    if bool(first) != bool(last) or (day and first):
        fail("give --date, or both --from and --to")
    first, last = first or day, last or day
    days = (first.date(), last.date()) if first and last else None
    with session() as app, progress_bar(job) as progress:
        from viska_pipeline.definitions.launch import run_job

        progress(0, None)
        report = run_job(app, job, days, partition)
        # With no worker running, this is what sends the run's alerts.
        app.deliver()
    lines = ((step.name, step.outcome, step.detail) for step in report.steps)
    print_listing(as_json, report, ("step", "outcome", "detail"), lines)
    if not as_json:
        print(f"{job}: {'succeeded' if report.ok else 'FAILED'} (run {report.run_id[:8]})")
    raise typer.Exit(report.exit_code)
