"""Makes parcels again from their stored originals, to check them or to revise them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime
from functools import partial

from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Progress
from viska_pipeline.fund.research import broker, loader, source_store, store
from viska_pipeline.fund.research.handlers import Library, Minted
from viska_pipeline.fund.research.mail.sender import Sender
from viska_pipeline.fund.research.sources import MAIL_CONTRACT, is_mail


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
        minted = Minted(replace(new, fields=new.fields | kept), blob)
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


def _try(work: Callable[[], object]) -> list[str]:
    try:
        work()
    except ViskaError as fault:
        return [str(fault)]
    return []


def verify(library: Library, stored: store.Stored) -> list[str]:
    """Names the drift when the original no longer gives the stored body under its contract."""
    from viska_pipeline.fund.research.substack import post

    ours = (library.pdf_contract, post.CONTRACT, MAIL_CONTRACT)
    if not stored.source_sha256 or stored.parcel.contract not in ours:
        return []
    return _try(lambda: loader.decide(mint_again(library, stored).parcel, [stored.parcel], False))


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
    with library.db.transaction() as connection:
        # The refused copy now matches a revision, so it ends as a repeat.
        inbox.retry(connection, [arrival_id] if arrival_id else [], library.clock())
        return library.load(connection, minted, deliberate=True)


def list_due(library: Library) -> list[str]:
    """The parcels that an older converter made. Turning Docling on or off makes none due."""
    return library.db.call(store.list_outdated, [broker.CONTRACT, broker.DOCLING_CONTRACT])


def revise_due(library: Library, threads: int, progress: Progress) -> dict[str, list[str]]:
    """Each parcel's faults. Each is its own transaction, so a stopped run goes on where it was."""
    due = list_due(library)
    faults: dict[str, list[str]] = {}
    progress(0, len(due))
    with ThreadPoolExecutor(threads) as pool:
        attempts = pool.map(_try, [partial(revise, library, parcel_id) for parcel_id in due])
        for parcel_id, found in zip(due, attempts, strict=True):
            faults[parcel_id] = found
            progress(len(faults), len(due))
    return faults
