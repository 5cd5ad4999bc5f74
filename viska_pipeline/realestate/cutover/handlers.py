"""Imports one export, or a workbook of them, in one transaction. It contacts nobody."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.digests import digest
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.parsing.cells import read_text
from viska_pipeline.core.parsing.tables import Row, Table, TableReader
from viska_pipeline.realestate.contacts import bulk, people
from viska_pipeline.realestate.contacts.identity import Identity
from viska_pipeline.realestate.cutover import store
from viska_pipeline.realestate.cutover.exports import (
    KIND,
    MAPPING_FILE,
    Exports,
    Sheet,
    read_mappings,
)
from viska_pipeline.realestate.cutover.rows import (
    DISQUALIFIED,
    Mark,
    RowReader,
    is_set,
    is_ticked,
    judge_lead,
)
from viska_pipeline.realestate.filings import rules as filing_rules
from viska_pipeline.realestate.filings import store as filing_store
from viska_pipeline.realestate.filings.reading import index
from viska_pipeline.realestate.filings.recording import Recorder
from viska_pipeline.realestate.filings.records import Received
from viska_pipeline.realestate.filings.sources.registry import Registry
from viska_pipeline.realestate.leads.claims import BY_SENDER, CLAIMS
from viska_pipeline.realestate.leads.importing import import_tables
from viska_pipeline.realestate.leads.layouts import Catalogue, ColumnPreview, preview
from viska_pipeline.realestate.leads.marks import hold, settle_outcomes
from viska_pipeline.realestate.leads.records import Source
from viska_pipeline.realestate.leads.routing import apply_criteria, redecide
from viska_pipeline.realestate.leads.settings import Criteria
from viska_pipeline.realestate.leads.store import take_turn
from viska_pipeline.realestate.outreach import adopting, doubts

UNNAMED = (
    "its name does not say which export it is. Put one of these in the name of the file, its"
    " sheet or its folder: filings, leads, poisoned, opt-outs, statuses, logbook, history"
)
# How the old system marks a row of master whose house was found to be listed.
_STAMP = "ZILLOW_DQ"
_OWN_FIELDS = ("crm_id", "imported", "good_to_process")


@dataclass(frozen=True)
class Preview:
    sheet: str
    export: str | None
    columns: list[ColumnPreview]


@dataclass(frozen=True)
class CutoverHandlers:
    read_tables: TableReader
    mapping_file: Path
    catalogue: Callable[[], Catalogue]
    criteria: Criteria
    registry: Registry
    clock: Clock

    def handle(self, arrival: Arrival) -> Apply:
        assert arrival.path
        # An imported reply or consent lets a number be texted.
        if arrival.meta.get(BY_SENDER):
            raise Refused("an export needs the operator's token; use the Import page instead")
        mappings, catalogue = read_mappings(self.mapping_file), self.catalogue()
        exports = Exports(mappings, catalogue)
        tables = self.read_tables(arrival.path, arrival.name, exports)

        def apply(tx: Tx) -> Outcome:
            take_turn(tx)
            apply_criteria(tx, self.criteria, self.clock())
            run = _Import(tx, arrival, self.clock())
            for table in tables:
                sheet = exports.recognise(table, arrival.name, arrival.meta.get("folder", ""))
                if not sheet:
                    run.remarks.append(f"sheet {table.sheet!r} is no export, and was passed over")
                    continue
                run.read_as.append(sheet.export)
                if sheet.export == "leads":
                    run.add_leads(sheet, catalogue)
                elif sheet.export == "filings":
                    run.filings += _read_filings(sheet, self.registry)
                else:
                    run.add_rows(sheet, mappings.timezone)
            if not run.read_as:
                raise Refused(UNNAMED)
            return run.finish(self.registry)

        return apply

    def preview(self, path: Path) -> Iterator[Preview]:
        catalogue = self.catalogue()
        exports = Exports(read_mappings(self.mapping_file), catalogue)
        for table in self.read_tables(path, path.name, exports):
            sheet = exports.recognise(table, path.name, path.absolute().parent.name)
            columns = _preview_columns(sheet, table, catalogue) if sheet else []
            yield Preview(table.sheet or path.name, sheet.export if sheet else None, columns)


def _preview_columns(sheet: Sheet, table: Table, catalogue: Catalogue) -> list[ColumnPreview]:
    meanings = {at: name for name, columns in sheet.fields.items() for at in columns}
    if sheet.export == "filings":
        meanings = {at: index.field_of(h) or "extra" for at, h in enumerate(sheet.table.headers)}
    elif sheet.export == "leads":
        own = {at: name for at, name in meanings.items() if name in _OWN_FIELDS}
        if (at := _find_status(sheet)) is not None:
            own[at] = "status"
        columns = preview(sheet.table, catalogue).columns
        meanings = {at: column.meaning for at, column in enumerate(columns)} | own
    return [
        ColumnPreview(
            header,
            meanings.get(at, "extra"),
            next(filter(None, (row.cells[at] for row in table.sample)), ""),
        )
        for at, header in enumerate(table.headers)
    ]


def _find_status(sheet: Sheet) -> int | None:
    """A vendor's list may have a `Status` too. The old system's holds ticks and crosses."""
    if (at := sheet.table.find_column("status")) is None or "good_to_process" in sheet.fields:
        return at
    cells = [row.cells[at] for row in sheet.table.sample]
    marked = (is_ticked(cell) or judge_lead(cell, None, is_handoff=False) for cell in cells)
    return at if any(marked) else None


def _read_filings(sheet: Sheet, registry: Registry) -> Iterator[Received]:
    hint = registry.read_hint(sheet.label)
    typed = hint.doc_type or "doc_type" in map(index.field_of, sheet.table.headers)
    if not (typed and index.is_index(sheet.table.headers)):
        raise Refused(
            "filings need a type, and a party or a property. Name those columns under"
            " [columns.filings] in cutover.toml, and press Retry (`viska cutover preview`)"
        )
    for received in list(index.read_index(sheet.table, registry, hint)):
        filing_rules.identify(received.filing, digest(received.cells, hint.county))
        yield received


class _Import:
    def __init__(self, tx: Tx, arrival: Arrival, now: datetime) -> None:
        self._tx, self._arrival, self._now = tx, arrival, now
        self._source = Source(arrival.name, arrival.id)
        self._counts: Counter[str] = Counter()
        self._rows_in = 0
        self._faults: list[str] = []
        self._stated: set[Mark] = set()
        self._doubts: list[tuple[Identity, str]] = []
        self.read_as: list[str] = []
        self.remarks: list[str] = []
        self.filings: list[Received] = []

    def add_leads(self, sheet: Sheet, catalogue: Catalogue) -> None:
        """Each is judged afresh, but one that was held back or imported stays so."""
        tx, fields = self._tx, sheet.fields
        crm_ids, flags = fields.get("crm_id", ()), fields.get("imported", ())
        verdicts = _find_status(sheet), next(iter(fields.get("good_to_process", ())), None)
        held: defaultdict[str, list[int]] = defaultdict(list)
        imported: list[int] = []

        def watch(rows: Iterator[Row]) -> Iterator[Row]:
            for row in rows:
                if all_held or _STAMP in "".join(row.cells):
                    held[DISQUALIFIED].append(row.line)
                elif reason := judge(*(None if at is None else row.cells[at] for at in verdicts)):
                    held[reason].append(row.line)
                if any(read_text(row.cells[at]) for at in crm_ids) or any(
                    is_set(row.cells[at]) for at in flags
                ):
                    imported.append(row.line)
                yield row

        all_held, judge = sheet.is_disqualified, partial(judge_lead, is_handoff=sheet.is_handoff)
        table = replace(sheet.table, rows=watch(sheet.table.rows))
        done = import_tables(
            tx,
            [table],
            catalogue,
            self._source,
            "",
            self._now,
            progress=self._arrival.progress,
            trusted=CLAIMS,
        )
        store.mark_imported(tx, store.find_leads(tx, imported), self._arrival.id)
        for reason, lines in sorted(held.items(), reverse=True):
            hold(tx, lead_ids := store.find_leads(tx, lines), "disqualified", reason)
            redecide(tx, lead_ids, store.SOURCE, self._now)
            self.remarks.append(f"{len(lines):,} row(s) are set aside as {reason}")
        self._rows_in += done.rows_in
        self.remarks += filter(None, [done.remark])

    def add_rows(self, sheet: Sheet, zone: tzinfo) -> None:
        tx, inbox_id, table = self._tx, self._arrival.id, sheet.table
        reader = RowReader(sheet, zone)
        if unread := sheet.list_unread():
            self.remarks.append(
                f"not read: {', '.join(unread)}. If one matters, name it in {MAPPING_FILE} and"
                " press Read again"
            )
        first_lines: dict[Mark, int] = {}
        read: list[tuple[int, bool, str | None]] = []

        def read_past() -> Iterator[adopting.Past]:
            for row in table.rows:
                reading = reader.read(row)
                self._doubts += reading.doubts
                for mark in reading.marks:
                    first_lines.setdefault(mark, row.line)
                read.append((row.line, bool(reading.marks), reading.fault))
                if reading.fault:
                    self._faults.append(f"{table.locate(row)}: {reading.fault}")
                if not len(read) % 5000:
                    self._arrival.progress(len(read), max(table.about_rows, len(read)))
                yield from reading.past

        added = adopting.add_history(tx, read_past(), inbox_id, self._now)
        self._stated.update(first_lines)
        new = store.add_marks(tx, first_lines, inbox_id)
        if sheet.export != "history":
            added.update(first_lines[mark] for mark in new)
        bulk.take_over(tx, [str(m.contact) for m in new if m.mark == "taken_over"], self._now)

        def judge(line: int, marked: bool, fault: str | None) -> str:
            sound = "added" if line in added else "known" if marked else "unmarked"
            return "unreadable" if fault else sound

        store.add_rows(tx, ((inbox_id, table.sheet, r[0], judge(*r), r[2]) for r in read))
        self._rows_in += len(read)

    def finish(self, registry: Registry) -> Outcome:
        tx, inbox_id = self._tx, self._arrival.id
        if self.filings:
            Recorder(tx, registry.types, self._source, self._now, None).record(
                self.filings, inbox_id
            )
            self._counts.update(filing_store.count_outcomes(tx, inbox_id))
            self._rows_in += len(self.filings)
        self._counts.update(store.count_outcomes(tx, inbox_id))
        if returning := store.apply_marks(tx, self._stated, self._now):
            self.remarks.append(
                f"it opts out {returning:,} phone(s) or email(s) whose opt-out you had lifted"
            )
        self._counts.update(settle_outcomes(tx, inbox_id))
        for who, words in self._doubts:
            contact, key = people.identify(tx, who, self._now), f"{KIND}:{digest(who, words)}"
            doubts.add(tx, contact, store.SOURCE, words, self._now, key=key)
        if self._doubts:
            self.remarks.append(
                f"{len(self._doubts):,} doubtful replies hold their senders for you"
            )
        if self._faults:
            fault = (
                f"{len(self._faults):,} row(s) could not be read; correct them and import the"
                f" file again. The first: {'; '.join(self._faults[:5])}"
            )
            self.remarks.append(fault)
            incident = errors.Incident("realestate", KIND, "unreadable", fault, "error", inbox_id)
            errors.report(tx, incident, self._now)
        read_as = f"read as {', '.join(dict.fromkeys(self.read_as))}"
        return Outcome(self._counts, self._rows_in, reason="; ".join([read_as, *self.remarks]))
