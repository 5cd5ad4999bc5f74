"""Removes a person from a home: its stored files, its other files, and its database."""

import errno
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from viska_pipeline.adapters.redaction import copy_without
from viska_pipeline.bootstrap import forgotten
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups import archive, rotation
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.storage.files import digest_of, draft, publish
from viska_pipeline.realestate.deals import documents
from viska_pipeline.realestate.leads.forgotten import REASON
from viska_pipeline.realestate.privacy import describing, erasing, reclaiming, remembering, sweeping
from viska_pipeline.realestate.privacy.finding import Person
from viska_pipeline.realestate.privacy.rules import Terms
from viska_pipeline.realestate.ranking import scoring

# The store is searched by digest. The rest is the fund's, or the operator's own settings.
_NOT_SEARCHED = {
    *("files", "postgres", "parcels", "reports", "cache", "browser", "prompts", "layouts"),
    *("backups", "viska.toml", "cutover.toml", forgotten.RECORD, forgotten.ARCHIVES),
}
_FUND_FILES = """
select blob from inbox where kind = any(%s) and blob is not null
union select sha256 from okf_figures union select source_sha256 from okf_parcels
union select answer ->> 'blob' from inbox where kind = 'research_file'"""


@dataclass
class Removal:
    rows: dict[str, int] = field(default_factory=dict)
    """How many rows of each table are emptied, edited or deleted."""
    edited: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    left: list[str] = field(default_factory=list)
    """What could not be searched or cleared, each with the reason."""
    backups: list[str] = field(default_factory=list)
    """The backups that still hold them, each with what becomes of it."""


def forget(app: App, person: Person, *, rehearse: bool) -> Removal:
    """The files go first: once the rows have gone, nothing says what to look for in them."""
    removal = Removal()
    with app.db.connection() as tx, archive.taking_turns(app):
        terms = describing.describe(tx, person)
        texts = describing.list_texts(tx, person)
        scans = set(value(tx, f"select array({erasing.OWN_SCANS})", person.parameters()))
        _clear_home(app, terms, scans, removal, rehearse)
        _clear_store(app, tx, terms, scans, removal, rehearse)
        with tx.transaction(force_rollback=rehearse):
            counts: Counter[str] = erasing.erase_rows(tx, person, app.now())
            # Scores and search words are rebuilt from the leads as they now are.
            scoring.catch_up(tx, app.now())
            counts += sweeping.sweep(tx, terms, texts, app.now())
            if not rehearse:
                lines = remembering.describe_person(person) | remembering.describe_stored(tx)
                for each in forgotten.keep(app.home, lines):
                    removal.left.append(f"the record beside {each}: it cannot be written")
        removal.rows = dict(sorted(counts.items()))
        removal.backups = rotation.reach_after_forget(app, tx, rehearse=rehearse)
        if not rehearse:
            removal.left += reclaiming.rewrite_tables(tx)
            if app.postgres:
                reclaiming.overwrite_log(tx)
    return removal


def forget_again(app: App) -> Removal | None:
    """Apply the home's record to its database. None when nobody in it is found."""
    # The new marks commit last, so that an interrupted run finds the same people again.
    lines = forgotten.read(app.home / forgotten.RECORD)
    with app.db.connection() as tx, tx.transaction(force_rollback=True):
        person = remembering.find_again(tx, lines, app.now())
    removal = forget(app, person, rehearse=False) if person else None
    with app.db.transaction() as tx:
        remembering.restore_marks(tx, lines, app.now())
        forgotten.keep(app.home, remembering.describe_stored(tx))
    return removal


def _clear_store(
    app: App, tx: Tx, terms: Terms, scans: set[str], removal: Removal, rehearse: bool
) -> None:
    kinds = [kind.name for kind in app.kinds.values() if kind.domain == "fund"]
    funds = set(value(tx, f"select array({_FUND_FILES})", [kinds]))
    query = f"select blob, name from inbox where blob is not null union {documents.NAMES}"
    names: dict[str, str] = dict(tx.execute(query).fetchall())
    for digest in (each for each in app.blobs.digests() if each not in funds):
        label = f"the stored copy of {names.get(digest) or digest[:12]}"
        with _or_leave(label, removal), draft(app.home) as copy:
            if digest in scans:
                if not rehearse:
                    delete_scan(app, tx, digest)
                removal.deleted.append(label)
            elif copy_without(app.blobs.path(digest), copy, terms):
                if not rehearse:
                    replace_stored(app, tx, digest, copy)
                removal.edited.append(label)


def replace_stored(app: App, tx: Tx, digest: str, copy: IO[bytes]) -> None:
    copy.flush()
    edited = app.blobs.put_file(Path(copy.name))
    inbox.replace_file(tx, digest, edited)
    documents.replace_file(tx, digest, edited)
    app.blobs.remove(digest)


def delete_scan(app: App, tx: Tx, digest: str) -> None:
    app.blobs.remove(digest)
    inbox.empty(tx, inbox.replace_file(tx, digest, None), REASON, app.now())


def _list_files(app: App) -> Iterator[Path]:
    """The files, then each folder that may not be listed: reading it reports the fault."""
    faults: list[OSError] = []
    for entry in (each for each in sorted(app.home.iterdir()) if each.name not in _NOT_SEARCHED):
        yield from [entry] if entry.is_file() else []
        for parent, _, names in os.walk(entry, onerror=faults.append):
            yield from (Path(parent, name) for name in sorted(names))
    yield from app.home.glob("postgres/*.log")
    yield from (Path(fault.filename) for fault in faults if isinstance(fault, PermissionError))


def _clear_home(app: App, terms: Terms, scans: set[str], removal: Removal, rehearse: bool) -> None:
    for path in list(_list_files(app)):
        label = str(path.relative_to(app.home))
        with _or_leave(label, removal), draft(app.home) as copy:
            # Opening a pipe would wait for ever.
            if path.is_fifo() or path.is_socket():
                continue
            if scans and _digest(path) in scans:
                if not rehearse:
                    path.unlink()
                removal.deleted.append(label)
            elif not path.is_symlink() and copy_without(path, copy, terms):
                if not rehearse:
                    _replace(path, copy)
                removal.edited.append(label)


@contextmanager
def _or_leave(label: str, removal: Removal) -> Iterator[None]:
    """A file that cannot be read or changed is named, and keeps nothing else from going."""
    try:
        yield
    except FileNotFoundError:
        # A dropped or spooled file may be handled, and removed, at any moment.
        pass
    except Refused as fault:
        removal.left.append(f"{label}: {fault}")
    except OSError as fault:
        if fault.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
        removal.left.append(f"{label}: {fault.strerror}; it may name them, so clear it by hand")


def _replace(path: Path, copy: IO[bytes]) -> None:
    copy.seek(0)
    if path.suffix == ".log":
        # Its process holds it open, and would go on writing to a replaced file.
        path.write_bytes(copy.read())
        return
    with draft(path.parent) as beside:
        shutil.copyfileobj(copy, beside)
        publish(beside, path)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return digest_of(file)
