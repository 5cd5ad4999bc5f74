"""One run over a range of days: its gates, and the evidence that its steps share."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from pathlib import Path

import psycopg
from pydantic import ValidationError

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.core.storage.files import draft
from viska_pipeline.fund.book import gate as book_gate
from viska_pipeline.fund.book.settings import FlexSettings
from viska_pipeline.fund.research import store as library
from viska_pipeline.fund.research.parcel import find_figure_paths
from viska_pipeline.fund.signals import regression, store
from viska_pipeline.fund.signals.day import Day, open_days
from viska_pipeline.fund.signals.inputs import gather_inputs, widen
from viska_pipeline.fund.signals.model import Policy

# The book's gate has 2, 3 and 4.
UNWRITABLE, UNREADABLE, NONCONFORMANT, FIGURE_MISSING, MISQUOTED, REGRESSED = range(5, 11)
_FAULTS_NAMED = 5


class Halt(ViskaError):
    """A gate has stopped the run. `detail` is for a reader who wants more than the reason."""

    def __init__(self, code: int, reason: str, detail: str = "") -> None:
        super().__init__(reason)
        self.code = code
        self.detail = detail


def _halt_on(code: int, what: str, faults: Sequence[str]) -> None:
    if faults:
        more = f"; and {len(faults) - _FAULTS_NAMED} more" * (len(faults) > _FAULTS_NAMED)
        raise Halt(code, f"{what}: {'; '.join(faults[:_FAULTS_NAMED])}{more}")


@dataclass(frozen=True)
class Inspection:
    """A parcel of the batch as it is stored. A figure with no record has None for its file."""

    sha256: str
    faults: list[str]
    figures: dict[str, str | None]


@dataclass
class Run:
    db: Database
    blobs: Blobs
    folder: Path
    now: Clock
    policy: Policy
    flex: FlexSettings
    span: store.Span
    console_url: str
    _passed: dict["Gate", str] = field(default_factory=dict)

    def require(self, last: "Gate") -> str:
        """Pass every gate up to this one, once a run, and give its finding.

        Each step calls this, because Dagster ignores a failed upstream step or check when a later
        asset is materialised alone.
        """
        for gate in GATES[: GATES.index(last) + 1]:
            if gate not in self._passed:
                self._passed[gate] = gate(self)
        return self._passed[last]

    def fetch_body(self, parcel_id: str) -> str:
        return self.db.call(store.read_body, parcel_id)

    @cached_property
    def days(self) -> list[Day]:
        with self.db.transaction() as tx:
            tx.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            inputs = gather_inputs(tx, self.span, self.policy, self.flex, self.console_url)
        return open_days(inputs, self.fetch_body)

    @cached_property
    def inspections(self) -> dict[str, Inspection]:
        batch = [parcel.parcel_id for day in self.days for parcel in day.batch]
        with self.db.connection() as connection:
            return {parcel_id: _inspect(connection, parcel_id) for parcel_id in batch}


Gate = Callable[[Run], str]


def _inspect(tx: Tx, parcel_id: str) -> Inspection:
    stored = library.read_one(tx, parcel_id)
    paths = find_figure_paths(stored.text.partition("\n---\n")[2])
    files = {one.path: one.sha256 for one in library.read_figures(tx, parcel_id)} if paths else {}
    return Inspection(stored.sha256, stored.find_faults(), {p: files.get(p) for p in paths})


def store_can_be_written(run: Run) -> str:
    try:
        with run.db.connection() as connection, draft(run.folder) as file:
            store.try_writing(connection)
            file.write(b"\n")
            file.flush()
    except (psycopg.Error, OSError) as fault:
        raise Halt(UNWRITABLE, f"The store cannot be written: {describe(fault)}") from None
    return "The signal tables and the reports folder can be written."


def batch_can_be_read(run: Run) -> str:
    try:
        bodiless = run.db.call(store.find_bodiless, widen(run.span, run.policy))
    except psycopg.Error as fault:
        raise Halt(UNREADABLE, f"The parcels cannot be read: {describe(fault)}") from None
    _halt_on(UNREADABLE, "These parcels have no body", bodiless)
    return "Every parcel of the batch, and of the days that it looks back on, has its body."


def book_is_fresh(run: Run) -> str:
    """Judges the last day. An earlier gap can never be waited out, so its report is labelled."""
    day = run.span[1]
    with run.db.connection() as connection:
        if not book_gate.has_broker(connection, run.flex):
            return "No broker is configured: the report holds the research half."
        verdict = book_gate.judge_day(connection, day, run.now(), run.flex.calendar)
        if verdict.ok:
            return verdict.reason
        if book_gate.precedes_the_book(connection, day):
            return "These days precede the first statement: the report holds the research half."
    raise Halt(verdict.code, f"The book is not fresh ({verdict.gate}). {verdict.reason}")


def batch_conforms(run: Run) -> str:
    faults = [f"{name} ({one.faults[0]})" for name, one in run.inspections.items() if one.faults]
    _halt_on(NONCONFORMANT, "These parcels do not conform", faults)
    return f"{len(run.inspections)} parcels conform."


def figures_are_present(run: Run) -> str:
    """A parcel that has since been superseded cannot be mended, so it must not halt every run."""
    kept = (one.parcel_id for day in run.days for one in day.batch if not one.superseded_date)
    figures = {
        f"{path} of {name}": file
        for name in kept
        for path, file in run.inspections[name].figures.items()
    }
    absent = [name for name, file in figures.items() if not (file and run.blobs.exists(file))]
    what = (
        "Figures are missing; to make them again, launch the job research in Dagster"
        " (`viska run research`) or press Convert again on a note's page (`viska parcel revise`)"
    )
    _halt_on(FIGURE_MISSING, what, absent)
    return f"{len(figures)} figures are present."


def quotes_are_verbatim(run: Run) -> str:
    """Covers the stored rows, and whatever this run is about to print."""
    claims: dict[str, set[tuple[str, int, str]]] = defaultdict(set)
    for day in run.days:
        for signal in day.signals:
            claims[signal.parcel_id].add((signal.signal_id, signal.offset, signal.quote))
    wrong = []
    with run.db.connection() as connection:
        for parcel_id, signal_id, offset, quote in store.read_quotes(connection, run.span):
            claims[parcel_id].add((signal_id, offset, quote))
        for parcel_id, quotes in sorted(claims.items()):
            body = store.read_body(connection, parcel_id)
            wrong += [
                f"{signal_id} in {parcel_id}"
                for signal_id, offset, quote in sorted(quotes)
                if not (quote and offset >= 0 and body.startswith(quote, offset))
            ]
    _halt_on(MISQUOTED, "These quotes are not at their offsets", wrong)
    return f"{sum(map(len, claims.values()))} quotes stand at their offsets."


def _replay(pin: regression.Pin, *, may_differ: bool = False) -> tuple[dict[str, str], list[str]]:
    """The reports that a pin gives now, and how they differ from those that it holds."""
    try:
        again = regression.recompute(pin.frozen)
    except ValidationError:
        reason = f"Nothing is delivered: the inputs of {pin.name} cannot be read. Pin it again."
        raise Halt(REGRESSED, reason) from None
    diff = list(regression.find_differences(pin, again))
    if diff and not may_differ:
        abridged = " ".join([line[:200] for line in diff if not line.startswith("@@")][:5])
        reason = (
            f"Nothing is delivered: {pin.name} no longer gives the same bytes. "
            f"`viska signals check` shows the whole diff. {abridged}"
        )
        raise Halt(REGRESSED, reason, "\n".join(diff))
    return again, diff


def say_renewed(day: date) -> str:
    return (
        f"The pin of {day} was made under earlier rules, which gave other reports, and is pinned "
        "afresh; `signal_pins.change` has the diff."
    )


def compare_pins(db: Database) -> str:
    """The built-in pin vouches for a new edition of the rules, so it goes first."""
    shipped, edition = regression.read_shipped(), regression.read_edition()
    _replay(shipped)
    same, renewed = [shipped.name], []
    with db.transaction() as tx:
        for day, frozen, files, made_under in store.read_pins(tx):
            pin = regression.Pin(f"the pin of {day}", frozen, files)
            again, diff = _replay(pin, may_differ=made_under != edition)
            if made_under != edition:
                store.renew_pin(tx, day, again, edition, "\n".join(diff))
            if diff:
                renewed.append(say_renewed(day))
            else:
                same.append(pin.name)
    return " ".join([f"The same bytes came from {' and '.join(same)}.", *renewed])


def pins_hold(run: Run) -> str:
    return compare_pins(run.db)


GATES: tuple[Gate, ...] = (
    store_can_be_written,
    batch_can_be_read,
    book_is_fresh,
    batch_conforms,
    figures_are_present,
    quotes_are_verbatim,
    pins_hold,
)
