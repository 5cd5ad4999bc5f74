"""The only way into the parcel tables. It validates and refuses, and never repairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, Literal

from viska_pipeline.core.database.db import Tx, lock
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.storage.files import write_atomically
from viska_pipeline.fund.research import store
from viska_pipeline.fund.research.conformance import read_parcel
from viska_pipeline.fund.research.parcel import Parcel, identify

Decision = Literal["inserted", "revised", "unchanged"]


class ExtractorDrift(Refused):
    """The same document gave another body under the same extraction contract."""


@dataclass(frozen=True)
class Loaded:
    decision: Decision
    parcel_id: str
    """Of the parcel that now stands for the document."""


def decide(new: Parcel, stored: Sequence[Parcel], deliberate: bool) -> Decision:
    """`stored` holds the document's revisions, oldest first."""
    if not stored:
        return "inserted"
    current = stored[-1]
    if deliberate:
        return "unchanged" if _as_revision(new, current.meta) == current else "revised"
    if current.truncated and not new.truncated:
        return "revised"
    if any(new.body == old.body for old in stored):
        return "unchanged"
    # A preview, a forward and another extractor's work are all expected to differ.
    direct = all(parcel.meta.get("delivery", "direct") == "direct" for parcel in (new, current))
    if direct and new.contract == current.contract and new.truncated == current.truncated:
        raise ExtractorDrift(
            f"extractor drift: {current.parcel_id} is stored with a different body under the same "
            f"contract, {new.contract}. The stored one stands until you press Convert again on "
            "its page or, for an edited post, run `viska parcel revise --arrival`"
        )
    return "unchanged"


def _as_revision(parcel: Parcel, marks: dict[str, object]) -> Parcel:
    """A later revision has an id of its own, and names the document that it belongs to."""
    if "revision" not in marks:
        return parcel
    document_id, revision = marks["document_id"], marks["revision"]
    changes = {
        "parcel_id": identify(f"{document_id} revision {revision}".encode()),
        "source_meta": parcel.meta | {"document_id": document_id, "revision": revision},
    }
    return Parcel(parcel.fields | changes, parcel.body)


def load(
    tx: Tx, parcel: Parcel, *, home: Path | None = None, deliberate: bool = False, **known: Any
) -> Loaded:
    """Store a parcel whole or not at all. With `home`, a post's file is written there first.

    `known` holds the fields of `store.Provenance`.
    """
    provenance = store.Provenance(**known)
    parcel = read_parcel(parcel.to_bytes())
    is_post = parcel.fields["source_kind"] == "substack"
    with tx.transaction():
        lock(tx, f"parcel:{parcel.fields['resource']}")
        document_id = (is_post and store.find_same_post(tx, parcel)) or parcel.parcel_id
        lock(tx, f"parcel:{document_id}")
        stored = store.read_revisions(tx, document_id)
        decision = decide(parcel, [old.parcel for old in stored], deliberate)
        if stored and (decision == "unchanged" or stored[-1].superseded_by):
            return Loaded("unchanged", stored[-1].superseded_by or stored[-1].parcel_id)
        revision = len(stored) + 1
        if stored:
            parcel = _as_revision(parcel, {"document_id": document_id, "revision": revision})
            store.deprecate(tx, stored[-1].parcel_id, parcel.parcel_id, provenance.batch_date)
        if home and is_post:
            parcel = shelve(home, parcel)
        store.insert(tx, parcel, document_id, revision, provenance)
    return Loaded(decision, parcel.parcel_id)


def shelve(home: Path, parcel: Parcel) -> Parcel:
    """Write a post's file unless it is there, and give the parcel that the file holds."""
    path = home / parcel.key
    if not path.exists():
        write_atomically(path, parcel.to_bytes())
        path.chmod(0o400)
    return read_parcel(path.read_bytes(), parcel.key)


def supersede(tx: Tx, old_id: str, new_id: str, day: date) -> None:
    """Retire a parcel in favour of another document, such as a broker's corrected PDF."""
    with tx.transaction():
        for document_id in sorted(store.read_one(tx, id_).document_id for id_ in (old_id, new_id)):
            lock(tx, f"parcel:{document_id}")
        old, new = store.read_one(tx, old_id), store.read_one(tx, new_id)
        if old == new:
            raise Refused("a parcel cannot supersede itself")
        for stored in (old, new):
            if stored.superseded_by:
                raise Refused(f"{stored.parcel_id} is already superseded by {stored.superseded_by}")
        store.deprecate(tx, old.parcel_id, new.parcel_id, day)
