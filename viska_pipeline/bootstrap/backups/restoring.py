"""Fills a new home from a backup: all of it that is sound, and names the rest."""

import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from pydantic import ValidationError

from viska_pipeline.bootstrap import forgotten
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups import archive, dumps, rotation
from viska_pipeline.bootstrap.backups.archive import DUMP, DUMP_DIGEST, MANIFEST, ORIGIN, Manifest
from viska_pipeline.bootstrap.backups.settings import UNFINISHED
from viska_pipeline.core.database.migrate import migrate
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.storage.files import digest_of, draft, publish, write_atomically
from viska_pipeline.core.storage.shelves import Folder, Shelf

_SIGNS_OF_USE = ("inbox", "outbox", "observability.intake_events")
_DAMAGE = (tarfile.TarError, EOFError)
_RECORDS = (forgotten.RECORD, forgotten.ARCHIVES)


class Restored(NamedTuple):
    files: int
    remarks: list[str]
    faults: list[str]
    """What the home now lacks."""
    source: str


class _Contents:
    """The members of an archive that can be found, though it may be cut short or damaged."""

    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar
        self.members: dict[str, tarfile.TarInfo] = {}
        with suppress(*_DAMAGE):
            for member in tar:
                if member.isfile():
                    self.members.setdefault(member.name, member)

    def copy(self, name: str, target: IO[bytes]) -> str | None:
        """Gives the digest of the bytes, or None if they are not all there."""
        with suppress(KeyError, *_DAMAGE):
            shutil.copyfileobj(self.open(name), target)
            target.seek(0)
            return digest_of(target)
        return None

    def open(self, name: str) -> IO[bytes]:
        content = self._tar.extractfile(self.members[name])
        assert content
        return content

    def read(self, name: str) -> bytes:
        with suppress(KeyError, *_DAMAGE):
            return self.open(name).read()
        return b""

    def under(self, folder: str) -> list[str]:
        return [name.partition("/")[2] for name in self.members if name.startswith(f"{folder}/")]


def restore(app: App, source: Path | str) -> Restored:
    """Fill an empty home, with all sending paused. Of a folder of backups, take the last.

    Until it has finished the home is marked: no other command opens it, and it can be run again.
    """
    mark = app.home / UNFINISHED
    app.restoring = True
    used = (app.db.value(f"SELECT EXISTS (TABLE {table})") for table in _SIGNS_OF_USE)
    if not mark.exists() and any(used):
        raise Refused(f"{app.home} already holds data; restore into a new home")
    shelf, name = _find(app, str(source))
    place = f"{shelf}/{name}"
    faults: list[str] = []
    with (
        archive.taking_turns(app),
        _opened(shelf, name) as contents,
        tempfile.TemporaryFile(dir=app.home) as dumped,
    ):
        digest = contents.copy(DUMP, dumped)
        # Release 0.1.0 wrote neither this digest nor a manifest.
        promised = contents.read(DUMP_DIGEST).decode(errors="replace")
        if not digest or (promised and promised != digest):
            raise Refused(f"{place} has no whole database in it; use another backup")
        manifest = _read_manifest(contents, shelf, name)
        if promised and not manifest:
            faults.append("the archive's list of contents is lost, so its home/ is unchecked")
        manifest = manifest or Manifest()
        write_atomically(mark, os.fsencode(place))
        faults += _restore_home(app, contents, manifest)
        stored, damaged = _restore_files(app, contents, shelf.within(rotation.POOL), manifest)
        _gather_forgotten(app, contents, shelf, name)
        dumps.load(app.db.url(), dumped, app.home)
    app.db.close()
    with app.db.connection() as connection:
        migrate(connection)
        wanted = archive.list_wanted(connection)
    for digest in sorted({*wanted, *manifest.files, *damaged} - stored):
        state = "is damaged in" if digest in damaged else "is not in"
        faults.append(f"{archive.name_file(digest, wanted)} {state} the backup")
    if manifest.pooled and manifest.files and not stored:
        faults.insert(0, f"a nightly backup needs the folder {rotation.POOL}/ that was beside it")
    lacked = (each for each in manifest.faults if not each.startswith("stored file"))
    faults += (f"when the backup was made, {each}" for each in lacked)
    remarks = [line for feature in app.features for line in feature.restored(app)]
    mark.unlink()
    return Restored(len(stored), remarks, faults, place)


