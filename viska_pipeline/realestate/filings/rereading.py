"""Puts a new reading of a stored file in the place of the old one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import orjson

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Arrival
from viska_pipeline.realestate.filings import fields, records, review, rules, sense, store
from viska_pipeline.realestate.filings.legal import parse_legal
from viska_pipeline.realestate.filings.reading.arrivals import ArrivalReader, Reading
from viska_pipeline.realestate.filings.recording import Recorder
from viska_pipeline.realestate.filings.records import Filing
from viska_pipeline.realestate.filings.revising import REREAD
from viska_pipeline.realestate.filings.settings import REREADS

_READ = (
    *records.LABELS,
    *("release", "instrument_number", "cause_number", "refers_to", "filed_date", "parties"),
    *("parcel_id", "read_by", "identity", "owner_keys", "evidence", "doubts", "pages"),
    *("stated_key", "office_keys"),
)
# What tells one filing of a file from the rest, surest first.
_MARKS: tuple[Callable[[Filing], Hashable], ...] = (
    lambda filing: filing.identity,
    lambda filing: tuple(filing.pages[:1]),
    lambda filing: parse_legal(filing.legal_description),
    lambda filing: tuple(filing.owner_keys[:1]),
    lambda filing: filing.stated_address,
    lambda filing: filing.amount_cents,
)


def queue(tx: Tx, filing_ids: Sequence[int], now: datetime) -> list[int]:
    """Ask for the files of these filings, or of all, to be read again. Gives the requests' ids."""
    # An old tax roll would undo a newer one.
    query = """select distinct r.inbox_id from filing_rows as r join lis_pendens using (filing_id)
        where read_by <> 'tax roll' and (%s or filing_id = any(%s)) order by 1"""
    originals = tx.execute(query, [not filing_ids, list(filing_ids)]).fetchall()
    waiting = "select id, name from inbox where kind = %s and status = 'pending'"
    asked = {name: request for request, name in tx.execute(waiting, [REREADS])}
    for (original,) in originals:
        if (name := f"arrival {original}") not in asked:
            body = orjson.dumps({"arrival": original})
            asked[name] = inbox.add(tx, inbox.envelope(REREADS, now, body=body, name=name))
    return [asked[f"arrival {original}"] for (original,) in originals]


def load_original(tx: Tx, inbox_id: int, locate: Callable[[str], Path]) -> Arrival | None:
    """None when it is no longer stored, or was a forgotten person's."""
    query = """select id, kind, source, event_id, name, meta, received_at, attempts, body, blob
        from inbox where id = %s and not exists (
            select from filing_rows as r join lis_pendens using (filing_id)
            where r.inbox_id = inbox.id and starts_with(identity, %s))"""
    for row in rows(tx, query, [inbox_id, records.FORGOTTEN]):
        path = locate(row["blob"]) if row["blob"] else None
        if path.exists() if path else row["body"]:
            return Arrival(**row, path=path)
    return None


def pair(old: Sequence[Filing], new: Sequence[Filing]) -> dict[Filing, Filing]:
    """The stored filing that each new one is another reading of. Corrections go with it."""
    paired: dict[Filing, Filing] = {}
    for mark in _MARKS:
        taken = set(paired.values())
        olds = _group((f for f in old if f not in taken), mark)
        for key, news in _group((f for f in new if f not in paired), mark).items():
            if key and len(olds[key]) == len(news) == 1:
                paired[news[0]] = olds[key][0]
    taken = set(paired.values())
    rest = [f for f in old if f not in taken], [f for f in new if f not in paired]
    if len(rest[0]) == len(rest[1]):
        paired |= dict(zip(rest[1], rest[0], strict=True))
    return paired


def _group(
    filings: Iterable[Filing], mark: Callable[[Filing], Hashable]
) -> defaultdict[Hashable, list[Filing]]:
    groups = defaultdict(list)
    for filing in filings:
        groups[mark(fields.undo_overruling(filing))].append(filing)
    return groups


