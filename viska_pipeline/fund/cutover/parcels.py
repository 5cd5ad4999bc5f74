"""Writes `okf_parcels` and `okf_bodies` out as parcel files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from psycopg import sql

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.digests import digest
from viska_pipeline.core.faults import Refused
from viska_pipeline.fund.cutover.source import Moved, list_columns
from viska_pipeline.fund.research.conformance import split_parcel
from viska_pipeline.fund.research.parcel import Parcel

_ROWS = """select to_jsonb(p) - 'embedding', b.body
    from {} as p left join {} as b using (parcel_id) order by parcel_id"""


def make_parcel(row: dict[str, Any], body: str) -> Parcel:
    """Fields may be columns, or lie in one of frontmatter. A column is the newer word."""
    packed = row.pop("frontmatter", None) or {}
    if isinstance(packed, str):
        packed = split_parcel(f"---\n{packed.strip().strip('-').strip()}\n---\n".encode()).fields
    columns = {name: value for name, value in row.items() if value is not None}
    return Parcel({"type": "source-document"} | packed | columns, body)


def write_parcels(old: Tx, schema: str, folder: Path) -> Iterator[Moved]:
    tables = list_columns(old, schema)
    if "okf_parcels" not in tables:
        return
    if not {"parcel_id", "body"} <= set(tables.get("okf_bodies", ())):
        raise Refused(f"{schema}.okf_parcels needs an okf_bodies(parcel_id, body) beside it")
    names = (sql.Identifier(schema, name) for name in ("okf_parcels", "okf_bodies"))
    folder.mkdir()
    written, retired, bodiless = 0, 0, []
    with old.cursor("parcels") as cursor:
        for row, body in cursor.execute(sql.SQL(_ROWS).format(*names)):
            if not body:
                bodiless.append(str(row["parcel_id"]))
                continue
            parcel = make_parcel(row, body)
            if parcel.fields.get("status") == "deprecated":
                retired += 1
                continue
            content = parcel.to_bytes()
            (folder / f"{digest(content)}.okf.md").write_bytes(content)
            written += 1
    notes = [f"{retired:,} are deprecated"] if retired else []
    if bodiless:
        notes.append(f"{len(bodiless):,} have no body: {', '.join(bodiless[:20])}")
    total = written + retired + len(bodiless)
    yield Moved(f"{schema}.okf_parcels", total, written, "; ".join(notes))
