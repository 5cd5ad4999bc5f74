"""Writes one archive, and reads it back.

It is a tar of `home/`, the database's dump, `files/` and a manifest, which release 0.1.0 can
restore too. A nightly one leaves its stored files in a pool that all the nights share.
"""

import io
import os
import re
import shutil
import stat
import tarfile
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from pydantic import BaseModel

from viska_pipeline.bootstrap import forgotten
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups import dumps
from viska_pipeline.bootstrap.backups.settings import FOLDER, LOCK, UNFINISHED
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.storage.blobs import CHANGED
from viska_pipeline.core.storage.files import clear_drafts, digest_of, locked
from viska_pipeline.core.storage.shelves import Folder, Shelf

DUMP, DUMP_DIGEST, ORIGIN, MANIFEST = "database.dump", "database.sha256", "origin", "manifest.json"
# Rebuilt when needed, tied to this machine, or secret: browser profiles and settings hold logins.
LEFT_OUT = {
    *("postgres", "dagster", "cache", "logs", "browser", "files", "viska.toml", "lost+found"),
    *("sessions", "disk-was-full", FOLDER, UNFINISHED),
}
# What a backup leaves free, so that it never fills the disk under Postgres.
SPARE_BYTES = 200 * 2**20
# Each table that points to stored files: the digest, and what a person knows the file by.
_POINTERS = {
    "okf_figures": "sha256, 'a figure of parcel ' || parcel_id",
    "okf_parcels": "source_sha256, 'the original of parcel ' || parcel_id",
    "deal_documents": "blob, 'a document of deal ' || deal_id",
    "inbox": "blob, concat_ws(', ', name, 'receipt ' || id)",
}
# Release 0.1.0 named its drafts and its scratch folders so.
_OLD_SCRATCH = re.compile(r"\.[a-z0-9_]{8}")


class Manifest(BaseModel):
    home: dict[str, str] = {}
    """The digest of each file from the home's folders."""
    files: list[str] = []
    pooled: bool = False
    faults: list[str] = []
    """What the backup lacks."""
    mended: list[str] = []
    """Stored files that were put right from the pool."""


@dataclass
class Pool:
    shelf: Shelf
    rereads: str = ""
    """The copies from earlier nights that are read again: those whose digest starts so."""
    held: set[str] = field(init=False)

    def __post_init__(self) -> None:
        self.held = set(self.shelf.names())

    def is_sound(self, digest: str) -> bool:
        if digest not in self.held:
            return False
        with self.shelf.open(digest) as file:
            return digest_of(file) == digest

    def take(self, digest: str, source: Path) -> None:
        if digest in self.held and (not digest.startswith(self.rereads) or self.is_sound(digest)):
            return
        with source.open("rb") as file, self.shelf.create(digest) as copy:
            shutil.copyfileobj(file, copy)
        self.held.add(digest)
        if not self.is_sound(digest):
            self.shelf.remove(digest)
            raise ViskaError(f"{self.shelf}/{digest} does not read back as it was written")


@contextmanager
def taking_turns(app: App) -> Iterator[None]:
    """For a backup, a restore, or work that deletes stored files. Clears what a killed one left."""
    with locked(app.home / LOCK):
        _clear_leftovers(app)
        yield


def _clear_leftovers(app: App) -> None:
    archives = forgotten.read(app.home / forgotten.ARCHIVES)
    folders = {app.home, app.blobs.root, *(Path(each).parent for each in archives)}
    for entry in app.home.iterdir():
        if entry.name == FOLDER or entry.name not in LEFT_OUT:
            folders.update(Path(folder) for folder, _, _ in os.walk(entry))
    for folder in folders:
        with suppress(PermissionError):
            clear_drafts(folder)
    for path in app.home.glob(".*/"):
        signs = (path / name for name in (DUMP, "home"))
        if _OLD_SCRATCH.fullmatch(path.name) and any(map(Path.exists, signs)):
            shutil.rmtree(path)
    for path in app.blobs.root.glob(".*"):
        if _OLD_SCRATCH.fullmatch(path.name) and path.is_file():
            path.unlink()


