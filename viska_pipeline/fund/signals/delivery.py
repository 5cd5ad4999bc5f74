"""Delivers a run's reports, and its one summary. Also pins a day."""

from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, time, timedelta
from pathlib import Path

from viska_pipeline.core.outgoing.alerts import alert
from viska_pipeline.core.storage.files import write_atomically
from viska_pipeline.fund.signals import legs, regression, store
from viska_pipeline.fund.signals import run as gates
from viska_pipeline.fund.signals.report import render, summarise
from viska_pipeline.fund.signals.run import Run

# Counted from the end of the last day that it covers.
_SUMMARY_LASTS = timedelta(days=2)


def _write_file(path: Path, content: bytes) -> None:
    with suppress(FileNotFoundError):
        if path.read_bytes() == content:
            return
    write_atomically(path, content)


def deliver(run: Run, channel: str | None) -> dict[str, str]:
    """Write every day's reports, and give the facts of the run. A backfill has no `channel`."""
    # What follows the gate's first sentence tells of pins that it made afresh.
    renewed = run.require(gates.pins_hold).partition(". ")[2]
    verdicts: Counter[str] = Counter()
    with run.db.transaction() as tx:
        for day in run.days:
            report = render(day)
            verdicts[report.verdict] += 1
            for name, text in report.files.items():
                _write_file(run.folder / day.date.isoformat() / name, text.encode())
            texts = [report.verdict, report.headline, *report.files.values()]
            store.save_report(tx, day.date, texts, run.now())
    return {
        "detail": f"{day.date}: {report.headline} {renewed}".strip(),
        "days": ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items())),
        "folder": str(run.folder / day.date.isoformat()),
        "message": _announce(run, channel) if channel else "none: a backfill sends nothing",
    }


def rebuild(run: Run) -> None:
    """What the job `signals` does, without Dagster's start-up. It sends nothing."""
    run.require(gates.figures_are_present)
    for table in legs.LEGS:
        legs.write_leg(run, table)
    deliver(run, None)


def _announce(run: Run, channel: str) -> str:
    with run.db.transaction() as tx:
        untold = store.claim_unannounced(tx, run.span, run.now())
        if not untold:
            return "none: it was queued by an earlier run"
        last = max(untold)
        summary = summarise([day for day in run.days if day.date in untold])
        text = "\n".join([summary, *map(gates.say_renewed, store.claim_renewed_pins(tx))])
        ended = datetime.combine(last + timedelta(days=1), time(), UTC)
        alert(tx, channel, text, key=f"signals:{last}", at=ended, lasts=_SUMMARY_LASTS)
    return f"queued for {channel}"


def pin(run: Run) -> int:
    """Freeze the run's one day with the reports that it gives now. Gives its number of parcels."""
    run.require(gates.quotes_are_verbatim)
    (day,) = run.days
    names = [one.parcel_id for one in (*day.inputs.lapsed, *day.inputs.parcels)]
    frozen = regression.freeze(day.inputs, {name: run.fetch_body(name) for name in names})
    files = regression.recompute(frozen)
    run.db.transact(store.save_pin, day.date, frozen, files, regression.read_edition(), run.now())
    return len(day.parcels)
