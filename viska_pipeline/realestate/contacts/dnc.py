"""`viska ingest dnc`: bars what a file lists, and dates what it clears."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from datetime import date, datetime
from functools import partial
from pathlib import Path

from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.parsing.tables import Row, Table
from viska_pipeline.realestate.contacts import dnc_changes, dnd
from viska_pipeline.realestate.contacts.dnc_files import DncSheet, KnownHeaders, spot_date
from viska_pipeline.realestate.leads import claims, routing, store

ListReader = Callable[[Path, str, Container[str]], Iterator[tuple[str, Table]]]
_Exchanges = Mapping[str, bytearray]

WORKFLOW = "dnc"
OUTCOMES = ("suppressed", "clear", "unscreened", "unreadable")
_UNDATED = (
    "its listed numbers are suppressed, but it clears none without a date: add a Scrub Date "
    "column, or put the date in its name (national-2026-08-20.csv), and load it again"
)

_AMBIGUOUS = (
    "its additions are suppressed, but it renews no scrub, as its dates could be day or month "
    "first: write them as YYYY-MM-DD, and load it again"
)
# Gives how many numbers were not listed before.
_ADD_HITS = """
    with hits as (
        select exchange collate "C", bits::bit(10000) as listed
        from unnest(%b::text[], %b::text[]) as given (exchange, bits)
    ), news as (
        select exchange, coalesce(hits.listed & ~known.listed, hits.listed) as listed
        from hits left join dnc_registry as known using (exchange)
    ), added as (
        insert into dnc_registry as known select * from news where bit_count(listed) > 0
        on conflict (exchange) do update set listed = known.listed | excluded.listed
    )
    select sum(bit_count(listed))::bigint from news"""


def handle(arrival: Arrival, read_lists: ListReader, now: datetime, tx: Tx) -> Outcome:
    assert arrival.path
    load = _Load(tx, arrival, now)
    with routing.tuned_for_bulk():
        for name, table in read_lists(arrival.path, arrival.name, KnownHeaders()):
            load.add(name, table)
        return load.finish()


def _find_cut_short(tx: Tx, exchanges: _Exchanges) -> set[str]:
    """The area codes of which a download lacks far more than the registry ever drops."""
    given: Counter[str] = Counter()
    for exchange, bits in exchanges.items():
        given[exchange[:5]] += int.from_bytes(bits).bit_count()
    query = """select left(exchange, 5), sum(bit_count(listed))::bigint from dnc_registry
        where left(exchange, 5) = any(%s) group by 1"""
    stored = tx.execute(query, [list(given)])
    return {area for area, known in stored if known - given[area] > max(known * 0.3, 100)}


class _Load:
    def __init__(self, tx: Tx, arrival: Arrival, now: datetime) -> None:
        self._tx, self._arrival, self._now = tx, arrival, now
        self._rows = Counter(dict.fromkeys(OUTCOMES, 0))
        self._counters: Counter[str] = Counter()
        self._read_as: dict[str, None] = {}
        self._remarks: dict[str, None] = {}
        self._first_unreadable: str | None = None
        self._undated = self._set_aside = self._ambiguous = False
        self._cut_short: set[str] = set()
        self._trusted = "scrub_date" in claims.find_trusted(arrival)

    def add(self, name: str, table: Table) -> None:
        sheet = DncSheet(table, name, self._now.date())
        read_as = f"a {sheet.registry} scrub" if sheet.registry else "your own suppression list"
        if table.hidden:
            self._remarks[f"its hidden sheet {table.sheet!r} was read too, and clears none"] = None
        if not sheet.lists_hits:
            self._add_verdicts(table, sheet)
        elif sheet.change_column is not None:
            read_as = f"the {sheet.registry} registry's changes"
            self._add_changes(table, sheet, sheet.change_column)
        elif (found := self._add_hits(table, sheet, sheet.list_rows())) and sheet.is_whole_registry:
            areas = {exchange[:5] for exchange in found}
            whose = "national registry" if sheet.registry == "national" else "Texas list"
            read_as = f"the {whose} for {len(areas)} area code(s)"
            self._undated |= not sheet.date
            if sheet.registry == "national" and (short := _find_cut_short(self._tx, found)):
                areas -= short
                self._cut_short |= short
            if sheet.date:
                self._date(dict.fromkeys(areas, sheet.date), sheet)
        self._read_as[f"{read_as} of {sheet.date}" if sheet.date else read_as] = None

    def _add_changes(self, table: Table, sheet: DncSheet, column: int) -> None:
        """Bar what was added. An area code is current as of its last change, if none is missing."""
        written: defaultdict[str, set[str]] = defaultdict(set)
        unreadable = self._rows["unreadable"]

        def list_additions() -> Iterator[Row]:
            for row in sheet.list_rows():
                change = dnc_changes.read_change("".join(row.cells[column : column + 1]))
                if not (change and (phones := sheet.read_phones(row.cells))):
                    self._rows["unreadable"] += 1
                    self._first_unreadable = self._first_unreadable or table.locate(row)
                    continue
                written[phones[0][0][:5]].add(spot_date(" | ".join(row.cells)))
                if change == "added":
                    yield row
                else:
                    self._rows["unscreened"] += 1
                    self._remarks["its deletions bar nobody, and lift no bar"] = None

        self._add_hits(table, sheet, list_additions())
        read = dnc_changes.read_days(set().union(*written.values()), self._now.date())
        if read is None:
            self._ambiguous = True
            return
        days = {area: set(map(read.__getitem__, texts)) for area, texts in written.items()}
        first = {area: min(each) for area, each in days.items() if date.max not in each}
        is_whole = self._rows["unreadable"] == unreadable and not table.hidden
        continued = dnc_changes.find_continued(
            self._tx, str(sheet.registry), first if is_whole else {}
        )
        self._date({area: max(days[area]) for area in continued}, sheet)
        if behind := len(days) - len(continued):
            remark = f"it renews no scrub for {behind} area code(s): load their full list"
            self._remarks[remark] = None

    def _add_hits(self, table: Table, sheet: DncSheet, rows: Iterable[Row]) -> _Exchanges:
        """Set each number's bit in `dnc_registry`, and give the exchanges."""
        exchanges: defaultdict[str, bytearray] = defaultdict(partial(bytearray, 10_000 // 8))
        for batch in routing.in_batches(rows):
            self._rows["suppressed"] += len(batch)
            for row in batch:
                digits = "".join(row.cells)
                # Ten digits in an exchange that was met before need no more reading.
                if len(digits) == 10 and digits.isdecimal() and f"+1{digits[:6]}" in exchanges:
                    phones = [f"+1{digits}"]
                elif not (phones := [phone for phone, _ in sheet.read_phones(row.cells)]):
                    self._rows.update(suppressed=-1, unreadable=1)
                    self._first_unreadable = self._first_unreadable or table.locate(row)
                for phone in phones:
                    line = int(phone[-4:])
                    exchanges[phone[:-4]][line >> 3] |= 128 >> (line & 7)
            self._arrival.progress(self._rows.total(), max(table.about_rows, self._rows.total()))
        for some in routing.in_batches(sorted(exchanges)):
            self._counters["dnc_marked"] += value(
                self._tx, _ADD_HITS, [some, [f"x{exchanges[each].hex()}" for each in some]]
            )
        return exchanges

    def _add_verdicts(self, table: Table, sheet: DncSheet) -> None:
        for batch in routing.in_batches(sheet):
            unproved = {} if self._trusted else {"clear": "unscreened"}
            self._rows.update(unproved.get(line.outcome, line.outcome) for _, line in batch)
            barred = {entry for _, line in batch for entry in line.barred}
            self._counters["dnc_marked"] += store.add_suppressions(
                self._tx, barred, self._arrival.name, self._now
            )
            cleared: dict[str, date] = {}
            for row, line in batch:
                if line.outcome == "unreadable" and not self._first_unreadable:
                    self._first_unreadable = table.locate(row)
                if day := line.scrub_date:
                    for phone in line.screened:
                        cleared[phone] = max(day, cleared.get(phone, day))
                self._undated |= bool(line.screened) and line.outcome == "unscreened"
            self._date(cleared, sheet)
            self._arrival.progress(self._rows.total(), max(table.about_rows, self._rows.total()))

    def _date(self, scrubs: dict[str, date], sheet: DncSheet) -> None:
        if scrubs and not self._trusted:
            self._set_aside = True
        elif scrubs:
            self._tx.execute(
                """insert into dnc_scrubs as old
                select covers, %s, day, %s from unnest(%b::text[], %b::date[]) as new (covers, day)
                on conflict (covers, registry) do update
                set scrub_date = excluded.scrub_date, inbox_id = excluded.inbox_id
                where excluded.scrub_date > old.scrub_date""",
                [sheet.registry, self._arrival.id, list(scrubs), list(scrubs.values())],
            )
            self._counters["numbers_scrubbed"] += len(scrubs)

    def finish(self) -> Outcome:
        rows, tx = self._rows, self._tx
        if rows.total() == rows["unreadable"]:
            raise Refused(f"{self._arrival.name} holds no phone number or email address")
        routing.redecide(tx, store.find_outdated(tx), self._arrival.name, self._now)
        dnd.queue_listed(tx, self._now)
        events.count(tx, WORKFLOW, self._counters, self._now)
        remarks = [f"read as {' and '.join(self._read_as)}", *self._remarks]
        if self._first_unreadable:
            remarks.append(f"{rows['unreadable']:,} unreadable, first at {self._first_unreadable}")
        if self._set_aside:
            remarks.append(claims.set_aside(tx, self._arrival, {"scrub_date"}))
            return Outcome(rows, reason="; ".join(remarks))
        if short := ", ".join(sorted(area[2:] for area in self._cut_short)):
            remarks.append(
                f"it lacks much of what is listed in area code {short}, so it may be cut short,"
                " and clears no number there: download it again"
            )
            return Outcome(rows, status="parked", reason="; ".join(remarks))
        if self._ambiguous:
            return Outcome(rows, status="parked", reason="; ".join([*remarks, _AMBIGUOUS]))
        # Parked, so that the same bytes are read again under a dated name.
        if self._undated and not self._counters["numbers_scrubbed"]:
            return Outcome(rows, status="parked", reason="; ".join([*remarks, _UNDATED]))
        if self._undated:
            remarks.append("rows without a readable, past date stay unscreened")
        return Outcome(rows, reason="; ".join(remarks))
