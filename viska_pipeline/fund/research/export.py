"""Parcels as files outside the home: writing them, and checking any that are brought."""

from pathlib import Path

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.fund.research import store
from viska_pipeline.fund.research.conformance import MAX_PARCEL_BYTES, find_faults


def export_all(tx: Tx, folder: Path, figures_from: Blobs | None = None) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    written = 0
    for stored in store.read_current(tx):
        name = Path(stored.parcel.key).with_suffix(".okf.md").name
        (folder / name).write_bytes(stored.text.encode())
        written += 1
        if figures_from:
            for figure in store.read_figures(tx, stored.parcel_id):
                (folder / figure.path).parent.mkdir(exist_ok=True)
                (folder / figure.path).write_bytes(figures_from.read(figure.sha256))
    return written


def check_file(path: Path) -> list[str]:
    """A file inside a `parcels/substack/` folder must also have its right name."""
    shelved = path.absolute().parent.parts[-2:] == ("parcels", "substack")
    try:
        with path.open("rb") as file:
            data = file.read(MAX_PARCEL_BYTES + 1)
    except OSError as fault:
        return [f"file: cannot be read: {fault.strerror}"]
    return find_faults(data, f"parcels/substack/{path.name}" if shelved else None)
