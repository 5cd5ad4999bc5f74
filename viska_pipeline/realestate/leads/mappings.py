"""Corrects some columns of a saved mapping, and keeps the rest."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import count

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.realestate.leads.importing import save_mapping


def correct_mapping(
    tx: Tx, title: str, headers: Sequence[str], changes: Mapping[str, str], now: datetime
) -> None:
    """Two vendors may both call a file `export`, so a new mapping never takes another's name."""
    keys = list(map(header_key, headers))
    for header in changes:
        if not header_key(header) or keys.count(header_key(header)) > 1:
            raise Refused(f"give the column {header!r} a header of its own in the file first")
    saved = rows(tx, "select name, header_keys, columns from lead_mappings")
    same = next((each for each in saved if set(each["header_keys"]) == set(keys) - {""}), None)
    names = (f"{title} ({number})" if number > 1 else title for number in count(1))
    taken = {each["name"] for each in saved}
    name = same["name"] if same else next(name for name in names if name not in taken)
    changed = set(map(header_key, changes))
    earlier = same["columns"].items() if same else ()
    kept = {header: meaning for header, meaning in earlier if header_key(header) not in changed}
    save_mapping(tx, name, headers, {**kept, **changes}, now)
