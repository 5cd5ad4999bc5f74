"""Finds the files that parcels have lost from the home, and puts them back."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.incoming import inbox
from viska_pipeline.fund.research import loader, source_store, store
from viska_pipeline.fund.research.downloads import Folders, locate
from viska_pipeline.fund.research.handlers import Library
from viska_pipeline.fund.research.parcel import make_key
from viska_pipeline.fund.research.revising import mint_again
from viska_pipeline.fund.research.sources import PDF_WORKFLOW, Gone, Mailbox


@dataclass(frozen=True)
class Loss:
    parcel_id: str
    what: Literal["original", "figures", "parcel file"]
    original: str


def find_losses(library: Library, *, only_recent: bool = False) -> Iterator[Loss]:
    holdings = library.db.call(store.list_holdings, only_recent)
    for parcel_id, kind, source, day, original, figures in holdings:
        shelved = library.home / make_key(kind, source, day, parcel_id)
        if not library.blobs.exists(original):
            yield Loss(parcel_id, "original", original)
        if not all(map(library.blobs.exists, figures)):
            yield Loss(parcel_id, "figures", original)
        if kind == "substack" and not shelved.exists():
            yield Loss(parcel_id, "parcel file", original)


def recover(
    library: Library, folders: Folders, mailbox: Mailbox | None, *, only_recent: bool = False
) -> dict[str, int]:
    """Put back the files that rows point to. What cannot come back is reported, and passed over."""
    counts: Counter[str] = Counter()
    for loss in find_losses(library, only_recent=only_recent):
        try:
            _put_back(library, folders, mailbox, loss)
            counts["recovered"] += 1
        except ViskaError as fault:
            counts["not recovered"] += 1
            library.report(PDF_WORKFLOW, "recover", f"lost {loss.what}: {fault}")
    with library.db.connection() as connection:
        for inbox_id, blob in source_store.list_parked_blobs(connection):
            if not library.blobs.exists(blob):
                with suppress(ViskaError):  # It stays parked, with its own incident.
                    _fetch_again(library, folders, mailbox, blob)
                    counts["recovered"] += inbox.retry(connection, [inbox_id], library.clock())
    return counts


def _put_back(library: Library, folders: Folders, mailbox: Mailbox | None, loss: Loss) -> None:
    if loss.what == "original":
        _fetch_again(library, folders, mailbox, loss.original)
        return
    with library.db.connection() as connection:
        stored = store.read_one(connection, loss.parcel_id)
        if loss.what == "parcel file":
            loader.shelve(library.home, stored.parcel)
            return
        minted = mint_again(library, stored)
        if minted.parcel.body != stored.parcel.body:
            raise Refused(
                "the PDF no longer gives the same figures:"
                " press Convert again on its page (`viska parcel revise`)"
            )
        store.save_figures(connection, stored.parcel_id, minted.figures)


def _fetch_again(library: Library, folders: Folders, mailbox: Mailbox | None, blob: str) -> None:
    for source, folder in folders.items():
        file = locate(library, source, blob)
        if file and library.blobs.put(folder.fetch(file)) == blob:
            return
    arrivals = library.db.call(source_store.read_arrivals, blob)
    for meta in arrivals:
        message, locator = meta.get("within", blob), meta.get("locator")
        if mailbox and locator and not library.blobs.exists(message):
            library.blobs.put(mailbox.fetch(locator))
        if message != blob and library.blobs.exists(message):
            from viska_pipeline.fund.research.mail.handler import unpack

            for part in unpack(library.read(message)):
                library.blobs.put(part)
        if library.blobs.exists(blob):
            return
    raise Gone("no watched source still has it; import the same file to restore it")
