"""Opens what release 0.1.0 built, with today's code. `.ci/upgrade` runs it."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from contents import find_losses, read_files, read_rows

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups.restoring import restore
from viska_pipeline.bootstrap.home import all_sections
from viska_pipeline.core.database.postgres import EmbeddedPostgres
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.settings import Settings
from viska_pipeline.definitions.launch import run_job

# The test is empty unless 0.1.0 stored some of each, and today's `daily` must leave them all.
PRECIOUS = (
    *("leads", "lead_phones", "opt_outs", "suppressions", "messages", "outbox", "call_outcomes"),
    *("okf_parcels", "okf_bodies", "signal_pins", "forgotten_houses"),
    *("trading.statement_versions", "trading.positions", "trading.trades"),
)
# Every deliberate change, as a table or a `table.column`, besides the two `expect_` below.
BY_UPGRADE = {"funnel": "dbt built it; it is now a table that the next daily run fills"}
BY_RESTORE = {
    "armed_channels": "a restore disarms every channel",
    **dict.fromkeys(("outbox.next_at", "outbox.attempted_at"), "what was due is reconciled now"),
}
BY_DAILY = {
    "leads.updated_at": "stored filings are read again, which touches their leads",
    "signal_pins.files": "a pin keeps its inputs, and gets the reports of today's rules",
}


def expect_mail_read_again(rows):
    """Mail that 0.1.0 skipped is pending again, since it may hold a PDF."""
    (skipped,) = (row for row in rows["inbox"] if row["name"] == "receipt.eml")
    meta = json.dumps(json.loads(skipped["meta"]) | {"skipped_before": True})
    again = skipped | {"status": "pending", "attempts": "0", "meta": meta}
    return rows | {"inbox": [again if row is skipped else row for row in rows["inbox"]]}


def expect_sends_in_doubt(rows):
    """After a restore nobody knows whether the old home sent what was due."""
    doubt = {"status": "unknown", "reason": "restored from a backup"}
    now = datetime.now(UTC).isoformat()
    outbox = [
        row | doubt if row["status"] in ("queued", "held") and row["due_at"] <= now else row
        for row in rows["outbox"]
    ]
    return rows | {"outbox": outbox}


def check_settings(built):
    for home in sorted((built / "settings").iterdir()):
        settings = Settings(home)
        tables = {name for name, content in settings.document.items() if isinstance(content, dict)}
        for table in tables - {section.table for section in all_sections()}:
            yield f"{home.name}: [{table}] is no longer known"
        for section in all_sections():
            try:
                settings.section(section)
            except Refused as fault:
                yield f"{home.name}: {fault}"


def compare(rows, files, url, home, changed):
    yield from find_losses(rows, read_rows(url), changed)
    yield from (f"{name} differs" for name, _ in files.items() - read_files(home).items())


def check_daily(app, before):
    report = run_job(app, "daily")
    yield from (f"{step.name}: {step.detail}" for step in report.steps if "failed" in step.outcome)
    if not report.ok:
        yield "the run failed"
    rows = read_rows(app.db.url())
    yield from find_losses({name: before[name] for name in PRECIOUS}, rows, BY_DAILY)
    if not any(row["address"].startswith("9 Late") for row in rows["leads"] if row["address"]):
        yield "the file that was waiting did not land"


def check_going_back(built, upgraded, home, rows, files):
    (archive,) = upgraded.glob("backups/*/*-before-*.tar")
    command = [built / "release/.venv/bin/viska", "restore", archive]
    postgres = EmbeddedPostgres(home / "postgres")
    postgres.attach()
    try:
        environment = os.environ | {"VISKA_HOME": str(home)}
        subprocess.run(command, env=environment, check=True, stdout=subprocess.DEVNULL)
        yield from compare(expect_sends_in_doubt(rows), files, postgres.url(), home, BY_RESTORE)
    finally:
        postgres.detach()


def check(built, place):
    """Each claim, with what speaks against it."""
    rows, files = json.loads((built / "rows.json").read_text()).values()
    upgraded = expect_mail_read_again(rows)
    yield "0.1.0 stored some of everything", [name for name in PRECIOUS if not rows[name]]
    yield "its settings load", check_settings(built)
    # The demo's vendors were simulators, which have gone.
    (place / "home/viska.toml").unlink()
    with App(place / "home") as app:
        yield "its home opens whole", compare(upgraded, files, app.db.url(), app.home, BY_UPGRADE)
        yield "daily passes there", check_daily(app, rows)
    with App(place / "restored") as app:
        faults = restore(app, built / "backup.tar").faults
        losses = compare(
            expect_sends_in_doubt(upgraded), files, app.db.url(), app.home, BY_UPGRADE | BY_RESTORE
        )
        yield "its backup restores whole", [*faults, *losses]
    back = check_going_back(built, place / "home", place / "back", rows, files)
    yield "0.1.0 restores the backup from before the upgrade", back


def main():
    failed = False
    for claim, found in check(*(Path(each).absolute() for each in sys.argv[1:])):
        faults = list(found)
        print(f"{'FAILED' if faults else 'ok'}: {claim}", *faults, sep="\n  ", flush=True)
        failed |= bool(faults)
    sys.exit(failed)


main()
