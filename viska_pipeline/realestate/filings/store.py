"""The SQL of `lis_pendens` and of the rows that arrived for it."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import Any

import orjson

from viska_pipeline.core.database.db import Params, Tx, jsonb, rows, value
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.realestate.filings import records
from viska_pipeline.realestate.filings.fields import HOLD_A_PLACED_FILING
from viska_pipeline.realestate.filings.records import Candidate, Filing, Party
from viska_pipeline.realestate.leads import marks

_COLUMNS: tuple[str, ...] = Filing.__slots__
_NAMES = ", ".join(_COLUMNS)
_LIVE = "retired_at is null and status in ('complete', 'needs_address', 'needs_review')"
_NO_OPEN_ROW = """not exists (
    select from filing_rows as r join lis_pendens using (filing_id)
    where r.inbox_id = filing_rows.inbox_id and status <> 'complete')"""


def load(tx: Tx, condition: str, params: Params = None) -> list[Filing]:
    query = f"select {_NAMES} from lis_pendens where {condition}"
    found = (Filing(*row) for row in tx.execute(query, params, prepare=False))
    filings = sorted(found, key=lambda filing: filing.filing_id)
    for filing in filings:
        stored: Any = filing.parties
        filing.parties = [Party(**party) for party in stored]
        stored = filing.evidence
        filing.evidence = {name: list(map(_read_candidate, each)) for name, each in stored.items()}
    return filings


def _read_candidate(stored: dict[str, Any]) -> Candidate:
    return Candidate(**stored | {"boxes": [tuple(box) for box in stored["boxes"]]})


def load_known(tx: Tx, filings: Sequence[Filing]) -> list[Filing]:
    """The stored filings that these could be another sight of."""
    identities = [key for f in filings for key in (f.identity, records.forgotten_identity(f))]
    keys = [identities, [f.filename for f in filings if f.filename]]
    return load(tx, "identity = any(%s) or filename = any(%s)", keys)


def load_undecided(tx: Tx) -> list[Filing]:
    """The filings that wait for the operator to pick one of their `candidates`."""
    return load(tx, "status = 'needs_address' and retired_at is null and candidates <> '[]'")


def load_placed_by_roll(tx: Tx, counties: list[str]) -> list[Filing]:
    by_roll = "starts_with(reason, 'matched by') and retired_at is null and county = any(%s)"
    return load(tx, by_roll, [counties])


def _load_related(tx: Tx, filings: Sequence[Filing], condition: str) -> list[Filing]:
    if not filings:
        return []
    keys = {
        "numbers": list({number for f in filings for number in (f.identity, *f.refers_to)}),
        "causes": [f.cause_number for f in filings if f.cause_number],
        "owners": list({key for f in filings for key in f.owner_keys}),
    }
    # Comparing every row with whole arrays would take rows × keys.
    related = """filing_id in (
        select filing_id from lis_pendens where identity = any(%(numbers)s)
        union select filing_id from lis_pendens where cause_number = any(%(causes)s)
        union select filing_id from unnest(%(numbers)s::text[]) as key
            join lis_pendens on refers_to @> array[key]
        union select filing_id from unnest(%(owners)s::text[]) as key
            join lis_pendens on owner_keys @> array[key])"""
    return load(tx, f"{condition} and {related}", keys)


def load_unused_releases(tx: Tx, filings: Sequence[Filing]) -> list[Filing]:
    unused = """release = 'full' and status = 'skipped' and not exists (
        select from lis_pendens as ended where ended.retired_by = lis_pendens.filing_id)"""
    if not value(tx, f"select true from lis_pendens where {unused} limit 1"):
        return []
    return _load_related(tx, filings, unused)


def load_live(tx: Tx, releases: Sequence[Filing]) -> list[Filing]:
    return _load_related(tx, releases, _LIVE)


def take_ids(tx: Tx, count: int) -> list[int]:
    sequence = "pg_get_serial_sequence('lis_pendens', 'filing_id')"
    found = tx.execute(f"select nextval({sequence}) from generate_series(1, %s)", [count])
    return [filing_id for (filing_id,) in found]


def _json(content: object) -> str:
    return plain(orjson.dumps(content, default=lambda named: named._asdict()).decode())


def save(tx: Tx, filings: Sequence[Filing], inbox_id: int | None, now: datetime) -> None:
    """Insert or update. A filing keeps the arrival that first brought it."""
    if filings:
        tx.execute(
            f"""insert into lis_pendens ({_NAMES}, inbox_id, created_at, updated_at)
            select {_NAMES}, %s, %s, %s from jsonb_populate_recordset(null::lis_pendens, %s::jsonb)
            on conflict (filing_id) do update set updated_at = excluded.updated_at,
                {", ".join(f"{name} = excluded.{name}" for name in _COLUMNS)}""",
            [inbox_id or 0, now, now, _json(filings)],
        )


def forget_attempt(tx: Tx, inbox_id: int) -> None:
    """A parked arrival that is tried again starts afresh."""
    tx.execute("delete from filing_rows where inbox_id = %s", [inbox_id])
    tx.execute("delete from lis_pendens where status = 'error' and inbox_id = %s", [inbox_id])


def add_rows(tx: Tx, received: Iterable[tuple[int, int, int, str, dict[str, str] | None]]) -> None:
    """A document has no cells."""
    with tx.cursor().copy("copy filing_rows from stdin") as copy:
        for *row, cells in received:
            copy.write_row((*row, cells is None, None if cells is None else _json(cells)))


def add_changes(tx: Tx, changes: Sequence[tuple[Any, ...]]) -> None:
    query = """insert into filing_changes (filing_id, cause, field, was, became, note, changed_at)
        values (%s, %s, %s, %s, %s, %s, %s)"""
    if changes:
        tx.cursor().executemany(query, changes)


def count_outcomes(tx: Tx, inbox_id: int) -> dict[str, int]:
    query = "select outcome, count(*) from filing_rows where inbox_id = %s group by 1"
    return dict(tx.execute(query, [inbox_id]).fetchall())


def retire(
    tx: Tx, filing_ids: Collection[int], reason: str, by: int | None, now: datetime
) -> list[tuple[int, str]]:
    """Gives the lead and the type of each signal that ended."""
    return tx.execute(
        f"""update lis_pendens set retired_at = %s, updated_at = %s, retired_reason = %s,
            retired_by = %s where filing_id = any(%s) and {_LIVE} returning lead_id, doc_type""",
        [now, now, reason, by, list(filing_ids)],
    ).fetchall()


def list_live_ids(tx: Tx, county: str, doc_type: str) -> set[int]:
    query = f"""select filing_id from lis_pendens
        where (county, doc_type, read_by) = (%s, %s, 'tax roll') and {_LIVE}"""
    return {filing_id for (filing_id,) in tx.execute(query, [county, doc_type])}


def take_off_leads(tx: Tx, ended: Collection[tuple[int | None, str]], now: datetime) -> None:
    """Take each type off its lead's lists, unless another filing of that type still stands."""
    if not ended:
        return
    lists = tx.execute(
        """select lead_id, array_agg(replace(doc_type, '_', ' '))
        from jsonb_to_recordset(%s) as e (lead_id bigint, doc_type text)
        where not exists (
            select from filing_signals as s where (s.lead_id, s.doc_type) = (e.lead_id, e.doc_type))
        group by lead_id""",
        [jsonb([{"lead_id": lead_id, "doc_type": doc_type} for lead_id, doc_type in ended])],
    )
    marks.drop_lists(tx, dict(lists.fetchall()), now)


