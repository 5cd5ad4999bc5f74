"""The column mappings that the operator saved: correct, list and delete them."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import count
from typing import Any

from viska_pipeline.core.database.db import Tx, rows, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.realestate.leads.importing import save_mapping
from viska_pipeline.realestate.leads.layouts import Catalogue, name_column, name_headers
from viska_pipeline.realestate.leads.recalling import recall_before_mapping


def list_mappings(tx: Tx) -> list[dict[str, Any]]:
    return rows(tx, "select name, header_keys, columns, saved_at from lead_mappings order by name")


def delete_mapping(tx: Tx, name: str, catalogue: Catalogue) -> None:
    query = "delete from lead_mappings where name = %s returning header_keys"
    if not (keys := value(tx, query, [name])):
        raise Refused(f"no saved mapping is called {name!r}")
    recall_before_mapping(tx, keys, catalogue)


def correct_mapping(
    tx: Tx,
    title: str,
    headers: Sequence[str],
    changes: Mapping[int, str],
    catalogue: Catalogue,
    now: datetime,
) -> None:
    """Two vendors may both call a file `export`, so a new mapping never takes another's name."""
    recall_before_mapping(tx, headers, catalogue)
    keys = list(map(header_key, headers))
    named = {
        headers[at] if name_column(keys, at) == keys[at] else f"Column {at + 1}": meaning
        for at, meaning in changes.items()
    }
    saved = list_mappings(tx)
    own = name_headers(headers)
    same = next((each for each in saved if name_headers(each["header_keys"]) == own), None)
    names = (f"{title} ({number})" if number > 1 else title for number in count(1))
    taken = {each["name"] for each in saved}
    name = same["name"] if same else next(name for name in names if name not in taken)
    changed = set(map(header_key, named))
    earlier = same["columns"].items() if same else ()
    kept = {header: meaning for header, meaning in earlier if header_key(header) not in changed}
    save_mapping(tx, name, headers, {**kept, **named}, now)
