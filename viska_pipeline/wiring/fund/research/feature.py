"""Research: watched folders, the mailbox, the converter and embeddings."""

import os
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Chore, Feature, Finding, Story
from viska_pipeline.bootstrap.platform.documents import DocumentSettings, local_reader
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Handler, Kind
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.core.outgoing.courier import Channel, Message, Result
from viska_pipeline.core.parsing.documents import Document
from viska_pipeline.core.settings import reveal
from viska_pipeline.fund.research import sources
from viska_pipeline.fund.research.conformance import MAX_PARCEL_BYTES
from viska_pipeline.fund.research.settings import (
    DoclingSettings,
    DropboxSettings,
    EmbeddingSettings,
    ImapSettings,
    ResearchSettings,
)
from viska_pipeline.fund.research.sources import MAIL_WORKFLOW, PDF_WORKFLOW, Folder, Mailbox

if TYPE_CHECKING:
    from viska_pipeline.fund.research.embedding import Embedder, Embeddings
    from viska_pipeline.fund.research.handlers import Library


def dropbox(app: App) -> Folder | None:
    given = app.section(DropboxSettings)
    if not (given.app_key and given.app_secret and given.refresh_token):
        return None
    from viska_pipeline.adapters.dropbox import Dropbox

    return Dropbox(given, app.now)


def local_folder(app: App) -> Folder | None:
    from viska_pipeline.adapters.local_folder import LocalFolder

    root = app.section(ResearchSettings).folder
    return LocalFolder(app.home / root.expanduser()) if root else None


def folders(app: App) -> dict[str, Folder]:
    return {each.source: each for each in (app.once(dropbox), app.once(local_folder)) if each}


def mailbox(app: App) -> Mailbox | None:
    given = app.section(ImapSettings)
    if not (given.username and given.password):
        return None
    from viska_pipeline.adapters.imap import ImapMailbox

    return ImapMailbox(given)


def converter(app: App) -> Callable[[Path], Document]:
    given = app.section(DoclingSettings)
    local = partial(app.once(local_reader).read, for_markdown=True)
    if not given.url:
        return local
    from viska_pipeline.adapters.docling import DoclingReader

    seconds = app.section(DocumentSettings).max_seconds
    return DoclingReader(given.url, reveal(given.api_key), local, seconds)


def library(app: App) -> "Library":
    from viska_pipeline.fund.research import broker
    from viska_pipeline.fund.research.handlers import Library

    given, docling = app.section(ResearchSettings), app.section(DoclingSettings)
    return Library(
        db=app.db,
        blobs=app.blobs,
        inbox=app.inbox,
        home=app.home,
        clock=app.now,
        convert=lambda path: app.once(converter)(path),
        pdf_contract=broker.DOCLING_CONTRACT if docling.url else broker.CONTRACT,
        brokers=given.brokers,
        export=given.export,
        own_address=(app.section(ImapSettings).username or "").lower(),
    )


def count_threads(app: App) -> int:
    """More than converters, so that none stands idle while a parcel is being committed."""
    return min(app.section(DocumentSettings).workers or os.cpu_count() or 1, 16) + 2


def embedder(app: App) -> "Embedder":
    from viska_pipeline.adapters.embeddings import EmbeddingEndpoint
    from viska_pipeline.adapters.local_embeddings import LocalModel

    given = app.section(EmbeddingSettings)
    folder = given.folder
    return LocalModel(app.home / folder.expanduser()) if folder else EmbeddingEndpoint(given)


def embeddings(app: App) -> "Embeddings":
    from viska_pipeline.core.vendors.paid import Budget, PaidCalls
    from viska_pipeline.fund.research.embedding import Embeddings

    dollars = app.section(EmbeddingSettings).daily_budget_usd
    budget = Budget("embeddings", dollars, "embeddings.daily_budget_usd")
    return Embeddings(app.db, app.once(embedder), PaidCalls(app.db, app.now), budget)


def watched(app: App) -> list[Folder | Mailbox]:
    return [*folders(app).values(), *filter(None, [app.once(mailbox)])]


