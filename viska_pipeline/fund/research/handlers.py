"""Turns a PDF or a post into a stored parcel, whoever brought it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import runner
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.parsing.documents import DocumentReader
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.fund.research import broker, houses, loader, store
from viska_pipeline.fund.research.mail.sender import Sender
from viska_pipeline.fund.research.parcel import Parcel, find_figure_paths, identify
from viska_pipeline.fund.research.sources import (
    EXPORT_CHANNEL,
    PDF_WORKFLOW,
)
from viska_pipeline.fund.research.store import StoredFigure

# An export is not news that goes stale: it may wait out a long outage.
_EXPORT_WITHIN = timedelta(days=30)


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
    inbox: runner.Inbox
    home: Path
    clock: Clock
    reader: Callable[[], DocumentReader]
    pdf_contract: str
    brokers: houses.Brokers
    export: bool
    own_address: str = ""
    """The mailbox's, by which a colleague's forward is known."""

    def mint_pdf(
        self,
        blob: str,
        origin: str,
        received_at: datetime | None,
        fallback: datetime,
        sender: Mapping[str, Any] | None = None,
    ) -> Minted:
        content = self.read(blob)
        if content and b"%PDF-" not in content[:1024]:
            raise Refused("it is not a PDF")
        document = self.reader().read(self.blobs.path(blob))
        moment = received_at or document.created_at or fallback
        parcel, figures = broker.mint_report(
            document,
            identify(content),
            origin,
            moment,
            self.pdf_contract,
            self.brokers,
            Sender(**sender) if sender else None,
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


def stated_time(arrival: Arrival) -> datetime | None:
    stated = arrival.meta.get("modified_at")
    return datetime.fromisoformat(stated) if stated else None


def conclude(loaded: loader.Loaded) -> Outcome:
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
        return conclude(loader.Loaded("unchanged", adopted.superseded_by or adopted.parcel_id))

    return apply


def handle_pdf(library: Library, arrival: Arrival) -> Apply:
    assert arrival.blob
    if adopted := library.find_adopted(arrival.blob):
        return _attach_original(library, adopted, arrival.blob)
    origin = arrival.meta.get("path") or arrival.name.strip() or "upload.pdf"
    # Of a file's place on this machine, only a broker's folder belongs in a parcel.
    if houses.recognise(folder := arrival.meta.get("folder", ""), library.brokers):
        origin = f"{folder}/{origin}"
    minted = library.mint_pdf(
        arrival.blob, origin, stated_time(arrival), arrival.received_at, arrival.meta.get("sender")
    )

    def apply(tx: Tx) -> Outcome:
        loaded = library.load(tx, minted, arrival.id)
        now = library.clock()
        # A PDF that came by mail first is new to its folder all the same.
        if library.export and "source" in arrival.meta:
            outbox.add(
                tx,
                EXPORT_CHANNEL,
                {"parcel_id": loaded.parcel_id, "source": arrival.meta["source"]},
                key=f"export:{loaded.parcel_id}",
                due_at=now,
                expires_at=now + _EXPORT_WITHIN,
            )
        outcome = conclude(loaded)
        pages = {"pages_read": minted.parcel.meta["page_count"]}
        events.count(tx, PDF_WORKFLOW, {**outcome.rows, **pages}, now)
        return outcome

    return apply
