"""Takes forgotten people out of the stored copies of what has arrived since."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from viska_pipeline.adapters.redaction import copy_without
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups.settings import LOCK
from viska_pipeline.core.database.db import Tx, claim, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.storage.files import draft, locked
from viska_pipeline.realestate.filings.review import DOUBTFUL
from viska_pipeline.realestate.leads.forgotten import REASON, note_cleared
from viska_pipeline.realestate.privacy.traces import Traces
from viska_pipeline.wiring.realestate.privacy.forgetting import delete_scan, replace_stored

_POSTED_LISTS = ("sourcing", "zip-buyers")
# An arrival may be committed a moment after one with a higher id.
_SETTLES = timedelta(minutes=1)
_LATER = """select id, name, blob, status = 'pending' or received_at between %s and %s from inbox
    where id > (select min(cleared_to) from forgotten_houses) and kind = any(%s) order by id"""
# A packet stays for as long as somebody else's notice in it has yet to be checked.
_SCANS = f"""select array(
    select distinct blob from inbox where blob is not null and id in (
        select document_id from lis_pendens where reason = %s
        except select document_id from lis_pendens where {DOUBTFUL}
    ))"""


def clear(app: App) -> None:
    """A copy waits until it has been handled, and those after it wait for it."""
    kinds = [k.name for k in app.kinds.values() if k.files and k.domain == "realestate"]
    recent = app.now() - _SETTLES, app.now() + _SETTLES
    with app.db.connection() as tx, claim(tx, "later copies") as ours:
        later = tx.execute(_LATER, [*recent, [*kinds, *_POSTED_LISTS]]).fetchall()
        if not (ours and later) or later[0][-1]:
            return
        # A backup under way needs every file that its dump points to. This can wait a minute.
        with suppress(BlockingIOError), locked(app.home / LOCK, wait=False):
            _clear_all(app, tx, later)


def _clear_all(app: App, tx: Tx, later: Sequence[tuple[Any, ...]]) -> None:
    _delete_scans(app, tx)
    traces = Traces.load(tx)
    for inbox_id, name, blob, is_busy in later:
        if is_busy:
            break
        try:
            _clear_file(app, tx, blob, traces) if blob else _clear_body(tx, inbox_id, traces)
        except Refused as fault:
            told = f"its stored copy cannot be searched for forgotten people: {fault}"
            app.errors.report(
                Incident("realestate", "forget", "later copy", told, "warning", file=name)
            )
        note_cleared(tx, inbox_id)


def _delete_scans(app: App, tx: Tx) -> None:
    for digest in value(tx, _SCANS, [REASON]):
        inbox.release_files(tx, inbox.replace_file(tx, digest, digest))
        app.landing.clear(app.kinds["filings"])
        delete_scan(app, tx, digest)


def _clear_file(app: App, tx: Tx, digest: str, traces: Traces) -> None:
    with draft(app.home) as copy:
        if app.blobs.exists(digest) and copy_without(app.blobs.path(digest), copy, traces):
            replace_stored(app, tx, digest, copy)


def _clear_body(tx: Tx, inbox_id: int, traces: Traces) -> None:
    body = value(tx, "select body from inbox where id = %s", [inbox_id]) or b""
    if (left := traces.scrub_document(body)) not in (None, body):
        inbox.replace_body(tx, inbox_id, left or b"{}")
