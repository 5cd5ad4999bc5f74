"""Turns a PDF or a message into a stored parcel, whoever brought it."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.parsing.documents import DocumentReader
from viska_pipeline.core.storage.blobs import Blobs, TooLarge
from viska_pipeline.fund.research import broker, houses, loader, store
from viska_pipeline.fund.research.parcel import Parcel, find_figure_paths, identify
from viska_pipeline.fund.research.sources import (
    EXPORT_CHANNEL,
    MAIL_WORKFLOW,
    MAX_MESSAGE_BYTES,
    PDF_WORKFLOW,
)
from viska_pipeline.fund.research.store import StoredFigure

# An export is not news that goes stale: it may wait out a long outage.
_EXPORT_WITHIN = timedelta(days=30)
# It ends in a time, which tells it from a sentence that its writer forgot to quote.
_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From \S+ .*\d:\d\d")
_QUOTED = re.compile(rb">+From ")


@dataclass(frozen=True)
class Minted:
    parcel: Parcel
    source_sha256: str
    figures: list[StoredFigure]


@dataclass(frozen=True)
class Library:
    """What every way of minting a parcel needs."""

    db: Database
    blobs: Blobs
    inbox: inbox.Inbox
    home: Path
    clock: Clock
    reader: Callable[[], DocumentReader]
    pdf_contract: str
    brokers: houses.Brokers
    export: bool

    def mint_pdf(
        self, blob: str, origin: str, received_at: datetime | None, fallback: datetime
    ) -> Minted:
        content = self.read(blob)
        if content and b"%PDF-" not in content[:1024]:
            raise Refused("it is not a PDF")
        document = self.reader().read(self.blobs.path(blob))
        moment = received_at or document.created_at or fallback
        parcel, figures = broker.mint_report(
            document, identify(content), origin, moment, self.pdf_contract, self.brokers
        )
        stored = [StoredFigure(f.page, f.path, self.blobs.put(f.image)) for f in figures]
        return Minted(parcel, blob, stored)

    def mint_mail(self, blob: str, stored_at: datetime) -> Minted | str:
        """The parcel, or the reason why the message is no post."""
        # Its HTML libraries are slow to import, and a run of PDFs needs none of them.
        from viska_pipeline.fund.research.substack.post import Skip, mint_post

        post = mint_post(self.read(blob), stored_at)
        return post.reason if isinstance(post, Skip) else Minted(post, blob, [])

    def find_adopted(self, blob: str) -> store.Stored | None:
        """The parcel that another producer made of this PDF, if it is still without it."""
        with self.db.connection() as connection:
            stored = store.read_stored(connection, identify(self.read(blob)))
        return stored if stored and not stored.source_sha256 else None

    def load(
        self, tx: Tx, minted: Minted, inbox_id: int | None = None, deliberate: bool = False
    ) -> loader.Loaded:
        return loader.load(
            tx,
            minted.parcel,
            batch_date=self.clock().date(),
            inbox_id=inbox_id,
            source_sha256=minted.source_sha256,
            figures=minted.figures,
            home=self.home,
            deliberate=deliberate,
        )

    def read(self, blob: str) -> bytes:
        try:
            return self.blobs.read(blob)
        except FileNotFoundError:
            raise Refused("its stored bytes have vanished: bring the file in again") from None


def _stated_time(arrival: Arrival) -> datetime | None:
    stated = arrival.meta.get("modified_at")
    return datetime.fromisoformat(stated) if stated else None


def _conclude(loaded: loader.Loaded) -> Outcome:
    answer = {"parcel_id": loaded.parcel_id}
    if loaded.decision == "unchanged":
        reason = f"already_delivered as {loaded.parcel_id}"
        return Outcome({"already_delivered": 1}, 1, "duplicate", reason, answer)
    return Outcome({"parcels": 1}, 1, answer=answer)


def _attach_original(library: Library, adopted: store.Stored, blob: str) -> Apply:
    """A parcel that another Viska exported links to figures, which its PDF gives again."""
    figures: list[StoredFigure] = []
    if find_figure_paths(adopted.text) and adopted.parcel.contract == library.pdf_contract:
        now = library.clock()
        figures = library.mint_pdf(blob, adopted.parcel.fields["origin"], now, now).figures

    def apply(tx: Tx) -> Outcome:
        store.attach_original(tx, adopted.parcel_id, blob)
        store.save_figures(tx, adopted.parcel_id, figures)
        return _conclude(loader.Loaded("unchanged", adopted.superseded_by or adopted.parcel_id))

    return apply


def handle_pdf(library: Library, arrival: Arrival) -> Apply:
    assert arrival.blob
    if adopted := library.find_adopted(arrival.blob):
        return _attach_original(library, adopted, arrival.blob)
    origin = arrival.meta.get("path") or arrival.name.strip() or "upload.pdf"
    # Of a file's place on this machine, only a broker's folder belongs in a parcel.
    if houses.recognise(folder := arrival.meta.get("folder", ""), library.brokers):
        origin = f"{folder}/{origin}"
    minted = library.mint_pdf(arrival.blob, origin, _stated_time(arrival), arrival.received_at)

    def apply(tx: Tx) -> Outcome:
        loaded = library.load(tx, minted, arrival.id)
        now = library.clock()
        if loaded.decision == "inserted" and library.export and "source" in arrival.meta:
            outbox.add(
                tx,
                EXPORT_CHANNEL,
                {"parcel_id": loaded.parcel_id, "source": arrival.meta["source"]},
                key=f"export:{loaded.parcel_id}",
                due_at=now,
                expires_at=now + _EXPORT_WITHIN,
            )
        outcome = _conclude(loaded)
        pages = {"pages_read": minted.parcel.meta["page_count"]}
        events.count(tx, PDF_WORKFLOW, {**outcome.rows, **pages}, now)
        return outcome

    return apply


def handle_email(library: Library, arrival: Arrival) -> Apply:
    from viska_pipeline.fund.research.substack.mail import list_attached

    assert arrival.blob and arrival.path
    if _is_mbox(arrival.path):
        return _handle_each(library, arrival, _split_mbox(arrival.path))
    if arrival.path.exists() and arrival.path.stat().st_size > MAX_MESSAGE_BYTES:
        raise TooLarge(MAX_MESSAGE_BYTES)
    if attached := list_attached(library.read(arrival.blob)):
        return _handle_each(library, arrival, attached)
    minted = library.mint_mail(arrival.blob, _stated_time(arrival) or arrival.received_at)

    def apply(tx: Tx) -> Outcome:
        if isinstance(minted, str):
            outcome = Outcome({"not_a_post": 1}, 1, "skipped", minted)
        else:
            outcome = _conclude(library.load(tx, minted, arrival.id))
        events.count(tx, MAIL_WORKFLOW, outcome.rows, library.clock())
        return outcome

    return apply


def _is_mbox(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return bool(_SEPARATOR.match(file.read(1024).lstrip()))


def _split_mbox(path: Path) -> Iterator[bytes]:
    """Unlike `mailbox.mbox`, this does not drop the first message after a byte-order mark."""
    lines: list[bytes] = []
    with path.open("rb") as file:
        for line in file:
            if _SEPARATOR.match(line):
                if message := b"".join(lines).strip():
                    yield message + b"\n"
                lines = []
            else:
                lines.append(line[1:] if _QUOTED.match(line) else line)
    yield b"".join(lines).strip() + b"\n"


def _handle_each(library: Library, arrival: Arrival, messages: Iterable[bytes]) -> Apply:
    """Each message becomes an arrival of its own, with its own transaction and its own reason."""
    counts: Counter[str] = Counter()
    reasons: list[str] = []
    number = 0
    for number, content in enumerate(messages, start=1):
        name = f"{arrival.name}, message {number}"
        blob = library.blobs.put(content)
        item = inbox.envelope("email", library.clock(), blob=blob, name=name, meta=arrival.meta)
        with library.db.connection() as connection:
            earlier = inbox.receipt(connection, inbox.add(connection, item))
        receipt = library.inbox.process(earlier.id)
        # One that is done under this very name was this file's own, before a crash.
        repeat = earlier.status == "done" and earlier.name != name
        counts[_MBOX_OUTCOMES["duplicate" if repeat else receipt.status]] += 1
        if receipt.status in ("parked", "pending"):
            reasons.append(f"message {number}: {receipt.reason}")
        arrival.progress(number, None)
    return lambda tx: _sum_up(counts, number, reasons)


_MBOX_OUTCOMES = {
    "done": "posts",
    "duplicate": "repeats",
    "skipped": "skipped",
    "parked": "refused",
    "pending": "refused",
}


def _sum_up(counts: Counter[str], total: int, reasons: list[str]) -> Outcome:
    reason = "; ".join(reasons[:5]) or None
    if counts["posts"]:
        return Outcome(counts, total, reason=reason)
    if reasons:
        return Outcome(counts, total, "parked", reason)
    if counts["repeats"]:
        return Outcome(counts, total, "duplicate", "already_delivered: it holds no new post")
    return Outcome(counts, total, "skipped", "it holds no Substack post")