def list_wanted(connection: Tx) -> dict[str, str]:
    """The stored files that rows point to. The schema may be an older release's."""
    wanted: dict[str, str] = {}
    for table, columns in _POINTERS.items():
        if value(connection, "SELECT to_regclass(%s)", [table]):
            query = f"SELECT * FROM (SELECT {columns} FROM {table}) AS each (digest, label)"
            wanted.update(connection.execute(f"{query} WHERE digest IS NOT NULL"))
    return wanted


def name_file(digest: str, wanted: dict[str, str]) -> str:
    return f"stored file {digest}" + (f" ({wanted[digest]})" if digest in wanted else "")


def back_up(app: App, target: Path) -> Manifest:
    """Write an archive that stands alone. Viska may be running."""
    target = target.absolute()
    with app.db.connection() as connection, taking_turns(app):
        if target.exists():
            raise Refused(f"{target} exists; a backup overwrites nothing")
        # Noted first, so that the draft of a killed backup can be found.
        forgotten.add(app.home / forgotten.ARCHIVES, [str(target)])
        return write(app, connection, app.db.url(), Folder(target.parent), target.name)


def write(
    app: App, connection: Tx, url: str, shelf: Shelf, name: str, pool: Pool | None = None
) -> Manifest:
    """Save all that is sound, and name the rest. An archive that does not read back is removed."""
    manifest = Manifest(pooled=bool(pool))
    scratch = shelf.make() if isinstance(shelf, Folder) else app.home
    paths = list(_list_home(app, manifest.faults))
    # A dump is compressed and has no indexes, but is on the disk twice for a moment.
    room = value(connection, "SELECT pg_database_size(current_database())") // 4
    _require_room(scratch, room + sum(map(_size, paths)))
    with shelf.create(name) as file, tarfile.open(fileobj=file, mode="w") as archive:
        # Work moves from these folders into the database, so they go first and none is missed.
        for path in paths:
            _add_from_home(archive, path, str(path.relative_to(app.home)), manifest, scratch)
        with tempfile.TemporaryFile(dir=scratch) as dumped:
            dumps.dump(url, dumped)
            dumped.seek(0)
            expected = {DUMP: digest_of(dumped)}
            _add(archive, DUMP_DIGEST, io.BytesIO(expected[DUMP].encode()))
            _add(archive, DUMP, dumped)
        _add(archive, ORIGIN, io.BytesIO(bytes(app.home.absolute())))
        # A file is stored before the row that points to it, so these come after the dump.
        sound, changed = _sort_files(app, list_wanted(connection), pool, manifest)
        if isinstance(shelf, Folder):
            new = (path for digest, path in sound.items() if not (pool and digest in pool.held))
            _require_room(scratch, sum(map(_size, [*new, *changed])))
        for digest, path in sound.items():
            if pool:
                pool.take(digest, path)
            else:
                _add_file(archive, f"files/{digest}", path)
                expected[f"files/{digest}"] = digest
        # No restore uses these, but most of a changed file may still be worth having.
        for path in changed:
            _add_file(archive, f"damaged/{path.name}", path)
        _add(archive, MANIFEST, io.BytesIO(manifest.model_dump_json().encode()))
    expected |= {f"home/{each}": digest for each, digest in manifest.home.items()}
    if not _reads_back(shelf, name, expected):
        shelf.remove(name)
        raise ViskaError(f"{shelf}/{name} did not read back as it was written, and was removed")
    return manifest


