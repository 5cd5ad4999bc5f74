"""Research: watched folders, the mailbox, the converter and embeddings."""

import os
from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from pydantic import SecretStr

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Chore, Feature, Finding, Story
from viska_pipeline.bootstrap.platform.documents import DocumentSettings, local_reader
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Kind
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.core.outgoing.courier import Channel, Message, Result
from viska_pipeline.core.parsing.documents import DocumentReader
from viska_pipeline.fund.research.conformance import MAX_PARCEL_BYTES
from viska_pipeline.fund.research.settings import (
    DoclingSettings,
    DropboxSettings,
    EmbeddingSettings,
    ImapSettings,
    ResearchSettings,
)
from viska_pipeline.fund.research.sources import (
    EXPORT_CHANNEL,
    MAIL_WORKFLOW,
    MAX_PDF_BYTES,
    PDF_WORKFLOW,
    Folder,
    Mailbox,
)

if TYPE_CHECKING:
    from viska_pipeline.fund.research.embedding import Embedder, Embeddings
    from viska_pipeline.fund.research.handlers import Library
    from viska_pipeline.fund.research.search import Answer, Query


def _reveal(secret: SecretStr | None) -> str | None:
    return secret.get_secret_value() if secret else None


def dropbox(app: App) -> Folder | None:
    given = app.section(DropboxSettings)
    secret, token = _reveal(given.app_secret), _reveal(given.refresh_token)
    if not (given.app_key and secret and token):
        return None
    from viska_pipeline.adapters.dropbox import Dropbox

    return Dropbox(
        given.folder, given.app_key, secret, token, given.api_url, given.content_url, app.now
    )


def local_folder(app: App) -> Folder | None:
    from viska_pipeline.adapters.local_folder import LocalFolder

    root = app.section(ResearchSettings).folder
    return LocalFolder(app.home / root.expanduser()) if root else None


def folders(app: App) -> dict[str, Folder]:
    return {each.source: each for each in (app.once(dropbox), app.once(local_folder)) if each}


def mailbox(app: App) -> Mailbox | None:
    given = app.section(ImapSettings)
    if not (given.username and (password := _reveal(given.password))):
        return None
    from viska_pipeline.adapters.imap import ImapMailbox

    return ImapMailbox(
        given.host,
        given.port,
        given.username,
        password,
        given.mailbox,
        given.security,
        given.ca_file,
    )


def converter(app: App) -> DocumentReader:
    from viska_pipeline.adapters.documents.reader import MarkdownReader

    given, local = app.section(DoclingSettings), MarkdownReader(app.once(local_reader))
    if not given.url:
        return local
    from viska_pipeline.adapters.docling import DoclingReader

    seconds = app.section(DocumentSettings).max_seconds
    return DoclingReader(given.url, _reveal(given.api_key), local, seconds)


