"""`viska health` and `viska brief`."""

from datetime import datetime
from typing import Annotated

import typer

from viska_pipeline.cli.output import print_json, print_table, printable
from viska_pipeline.cli.tree import AsJson, cli, fail, session


@cli.command()
def health(as_json: AsJson = False) -> None:
    """Show the metrics as of now, and the last heartbeats and balances."""
    from viska_pipeline.health import readings
    from viska_pipeline.health.funding.rules import spell
    from viska_pipeline.health.metrics.store import rebuild
    from viska_pipeline.health.timetable import show
    from viska_pipeline.wiring.health.routines.feature import metrics

    with session() as app, app.db.connection() as tx:
        now = app.now()
        # Rolled back, so that a look never hides a schedule that has stopped.
        with tx.transaction(force_rollback=True):
            rebuild(tx, metrics(app), now)
            gauges = readings.read_gauges(tx, now)
        beats, accounts = readings.read_heartbeats(tx, now), readings.read_funding(tx, now)
    if as_json:
        print_json({"metrics": gauges, "heartbeats": beats, "funding": accounts})
        return
    windows = ("today", "last_7_days", "last_30_days")
    print_table(
        ["section", "metric", "today", "7 days", "30 days"],
        (
            [
                *(row["section"], row["metric"]),
                *(None if row[name] is None else spell(row[name], row["unit"]) for name in windows),
            ]
            for row in gauges
        ),
    )
    if beats:
        print()
        print_table(
            ["heartbeat", "status", "probed", "detail"],
            ([b["script_name"], b["status"], show(b["checked_at"]), b["detail"]] for b in beats),
        )
    if accounts:
        print()
        print_table(
            ["vendor", "balance", "spent today", "days left", "read", "note"],
            (
                [
                    row["vendor"],
                    *(spell(row[name], row["unit"]) for name in ("balance", "spent_today")),
                    row["runway_days"],
                    show(row["read_at"]) + " (stale)" * row["stale"],
                    row["note"],
                ]
                for row in accounts
            ),
        )


@cli.command()
def brief(
    day: Annotated[
        datetime | None, typer.Option("--date", formats=["%Y-%m-%d"], help="Another day's.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the latest morning brief."""
    from viska_pipeline.health.readings import read_brief

    with session() as app, app.db.connection() as connection:
        found = read_brief(connection, day.date() if day else None)
    if not found:
        fail("there is no such brief; `viska run morning_brief` builds today's")
    if as_json:
        print_json(found)
    else:
        print(*map(printable, found["text"].split("\n")), sep="\n")