def withhold(tx: Tx, lead_ids: Sequence[int], reason: str, now: datetime) -> list[int]:
    """Set aside these leads' filings, and hold the leads. Gives the leads that had any."""
    if not lead_ids:
        return []
    withheld = tx.execute(
        """update lis_pendens set status = 'skipped', reason = %s, address = null, updated_at = %s
        where lead_id = any(%s) and status <> 'skipped' returning lead_id""",
        [reason, now, list(lead_ids)],
    )
    held = sorted({lead_id for (lead_id,) in withheld})
    marks.hold(tx, held, "disqualified", reason)
    return held


def adopt_lead_addresses(tx: Tx, now: datetime, lead_ids: list[int] | None = None) -> int:
    """Complete the filings whose lead has gained an address some other way."""
    return tx.execute(
        """update lis_pendens as f set candidates = '[]', updated_at = %s,
            status = case when doubts ?| %s or doubts ->> 'legal_description' ^@ %s
                then 'needs_review' else 'complete' end,
            reason = 'its lead was given an address', resolved_by = 'lead',
            address = concat_ws(', ', l.address, l.city, concat_ws(' ', l.state_code, l.zip))
        from leads as l where l.lead_id = f.lead_id and f.status = 'needs_address'
            and l.street_key is not null and l.doubt is null
            and (%s::bigint[] is null or l.lead_id = any(%s))""",
        [now, list(HOLD_A_PLACED_FILING), records.SEVERAL, lead_ids, lead_ids],
    ).rowcount


def list_finished_scans(tx: Tx) -> list[int]:
    """Arrivals that are kept in the landing folder although every filing in them is complete."""
    query = f"""select distinct inbox_id from filing_rows join inbox on id = inbox_id
        where keep_file and is_document and {_NO_OPEN_ROW}"""
    return [inbox_id for (inbox_id,) in tx.execute(query)]


def list_finished_downloads(tx: Tx, key: str | None = None) -> list[dict[str, Any]]:
    """The Drive files, or this one, whose every filing is complete, each with its stored copy."""
    query = f"""select distinct key, drive_id, blob
        from filing_downloads join filing_rows using (inbox_id) join inbox on id = inbox_id
        where drive_id is not null and trashed_at is null and key = coalesce(%s, key)
            and is_document and {_NO_OPEN_ROW}"""
    return rows(tx, query, [key])
