"""The two forms in which deeds arrive: a posted chunk, and a file."""

import json
from collections.abc import Iterable
from datetime import date
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.bodies import Body
from viska_pipeline.core.parsing.tables import TableReader, table_from_records
from viska_pipeline.realestate.buyers.bodies import RealZip
from viska_pipeline.realestate.buyers.deeds.rows import (
    KNOWN_HEADERS,
    Deed,
    Reading,
    lists_sales,
    may_list_sellers,
    read_deeds,
)
from viska_pipeline.realestate.buyers.deeds.rules import combine

MAX_CHUNK_ROWS = 50_000
"""Deeds: rows in a posted chunk."""
MAX_FILE_ROWS = 1_000_000
"""Deeds: rows in a file."""
_FACTS = Deed._fields.index("buyer_phones")


class Chunk(Body):
    zip: RealZip
    rows: list[Any] = Field(max_length=MAX_CHUNK_ROWS)
    batch_id: str | None = Field(None, max_length=200, pattern=r"^[^\x00]*$")
    chunk: int | None = Field(None, ge=0, le=100_000, description="Counted from 0 or from 1.")
    chunks: int | None = Field(None, ge=1, le=100_000, description="How many the batch has.")

    @model_validator(mode="after")
    def _fits_its_batch(self) -> Self:
        if self.chunks and (self.chunk or 0) > self.chunks:
            raise ValueError(f"there is no chunk {self.chunk} in a batch of {self.chunks}")
        self.batch_id = self.batch_id or None
        return self

    @property
    def digest(self) -> str:
        # orjson refuses a whole number beyond 64 bits.
        return sha256(json.dumps(self.rows, sort_keys=True).encode()).hexdigest()

    @property
    def sequence_key(self) -> str:
        """A ZIP's chunks are handled in the order in which they came."""
        return f"deeds:{self.zip}"

    def read(self) -> list[Reading]:
        return list(read_deeds(table_from_records(lambda: self.rows), self.zip))


def read_file(
    read_tables: TableReader, path: Path, name: str, today: date | None = None
) -> list[Reading]:
    """A file that is not plainly a list of sales is refused. `today` is for its first reading."""
    readings: list[Reading] = []
    other_headers = None
    for table in read_tables(path, name, KNOWN_HEADERS):
        if lists_sales(table):
            read = list(islice(read_deeds(table), MAX_FILE_ROWS + 1 - len(readings)))
            deeds = [deed for deed, _ in read if deed]
            if today and deeds and may_list_sellers(table, deeds, today):
                raise Refused(
                    f"{name} looks like a list of sellers: it names no buyer, and too few rows"
                    " show a purchase in the last five years. Import it as leads or, if these"
                    " owners are buyers, head the column of their names `Buyer`"
                )
            readings += read
        else:
            other_headers = ", ".join(header[:30] for header in table.headers[:12])
    if len(readings) > MAX_FILE_ROWS:
        raise Refused(f"{name} has more than {MAX_FILE_ROWS:,} rows; split it by ZIP")
    if not readings and other_headers is not None:
        raise Refused(
            f"{name} needs a zip column, and a buyer or sale_date column; it has {other_headers}"
        )
    if not any(deed for deed, _ in readings):
        raise Refused(f"{name} holds no deed" + (f": {readings[0].problem}" if readings else ""))
    return readings


def drop_repeats(deeds: Iterable[tuple[int, Deed]]) -> list[tuple[int, Deed]]:
    """Rows that agree in everything are one deed, provided that they name the house."""
    once: dict[object, tuple[int, Deed]] = {}
    for position, (inbox_id, deed) in enumerate(deeds):
        key = deed[:_FACTS] if deed.address else position
        if key in once:
            once[key] = once[key][0], combine(once[key][1], deed)
        else:
            once[key] = inbox_id, deed
    return list(once.values())
