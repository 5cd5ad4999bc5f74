"""Turns a PDF or a post into a stored parcel, whoever brought it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import runner
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.errors import Incident, Severity
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.parsing.documents import Document
from viska_pipeline.core.storage.blobs import Blobs
from viska_pipeline.fund.research import broker, houses, loader, store
from viska_pipeline.fund.research.mail.sender import Sender
from viska_pipeline.fund.research.parcel import Parcel, find_figure_paths, identify
from viska_pipeline.fund.research.sources import EXPORT_CHANNEL, PDF_WORKFLOW
from viska_pipeline.fund.research.store import StoredFigure

# An export is not news that goes stale: it may wait out a long outage.
_EXPORT_WITHIN = timedelta(days=30)


@dataclass(frozen=True)
class Minted:
    parcel: Parcel
    source_sha256: str
    figures: Sequence[StoredFigure] = ()


@dataclass(frozen=True)
class Library:
    """What every way of minting a parcel needs."""

    db: Database
    blobs: Blobs
    inbox: runner.Inbox
    home: Path
    clock: Clock
    convert: Callable[[Path], Document]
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
        document = self.convert(self.blobs.path(blob))
        moment = received_at or document.created_at or fallback
        mailer = Sender(**sender) if sender else None
        parcel, figures = broker.mint_report(
            document, identify(content), origin, moment, self.pdf_contract, self.brokers, mailer
        )
        stored = [StoredFigure(page, path, self.blobs.put(image)) for page, path, image in figures]
        return Minted(parcel, blob, stored)

    def mint_mail(self, blob: str, stored_at: datetime) -> Minted | str:
        """The parcel, or the reason why the message is no post."""
        # Its HTML libraries are slow to import, and a run of PDFs needs none of them.
        from viska_pipeline.fund.research.substack.post import mint_post

        post = mint_post(self.read(blob), stored_at)
        return post if isinstance(post, str) else Minted(post, blob)

    def load(self, tx: Tx, minted: Minted, **options: Any) -> loader.Loaded:
        today = self.clock().date()
        return loader.load(tx, **vars(minted), batch_date=today, home=self.home, **options)

    def report(self, workflow: str, node: str, fault: str, severity: Severity = "error") -> None:
        self.db.call(errors.report, Incident("fund", workflow, node, fault, severity), self.clock())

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
    figures: Sequence[StoredFigure] = ()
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
    adopted = library.db.call(store.read_stored, identify(library.read(arrival.blob)))
    # Only another producer's parcel can be stored without its PDF.
    if adopted and not adopted.source_sha256:
        return _attach_original(library, adopted, arrival.blob)
    origin = arrival.meta.get("path") or arrival.name.strip() or "upload.pdf"
    # Of a file's place on this machine, only a broker's folder belongs in a parcel.
    if houses.recognise(folder := arrival.meta.get("folder", ""), library.brokers):
        origin = f"{folder}/{origin}"
    minted = library.mint_pdf(
        arrival.blob, origin, stated_time(arrival), arrival.received_at, arrival.meta.get("sender")
    )

    def apply(tx: Tx) -> Outcome:
        loaded = library.load(tx, minted, inbox_id=arrival.id)
        now = library.clock()
        # A PDF that came by mail first is new to its folder all the same.
        if library.export and "source" in arrival.meta:
            export = {"parcel_id": loaded.parcel_id, "source": arrival.meta["source"]}
            key, expiry = f"export:{loaded.parcel_id}", now + _EXPORT_WITHIN
            outbox.add(tx, EXPORT_CHANNEL, export, key=key, due_at=now, expires_at=expiry)
        outcome = conclude(loaded)
        pages = {"pages_read": minted.parcel.meta["page_count"]}
        events.count(tx, PDF_WORKFLOW, {**outcome.rows, **pages}, now)
        return outcome

    return apply