def _find(app: App, source: str) -> tuple[Shelf, str]:
    place = rotation.open_shelf(app, source)
    if place.path.is_file() if isinstance(place, Folder) else source.endswith(".tar"):
        folder, _, name = str(place).rpartition("/")
        return rotation.open_shelf(app, folder or "/"), name
    shelves = [place] if rotation.list_backups(place) else rotation.list_shelves(place)
    last = [(shelf, rotation.list_backups(shelf)[-1].name()) for shelf in shelves]
    if not last:
        raise Refused(f"there is no backup at {place}")
    if len(last) > 1:
        choices = ", ".join(f"{shelf}/{name}" for shelf, name in last)
        raise Refused(f"{place} holds the backups of several databases; name one of {choices}")
    return last[0]


@contextmanager
def _opened(shelf: Shelf, name: str) -> Iterator[_Contents]:
    with shelf.open(name) as file, ExitStack() as stack:
        try:
            # That option steps over a damaged header, to the members that follow it.
            tar = stack.enter_context(tarfile.open(fileobj=file, ignore_zeros=True))
        except _DAMAGE:
            raise Refused(f"{shelf}/{name} is not a Viska backup") from None
        yield _Contents(tar)


def _read_manifest(contents: _Contents, shelf: Shelf, name: str) -> Manifest | None:
    """A nightly backup has a second copy beside it."""
    with suppress(ValidationError):
        return Manifest.model_validate_json(contents.read(MANIFEST))
    beside = (each for each in rotation.list_backups(shelf) if each.name() == name)
    return next((rotation.read_manifest(shelf, each) for each in beside), None)


def _restore_home(app: App, contents: _Contents, manifest: Manifest) -> Iterator[str]:
    for name in dict.fromkeys([*contents.under("home"), *manifest.home]):
        parts = PurePosixPath(name).parts
        if not parts or parts[0] in {"/", *archive.LEFT_OUT} or ".." in parts:
            yield f"{name} does not belong in a home"
            continue
        path = app.home / name
        with draft(path.parent) as copy:
            digest = contents.copy(f"home/{name}", copy)
            if not digest or digest != manifest.home.get(name, digest):
                yield f"{name} is damaged in the backup"
            elif name in _RECORDS:
                forgotten.add(path, forgotten.read(Path(copy.name)))
            else:
                publish(copy, path)
                os.utime(path, (contents.members[f"home/{name}"].mtime,) * 2)


def _restore_files(
    app: App, contents: _Contents, pool: Shelf, manifest: Manifest
) -> tuple[set[str], set[str]]:
    """The digests that are now in the store, and those whose copy is damaged."""
    stored, damaged = set(), set(contents.under("damaged"))
    inside = set(contents.under("files"))
    pooled = set(pool.names()).intersection(manifest.files)
    for digest in [*contents.under("files"), *sorted(pooled - inside)]:
        try:
            with (
                contents.open(f"files/{digest}") if digest in inside else pool.open(digest) as file
            ):
                stored.add(app.blobs.put_open(file, expected=digest))
        except (Refused, *_DAMAGE):
            damaged.add(digest)
    return stored, damaged


def _gather_forgotten(app: App, contents: _Contents, shelf: Shelf, name: str) -> None:
    """Join every copy of the record that is in reach: an archive's own is only as new as it is."""
    lines: set[str] = set()
    copies = {forgotten.beside(Path(name)).name}
    if name in (each.name() for each in rotation.list_backups(shelf)):
        copies.add(forgotten.RECORD)
    for copy in copies.intersection(shelf.names()):
        with shelf.open(copy) as file:
            lines.update(file.read().decode().splitlines())
    if origin := contents.read(ORIGIN):
        with suppress(OSError, ValueError):
            lines |= forgotten.read(Path(os.fsdecode(origin), forgotten.RECORD))
    forgotten.add(app.home / forgotten.RECORD, filter(None, lines))
    if isinstance(shelf, Folder):
        forgotten.add(app.home / forgotten.ARCHIVES, [str(shelf.path / name)])