def library(app: App) -> "Library":
    from viska_pipeline.fund.research import broker
    from viska_pipeline.fund.research.handlers import Library

    given = app.section(ResearchSettings)
    return Library(
        db=app.db,
        blobs=app.blobs,
        inbox=app.inbox,
        home=app.home,
        clock=app.now,
        reader=lambda: app.once(converter),
        pdf_contract=broker.DOCLING_CONTRACT
        if app.section(DoclingSettings).url
        else broker.CONTRACT,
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
    if given.folder:
        return LocalModel(app.home / given.folder.expanduser())
    price = given.usd_per_million_tokens
    return EmbeddingEndpoint(given.url or "", _reveal(given.api_key), given.model, price)


def embeddings(app: App) -> "Embeddings":
    from viska_pipeline.core.vendors.paid import Budget, PaidCalls
    from viska_pipeline.fund.research.embedding import Embeddings

    dollars = app.section(EmbeddingSettings).daily_budget_usd
    budget = Budget("embeddings", dollars, "embeddings.daily_budget_usd")
    return Embeddings(app.db, app.once(embedder), PaidCalls(app.db, app.now), budget)


def list_companies(app: App) -> dict[str, list[str]]:
    """The names and aliases of what is held or watched, by symbol."""
    from viska_pipeline.fund.book.holdings import read_book
    from viska_pipeline.fund.signals.identity import identify
    from viska_pipeline.fund.signals.inputs import as_book
    from viska_pipeline.fund.signals.lexicon import trim_name
    from viska_pipeline.fund.signals.store import read_watchlist

    with app.db.connection() as tx:
        known = identify(as_book(read_book(tx, app.now().date())), read_watchlist(tx))
    return {
        one.symbol: [*filter(None, map(trim_name, one.names)), *one.aliases] or [one.symbol]
        for one in sorted(known.instruments)
    }


def search_parcels(app: App, query: "Query") -> "Answer":
    from viska_pipeline.fund.research.search import Known, answer

    companies = list_companies(app) if query.words or query.holding else {}
    known = Known(app.now().date(), app.section(ResearchSettings).brokers, companies)
    meaning, caveat = None, None
    if query.words.strip() and app.section(EmbeddingSettings).is_on:
        try:
            meaning = embeddings(app).embed_query(query.subject)
        except ViskaError as fault:
            caveat = str(fault)
    with app.db.connection() as connection:
        return answer(connection, query, known, meaning)._replace(caveat=caveat)


def watched(app: App) -> list[Folder | Mailbox]:
    return [*folders(app).values(), *filter(None, [app.once(mailbox)])]


def sources_are_polled(app: App) -> Verdict:
    from viska_pipeline.fund.research import gates

    with app.db.connection() as connection:
        return gates.sources_are_polled(connection, [s.source for s in watched(app)], app.now())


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
        from viska_pipeline.fund.research.watching import handle_download

        return handle_download(app.once(library), folders(app), arrival)

    yield Kind(
        "pdf",
        "fund",
        pdf,
        PDF_WORKFLOW,
        files=True,
        max_bytes=MAX_PDF_BYTES,
        workers=count_threads(app),
        ignored_suffixes=(".md",),
    )
    yield Kind("email", "fund", email, MAIL_WORKFLOW, files=True, max_bytes=16 * 2**30)
    yield Kind(
        "parcels",
        "fund",
        adopt,
        files=True,
        max_bytes=MAX_PARCEL_BYTES,
        ignored_suffixes=(".pdf", ".png", ".jpg", ".jpeg"),
    )
    yield Kind("research_file", "fund", download, PDF_WORKFLOW, workers=4)


def _channels(app: App) -> Iterator[Channel]:
    def send(message: Message) -> Result:
        from viska_pipeline.fund.research.watching import export_beside

        return export_beside(app.once(library), folders(app), message)

    # An export never overwrites, so one whose outcome is unknown is simply sent again.
    yield Channel(EXPORT_CHANNEL, "fund", send, reconcile=lambda message: None)


def _judge_contracts(app: App) -> Finding:
    from viska_pipeline.fund.research.upkeep import list_due

    if due := list_due(app.once(library)):
        detail = f"an older converter made {len(due):,} of them: run `viska parcel revise --all`"
        return Finding("parcels", "missing", detail)
    return Finding("parcels", "ok", "none is due for revision")


def _doctor(app: App) -> Iterator[Finding]:
    keys = "dropbox.app_key, app_secret and refresh_token, or research.folder,"
    yield Finding.of_setting("research folder", folders(app), keys, "watching for broker PDFs")
    login = "imap.username and imap.password"
    yield Finding.of_setting("mailbox", app.once(mailbox), login, "reading research mail")
    is_on, keys = app.section(EmbeddingSettings).is_on, "embeddings.folder or embeddings.url"
    yield Finding.of_setting("embeddings", is_on, keys, "search by meaning")
    yield _judge_contracts(app)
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