def replace_reading(
    tx: Tx, recorder: Recorder, reader: ArrivalReader, original: Arrival, reading: Reading
) -> dict[str, int]:
    """Gives how many of the file's filings changed, stayed as they were, or are new."""
    firsts = _join_repeats(reading)
    new = list(dict.fromkeys(firsts))
    # A document is the authority on its filing, and an index row only where there is none.
    which = "document_id = %s" if reading.is_document else "document_id is null and inbox_id = %s"
    of_file = "filing_id in (select filing_id from filing_rows where inbox_id = %s)"
    own = store.load(tx, f"{of_file} and {which}", [original.id, original.id])
    was_legible = any(f.status != "error" and not f.corrections for f in own)
    if was_legible and all(f.status == "error" for f in new):
        raise Refused(f"it can no longer be read, so its filings stand: {new and new[0].reason}")
    paired, revised = pair(own, new), []
    for filing, old in paired.items():
        if _differs(old, filing):
            _take_reading(old, _add_index_rows(tx, reader, original, old, filing))
            revised.append(old)
    for lost in set(own) - set(paired.values()):
        if not lost.corrections and lost.status != "skipped":
            lost.doc_type, lost.doubts = None, {}
            revised.append(lost.set_aside("skipped", "reading its file again found no such filing"))
    last_change = review.find_last_change(tx)
    recorder.settle(revised, {}, REREAD)
    unpaired = set(new) - paired.keys()
    rest = [item for item in reading.received if item.filing in unpaired]
    landed = recorder.take_in(rest, original.id)
    homes = paired | {item.filing: home for item, (home, _) in zip(rest, landed, strict=True)}
    found = [(homes[f], item.cells) for f, item in zip(firsts, reading.received, strict=True)]
    _recount(tx, original.id, found, reading)
    query = (
        f"select count(distinct filing_id) from filing_changes where change_id > %s and {of_file}"
    )
    changed = value(tx, query, [last_change, original.id])
    added = [(home.filing_id, home.lead_id) for home, is_new in landed if is_new]
    note = "it had been missed, or taken for part of another filing"
    store.add_changes(
        tx, [(f, REREAD, "lead_id", None, to and str(to), note, recorder.now) for f, to in added]
    )
    return {"changed": changed, "unchanged": max(len(own) - changed, 0), "added": len(added)}


def _join_repeats(reading: Reading) -> list[Filing]:
    """For each row or document, the first sight of its filing, with what the later ones add."""
    seen: defaultdict[str, list[Filing]] = defaultdict(list)
    firsts = []
    for filing, _, _ in reading.received:
        if reading.is_document:
            sense.note_buildings(filing)
        first = next((f for f in seen[filing.identity] if rules.is_same_document(f, filing)), None)
        if first:
            rules.merge(first, filing)
        else:
            seen[filing.identity].append(filing)
        firsts.append(first or filing)
    return firsts


def _differs(old: Filing, new: Filing) -> bool:
    return any(getattr(old, name) != getattr(new, name) for name in _READ)


def _add_index_rows(
    tx: Tx, reader: ArrivalReader, original: Arrival, old: Filing, new: Filing
) -> Filing:
    """What other files' rows had added to a filing must not go with its old reading."""
    query = """select cells from filing_rows
        where filing_id = %s and inbox_id <> %s and cells <> '{}' order by inbox_id, position"""
    if cells := [row for (row,) in tx.execute(query, [old.filing_id, original.id])]:
        read = fields.undo_overruling(old)
        body = orjson.dumps({"rows": cells, "county": read.county, "doc_type": read.doc_type})
        posted = replace(original, path=None, body=body, meta={})
        for item in reader.read(posted, original.received_at).received:
            rules.merge(new, item.filing)
    return new


def _take_reading(old: Filing, new: Filing) -> None:
    for name in _READ:
        setattr(old, name, getattr(new, name))
    if old.reason != records.CONFIDENTIAL and not (old.is_signal and new.is_signal):
        old.status, old.reason = new.status, new.reason
    if old.status == "error" and old.corrections:
        old.status = "needs_address"
    old.as_read = {}
    fields.correct(old, old.corrections.copy())


def _recount(
    tx: Tx, inbox_id: int, found: list[tuple[Filing, dict[str, str] | None]], reading: Reading
) -> None:
    """Write the file's rows and its receipt anew, so that the two still add up."""
    made = {f.filing_id: f for f in store.load(tx, "inbox_id = %s", [inbox_id])}
    lost = made.keys() - {filing.filing_id for filing, _ in found}
    found = found + [(made[each], None if reading.is_document else {}) for each in sorted(lost)]
    received = []
    for position, (filing, cells) in enumerate(found, 1):
        first = made.pop(filing.filing_id, None)
        outcome = first.status if first else "merged"
        received.append((inbox_id, position, filing.filing_id, outcome, cells))
    tx.execute("delete from filing_rows where inbox_id = %s", [inbox_id])
    store.add_rows(tx, received)
    counts = dict.fromkeys(records.OUTCOMES, 0) | Counter(row[3] for row in received)
    inbox.restate(tx, inbox_id, counts, is_done=any(filing.is_signal for filing, _ in found))