def _list_home(app: App, faults: list[str]) -> Iterator[Path]:
    def unreadable(fault: OSError) -> None:
        if not isinstance(fault, FileNotFoundError | NotADirectoryError):
            folder = os.path.relpath(fault.filename, app.home)
            faults.append(f"the folder {_printable(folder)} cannot be read: {fault.strerror}")

    archives = forgotten.read(app.home / forgotten.ARCHIVES)
    for entry in sorted(app.home.iterdir()):
        if entry.name in LEFT_OUT or entry.name[0] == ".":
            continue
        paths = [] if entry.is_dir() else [entry]
        for folder, folders, names in os.walk(entry, onerror=unreadable):
            folders[:] = sorted(each for each in folders if each[0] != ".")
            paths += (Path(folder, each) for each in sorted(names) if each[0] != ".")
        yield from (p for p in paths if p.suffix != ".lock" and str(p.absolute()) not in archives)


def _printable(name: str) -> str:
    """A file's name need not be UTF-8."""
    return name.encode(errors="backslashreplace").decode()


def _add_from_home(
    archive: tarfile.TarFile, path: Path, name: str, manifest: Manifest, scratch: Path
) -> None:
    name = _printable(name)
    # Copied first: a file that shrank while it was added would spoil the whole archive.
    with tempfile.SpooledTemporaryFile(2**24, dir=str(scratch)) as copy:
        try:
            found = path.stat()
            if not stat.S_ISREG(found.st_mode):
                return
            with path.open("rb") as file:
                shutil.copyfileobj(file, copy)
        except FileNotFoundError:
            return  # A dropped or spooled file may be handled, and removed, at any moment.
        except OSError as fault:
            manifest.faults.append(f"{name} cannot be copied: {fault.strerror}")
            return
        copy.seek(0)
        manifest.home[name] = digest_of(copy)
        _add(archive, f"home/{name}", copy, found.st_mtime)


def _sort_files(
    app: App, wanted: dict[str, str], pool: Pool | None, manifest: Manifest
) -> tuple[dict[str, Path], list[Path]]:
    """The sound stored files by digest, and the changed ones. The pool mends what it can."""
    sound, changed = {}, []
    unreadable: list[OSError] = []
    for digest in sorted({*wanted, *app.blobs.digests(unreadable.append)}):
        fault = app.blobs.find_fault(digest)
        told = f"{name_file(digest, wanted)} {fault}"
        if fault and pool and pool.is_sound(digest):
            manifest.files.append(digest)
            try:
                with pool.shelf.open(digest) as file:
                    app.blobs.put_open(file, digest)
                manifest.mended.append(f"{told}, and was put back from an earlier backup")
            except OSError:
                manifest.faults.append(f"{told}; an earlier backup's copy stands in")
        elif fault:
            manifest.faults.append(told)
            changed += [app.blobs.path(digest)] if fault == CHANGED else []
        else:
            manifest.files.append(digest)
            sound[digest] = app.blobs.path(digest)
    for each in unreadable:
        folder = os.path.relpath(each.filename, app.home)
        manifest.faults.append(f"the folder {folder} cannot be read: {each.strerror}")
    return sound, changed


def _add_file(archive: tarfile.TarFile, name: str, path: Path) -> None:
    with path.open("rb") as file:
        _add(archive, name, file)


def _add(archive: tarfile.TarFile, name: str, file: IO[bytes], changed_at: float = 0) -> None:
    member = tarfile.TarInfo(name)
    member.size, member.mode = file.seek(0, os.SEEK_END), 0o600
    member.mtime = changed_at or int(time.time())
    file.seek(0)
    archive.addfile(member, file)


def _reads_back(shelf: Shelf, name: str, expected: dict[str, str]) -> bool:
    found = {}
    with (
        shelf.open(name) as file,
        suppress(tarfile.TarError),
        tarfile.open(fileobj=file, mode="r:") as archive,
    ):
        for member in archive:
            if content := archive.extractfile(member):
                found[member.name] = digest_of(content)
    return MANIFEST in found and expected.items() <= found.items()


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _require_room(folder: Path, size: int) -> None:
    if (free := shutil.disk_usage(folder).free) < size + SPARE_BYTES:
        raise Refused(
            f"the disk that holds {folder} has {free / 2**20:,.0f} MB free, and a backup needs"
            f" about {size / 2**20:,.0f} MB with {SPARE_BYTES / 2**20:,.0f} MB to spare"
        )
