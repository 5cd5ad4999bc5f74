"""Makes parcels again from their stored originals: to revise them, or to recover lost files."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Literal

from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Progress
from viska_pipeline.core.monitoring import errors
from viska_pipeline.fund.research import broker, loader, source_store, store
from viska_pipeline.fund.research.handlers import Library, Minted
from viska_pipeline.fund.research.mail.sender import Sender
from viska_pipeline.fund.research.parcel import make_key
from viska_pipeline.fund.research.sources import MAIL_CONTRACT, PDF_WORKFLOW, Gone, Mailbox, is_mail
from viska_pipeline.fund.research.watching import Folders, locate


@dataclass(frozen=True)
class Loss:
    parcel_id: str
    what: Literal["original", "figures", "parcel file"]
    source_kind: str
    source_sha256: str | None


def mint_again(library: Library, stored: store.Stored, blob: str | None = None) -> Minted:
    """What today's extractor makes of a parcel's original, or of the message in `blob`."""
    fields = stored.parcel.fields
    received_at = datetime.fromisoformat(fields["generated"]["at"])
    if not (blob := blob or stored.source_sha256):
        raise Refused(f"{stored.parcel_id} has no stored original")
    sender = stored.parcel.meta.get("sender")
    if sender and is_mail(stored.parcel.contract):
        from viska_pipeline.fund.research.mail.letter import read_letter
        from viska_pipeline.fund.research.mail.text import mint_text, read_text

        letter = read_letter(library.read(blob))
        new = mint_text(letter, read_text(letter), Sender(**sender), received_at, library.brokers)
        # Its id was made of its words, and must outlast a better reading of them.
        same = {"parcel_id": stored.document_id, "resource": fields["resource"]}
        kept = same if blob == stored.source_sha256 else {}
        minted = Minted(replace(new, fields=new.fields | kept), blob, [])
    elif fields["source_kind"] == "broker":
        minted = library.mint_pdf(blob, fields["origin"], received_at, received_at, sender)
    elif isinstance(post := library.mint_mail(blob, received_at), str):
        raise Refused(post)
    else:
        minted = post
    same_address = minted.parcel.fields["resource"] == fields["resource"]
    if minted.parcel.parcel_id != stored.document_id and not same_address:
        raise Refused("that is another document: store it, then use `viska parcel supersede`")
    return minted


def verify(library: Library, stored: store.Stored) -> list[str]:
    """Names the drift when the original no longer gives the stored body under its contract."""
    from viska_pipeline.fund.research.substack import post

    ours = (library.pdf_contract, post.CONTRACT, MAIL_CONTRACT)
    if not stored.source_sha256 or stored.parcel.contract not in ours:
        return []
    try:
        loader.decide(mint_again(library, stored).parcel, [stored.parcel], deliberate=False)
    except ViskaError as fault:
        return [str(fault)]
    return []


def revise(library: Library, parcel_id: str, arrival_id: int | None = None) -> loader.Loaded:
    """Store a new revision, if it would differ. `arrival_id` names an edited copy of a post."""
    with library.db.connection() as connection:
        stored = store.read_one(connection, parcel_id)
        if stored.superseded_by:
            raise Refused(f"{stored.parcel_id} is already superseded by {stored.superseded_by}")
        blob = None if arrival_id is None else source_store.read_blob(connection, arrival_id)
        if arrival_id is not None and not blob:
            raise Refused(f"there is no arrival {arrival_id} with a file")
    minted = mint_again(library, stored, blob)
    with library.db.connection() as connection, connection.transaction():
        # The refused copy now matches a revision, so it ends as a repeat.
        inbox.retry(connection, [arrival_id] if arrival_id else [], library.clock())
        return library.load(connection, minted, deliberate=True)


def list_due(library: Library) -> list[str]:
    """The parcels that an older converter made. Turning Docling on or off makes none due."""
    with library.db.connection() as connection:
        return store.list_outdated(connection, [broker.CONTRACT, broker.DOCLING_CONTRACT])


def revise_due(library: Library, threads: int, progress: Progress) -> dict[str, list[str]]:
    """Each parcel's faults. Each is its own transaction, so a stopped run goes on where it was."""

    def attempt(parcel_id: str) -> list[str]:
        try:
            revise(library, parcel_id)
        except ViskaError as fault:
            return [str(fault)]
        return []

    due = list_due(library)
    faults: dict[str, list[str]] = {}
    progress(0, len(due))
    with ThreadPoolExecutor(threads) as pool:
        for parcel_id, found in zip(due, pool.map(attempt, due), strict=True):
            faults[parcel_id] = found
            progress(len(faults), len(due))
    return faults


def find_losses(library: Library, *, only_recent: bool = False) -> Iterator[Loss]:
    with library.db.connection() as connection:
        holdings = store.list_holdings(connection, only_recent)
    for held in holdings:
        kind, original = held["source_kind"], held["source_sha256"]
        if not original:
            continue
        loss = Loss(held["parcel_id"], "original", kind, original)
        key = make_key(kind, held["source"], held["day"], loss.parcel_id)
        if not library.blobs.exists(original):
            yield loss
        if not all(map(library.blobs.exists, held["figures"])):
            yield replace(loss, what="figures")
        if kind == "substack" and not (library.home / key).exists():
            yield replace(loss, what="parcel file")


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
            incident = errors.Incident(
                "fund", PDF_WORKFLOW, "recover", f"lost {loss.what}: {fault}"
            )
            with library.db.connection() as connection:
                errors.report(connection, incident, library.clock())
    with library.db.connection() as connection:
        for inbox_id, blob in source_store.list_parked_blobs(connection):
            if not library.blobs.exists(blob):
                try:
                    _fetch_again(library, folders, mailbox, blob)
                except ViskaError:
                    continue  # It stays parked, with its own incident.
                counts["recovered"] += inbox.retry(connection, [inbox_id], library.clock())
    return counts


def _put_back(library: Library, folders: Folders, mailbox: Mailbox | None, loss: Loss) -> None:
    if loss.what == "original":
        _fetch_again(library, folders, mailbox, loss.source_sha256 or "")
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
        if (file := locate(library, source, blob)) and library.blobs.put(
            folder.fetch(file)
        ) == blob:
            return
    with library.db.connection() as connection:
        arrivals = source_store.read_arrivals(connection, blob)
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
