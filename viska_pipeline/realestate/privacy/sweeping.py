"""Searches every column of every table for what is left of the person, whoever's row it is."""

import json
import re
import uuid
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from psycopg import sql

from viska_pipeline.core.database.db import Tx, jsonb
from viska_pipeline.core.faults import Transient
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring.redact import MARK
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.vendors import paid
from viska_pipeline.realestate.leads.forgotten import REASON
from viska_pipeline.realestate.privacy.rules import GONE, Terms

# The fund's tables hold published research and its own accounts, and parcels never change.
_COLUMNS = r"""
select c.oid::regclass::text, attname, typname, exists (
    select from pg_index where indrelid = c.oid and indisunique and attnum = any(indkey)
)
from pg_class as c join pg_attribute on attrelid = c.oid join pg_type as t on t.oid = atttypid
where relkind = 'r' and attnum > 0 and not attisdropped and attgenerated = ''
    and relnamespace::regnamespace::text in ('public', 'observability')
    and relname !~ '^(okf_|signal_|research_|schema_migrations$|sql_roles$)'
    and typname in ('text', 'varchar', '_text', 'json', 'jsonb', 'bytea')
order by 1, attnum
"""
# A row here is a copy of something, and goes whole. Any other may be somebody else's.
_LOGS = ("sql_audit", "obsidian_error_handler", "observability.intake_events")
_LEAST_DRAFT = 20


class Column(NamedTuple):
    name: str
    kind: str
    unique: bool


def list_tables(tx: Tx) -> dict[str, list[Column]]:
    tables: dict[str, list[Column]] = {}
    for table, *column in tx.execute(_COLUMNS):
        tables.setdefault(table, []).append(Column(*column))
    return tables


def sweep(tx: Tx, terms: Terms, texts: Sequence[str], now: datetime) -> Counter[str]:
    """Gives how many rows of each table were changed. `texts` are what they wrote or were told."""
    counts = Counter(paid_calls=_clear_cache(tx, terms, texts))
    for table, columns in list_tables(tx).items():
        # A parcel names nobody, and its address may be a new owner's by now.
        if table == "roll_properties":
            continue
        if table == "suppressions":
            columns.remove(next(column for column in columns if column.name == "contact"))
        whole = []
        for place, row in _find_rows(tx, table, columns, terms):
            left = {c.name: _scrub(table, c, row[c.name], terms) for c in columns}
            changed = {
                c.name: jsonb(left[c.name]) if c.kind.startswith("json") else left[c.name]
                for c in columns
                if left[c.name] is not GONE and left[c.name] != row[c.name]
            }
            if GONE in (left.get("body"), left.get("payload"), left.get("meta")):
                whole.append(_update(tx, table, place, changed, "id"))
            elif changed:
                _update(tx, table, place, changed, "true")
            counts[table] += left != row
        if whole:
            (inbox if table == "inbox" else outbox).empty(tx, whole, REASON, now)
    return counts


def _find_rows(
    tx: Tx, table: str, columns: list[Column], terms: Terms
) -> Iterator[tuple[str, dict[str, Any]]]:
    names = [sql.Identifier(column.name) for column in columns]
    as_text = (
        sql.SQL("encode({}, 'escape')" if column.kind == "bytea" else "{}::text").format(name)
        for column, name in zip(columns, names, strict=True)
    )
    query = sql.SQL(
        """select ctid::text, {} from {} where lower(concat_ws(' ', {}) collate "C") like any(%s)"""
    ).format(sql.SQL(", ").join(names), sql.SQL(table), sql.SQL(", ").join(as_text))
    with tx.cursor("forget") as cursor:
        cursor.execute(query, [terms.likes])
        for place, *cells in cursor:
            if terms.is_theirs(" ".join(map(_as_text, cells))):
                yield place, {c.name: cell for c, cell in zip(columns, cells, strict=True)}


def _as_text(cell: object) -> str:
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    return cell if isinstance(cell, str) else json.dumps(cell, ensure_ascii=False)


def _scrub(table: str, column: Column, cell: Any, terms: Terms) -> Any:
    if cell is None:
        return None
    if column.unique:
        fresh = f"forgotten:{uuid.uuid4().hex}"
        if not terms.is_theirs(_as_text(cell)):
            return cell
        return {"bytea": fresh.encode(), "_text": [fresh]}.get(column.kind, fresh)
    if column.kind == "bytea":
        return _scrub_body(cell, terms)
    if (table, column.name) in (("outbox", "payload"), ("inbox", "meta")):
        return terms.scrub_json(cell)
    if table in _LOGS and terms.is_theirs(_as_text(cell)):
        return MARK if isinstance(cell, str) else []
    if column.kind in ("text", "varchar") and "\n" in cell:
        cell = terms.scrub_lines(cell)
    return terms.redact_json(cell)


def _scrub_body(body: bytes, terms: Terms) -> Any:
    """A request's bytes without the person's records, or `GONE` when nothing else is in it."""
    if (left := terms.scrub_document(body)) is not None:
        return left or GONE
    return terms.scrub_lines(body.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _update(tx: Tx, table: str, place: str, changed: dict[str, Any], answer: str) -> Any:
    sets = [sql.SQL("{} = %s").format(sql.Identifier(name)) for name in changed]
    # An arrival or a message may have nothing else to change, and is still to be emptied.
    query = sql.SQL("update {} set {} where ctid = %s::tid returning {}").format(
        sql.SQL(table),
        sql.SQL(", ").join(sets or [sql.SQL("reason = reason").format()]),
        sql.SQL(answer),
    )
    found = tx.execute(query, [*changed.values(), place], prepare=False).fetchone()
    if not found:
        raise Transient(f"a row of {table} changed meanwhile; try again")
    return found[0]


def _clear_cache(tx: Tx, terms: Terms, texts: Sequence[str]) -> int:
    """A request is stored only as a hash, so an answer is known by what it says. Its cost stays."""
    first_names = "|".join(re.escape(name.split()[0].title()) for name in terms.names) or "(?!)"
    greeting, theirs = re.compile(rf"\b(?:{first_names})\b"), []
    said = "\n".join(texts)
    with tx.cursor("forget") as cursor:
        cursor.execute("select id, vendor, answer::text from paid_calls where answer is not null")
        for call_id, vendor, answer in cursor:
            phrases = re.findall(rf'[^"\\]{{{_LEAST_DRAFT},}}', answer) if vendor == "llm" else ()
            words = re.sub(r'"\w+": ', "", answer)
            if (
                terms.is_theirs(words)
                or (vendor == "llm" and greeting.search(answer))
                or any(phrase in said for phrase in phrases)
            ):
                theirs.append(call_id)
    return paid.drop_answers(tx, theirs, MARK)