def sources_are_polled(app: App) -> Verdict:
    from viska_pipeline.fund.research import gates

    return app.db.call(gates.sources_are_polled, [s.source for s in watched(app)], app.now())


def _kinds(app: App) -> Iterator[Kind]:
    def pdf(arrival: Arrival) -> Apply:
        from viska_pipeline.fund.research.handlers import handle_pdf

        return handle_pdf(app.once(library), arrival)

    def email(arrival: Arrival) -> Apply:
        from viska_pipeline.fund.research.mail.handler import handle_email

        return handle_email(app.once(library), arrival)

    def adopt(arrival: Arrival) -> Apply:
        from viska_pipeline.fund.research.adopting import handle_parcel

        return handle_parcel(app.once(library), arrival)

    def download(arrival: Arrival) -> Apply:
        from viska_pipeline.fund.research.downloads import handle_download

        return handle_download(app.once(library), folders(app), arrival)

    def files(name: str, handle: Handler, max_bytes: int, *ignored: str, **more: Any) -> Kind:
        options = {"files": True, "max_bytes": max_bytes, "ignored_suffixes": ignored, **more}
        return Kind(name, "fund", handle, **options)

    threads = count_threads(app)
    yield files("pdf", pdf, sources.MAX_PDF_BYTES, ".md", workflow=PDF_WORKFLOW, workers=threads)
    yield files("email", email, 16 * 2**30, workflow=MAIL_WORKFLOW)
    yield files("parcels", adopt, MAX_PARCEL_BYTES, ".pdf", ".png", ".jpg", ".jpeg")
    yield Kind("research_file", "fund", download, PDF_WORKFLOW, workers=4)


def _channels(app: App) -> Iterator[Channel]:
    def send(message: Message) -> Result:
        from viska_pipeline.fund.research.downloads import export_beside

        return export_beside(app.once(library), folders(app), message)

    # An export never overwrites, so one whose outcome is unknown is simply sent again.
    yield Channel(sources.EXPORT_CHANNEL, "fund", send, reconcile=lambda message: None)


def _doctor(app: App) -> Iterator[Finding]:
    from viska_pipeline.fund.research.revising import list_due

    keys = "dropbox.app_key, app_secret and refresh_token, or research.folder,"
    yield Finding.of_setting("research folder", folders(app), keys, "watching for broker PDFs")
    login = "imap.username and imap.password"
    yield Finding.of_setting("mailbox", app.once(mailbox), login, "reading research mail")
    is_on, keys = app.section(EmbeddingSettings).is_on, "embeddings.folder or embeddings.url"
    yield Finding.of_setting("embeddings", is_on, keys, "search by meaning")
    if due := list_due(app.once(library)):
        detail = f"an older converter made {len(due):,} of them: run `viska parcel revise --all`"
        yield Finding("parcels", "missing", detail)
    else:
        yield Finding("parcels", "ok", "none is due for revision")
    if watched(app):
        verdict = sources_are_polled(app)
        yield Finding("research polls", "ok" if verdict.ok else "broken", verdict.reason)


def _chores(app: App) -> Iterator[Chore]:
    """The worker watches the sensors, since a sensor that has died cannot say so."""

    def watch() -> None:
        if not (verdict := sources_are_polled(app)).ok:
            app.errors.report(
                Incident("fund", "research_sources", "sources_are_polled", verdict.reason)
            )

    if watched(app):
        yield Chore("research polls", timedelta(minutes=15), watch)


def _why(app: App, query: str) -> list[Story]:
    from viska_pipeline.fund.research.history import tell

    with app.db.connection() as connection:
        return [Story(title, steps) for title, steps in tell(connection, query)]


FEATURE = Feature(
    sections=(ResearchSettings, DropboxSettings, ImapSettings, DoclingSettings, EmbeddingSettings),
    kinds=_kinds,
    channels=_channels,
    doctor=_doctor,
    why=_why,
    chores=_chores,
)
