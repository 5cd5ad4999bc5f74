"""The heartbeats of research's sources."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.probing import last_paid_call
from viska_pipeline.fund.research.settings import EmbeddingSettings
from viska_pipeline.fund.research.sources import Gone, Mailbox
from viska_pipeline.health.heartbeats import Probe
from viska_pipeline.wiring.fund.research.feature import dropbox, mailbox


def probes(app: App) -> Iterator[Probe]:
    def log_in(box: Mailbox) -> None:
        # No message has this locator, which the server can say only after the login.
        with suppress(Gone):
            box.fetch("0:0")

    if folder := app.once(dropbox):
        yield Probe("dropbox", partial(folder.list_changes, None))
    if box := app.once(mailbox):
        yield Probe("imap", partial(log_in, box))
    if app.section(EmbeddingSettings).api_key:
        yield last_paid_call(app, "embeddings")
