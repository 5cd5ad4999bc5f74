"""The backups that Viska takes and deletes by itself: each night's, and one before an upgrade.

Each database has a folder of its own, so that a new or restored home with the same settings never
rotates another's backups away. There a backup is `STAMP.tar`, and it counts once it has been read
back and `STAMP.json`, its manifest, is beside it.
"""

import os
import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from pydantic import ValidationError

from viska_pipeline.bootstrap import forgotten
from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.backups import archive
from viska_pipeline.bootstrap.backups.archive import Manifest, Pool, taking_turns
from viska_pipeline.bootstrap.backups.settings import FOLDER, BackupSettings
from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Tx, value
from viska_pipeline.core.digests import digest
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.settings import Cluster
from viska_pipeline.core.storage.blobs import DIGEST
from viska_pipeline.core.storage.shelves import Folder, Shelf

POOL = "pool"
_STAMP = "%Y-%m-%dT%H%M%SZ"
_NAME = re.compile(r"(\d{4}-\d\d-\d\dT\d{6}Z)(-before-\d+)?\.(tar|json)")
_OWN_FOLDER = re.compile(r"since-\d{4}-\d\d-\d\d-\d{12}(-[0-9a-f]{6})?")


@dataclass(frozen=True, order=True)
class Backup:
    at: datetime
    upgrade: str = ""
    """`-before-N` if it was taken before migration N."""

    def name(self, suffix: str = "tar") -> str:
        return f"{self.at.astimezone(UTC):{_STAMP}}{self.upgrade}.{suffix}"


def open_shelf(app: App, place: str) -> Shelf:
    if not place.startswith("s3://"):
        return Folder(Path(place).expanduser().absolute())
    from viska_pipeline.adapters.object_store import ObjectStore

    return ObjectStore(app.section(Cluster), place)


def _root(app: App) -> Shelf:
    to = app.section(BackupSettings).to
    if to and to.startswith("s3://"):
        return open_shelf(app, to)
    default = app.home / FOLDER
    folder = app.home / Path(to).expanduser() if to else default
    if folder.resolve() == default.resolve():
        return Folder(default)
    if folder.resolve().is_relative_to(app.home.resolve()):
        raise Refused(f"backup.to must be outside the home, or unset for {default}")
    # Making it could put the backups on the home's own disk, under a mount point.
    if not folder.is_dir():
        raise Refused(f"backup.to is {folder}, which is not a folder; is its disk mounted?")
    return Folder(folder)


def read_birth(connection: Tx) -> datetime:
    """When this database was made or restored."""
    query = """SELECT greatest(min(applied_at), (SELECT max(restored_at) FROM restores))
        FROM schema_migrations"""
    born: datetime = value(connection, query)
    return born.astimezone(UTC)


def own_shelf(app: App, connection: Tx) -> Shelf:
    name = f"since-{read_birth(connection):%Y-%m-%d-%H%M%S%f}"
    if app.section(BackupSettings).to:
        # A copy of the home has the same database and settings, and must not share its folder.
        name += f"-{digest(str(app.home.resolve()))[:6]}"
    return _root(app).within(name)


def list_shelves(root: Shelf) -> list[Shelf]:
    """The folders in it that hold some database's backups."""
    shelves = (root.within(name) for name in root.names() if _OWN_FOLDER.fullmatch(name))
    return list(filter(list_backups, shelves))


def list_backups(shelf: Shelf) -> list[Backup]:
    """The finished ones, oldest first."""
    names = set(shelf.names())
    found = {
        Backup(datetime.strptime(match[1], _STAMP).replace(tzinfo=UTC), match[2] or "")
        for match in filter(None, map(_NAME.fullmatch, names))
    }
    return sorted(each for each in found if {each.name(), each.name("json")} <= names)


def read_manifest(shelf: Shelf, backup: Backup) -> Manifest | None:
    with suppress(ValidationError), shelf.open(backup.name("json")) as file:
        return Manifest.model_validate_json(file.read())
    return None


def choose_kept(backups: Sequence[Backup], new: Backup, settings: BackupSettings) -> set[Backup]:
    """The last of each day and of each upgrade. Days without one do not count, so none is lost."""
    days: dict[date, Backup] = {}
    upgrades: dict[str, Backup] = {}
    for each in sorted(backups):
        if not each.upgrade:
            days[day_of(each.at)] = each
        elif new.at - each.at < timedelta(days=settings.keep_upgrade_days):
            upgrades[each.upgrade] = each
    return {new, *list(days.values())[-settings.keep_days :], *upgrades.values()}


def take(app: App, *, drop_older: bool = False) -> tuple[str, Manifest]:
    """Add a backup to the rotation. Gives its place, and what it holds."""
    with app.db.connection() as connection:
        return _take(app, connection, app.db.url(), "", drop_older)


def take_before_upgrade(app: App, connection: Tx, url: str, migration: str) -> str | None:
    """Gives the reason not to upgrade, if there is one. `app.db` is not open yet.

    The archive stands alone, so that the release before can restore it.
    """
    print("viska: backing up before the database is upgraded", file=sys.stderr)
    try:
        place, manifest = _take(app, connection, url, f"-before-{migration.partition('_')[0]}")
    except (ViskaError, OSError) as fault:
        return (
            f"the database was not upgraded, because it could not be backed up first: {fault}."
            " Nothing has changed, and the release before still opens it. Mend that, or set"
            " VISKA_BACKUP_TO to a folder with room, or take a backup of your own and set"
            " VISKA_BACKUP_BEFORE_UPGRADE=false for one command."
        )
    for line in (f"wrote {place}", *manifest.faults):
        print(f"viska: {line}", file=sys.stderr)
    return None


def _take(
    app: App, connection: Tx, url: str, upgrade: str, drop_older: bool = False
) -> tuple[str, Manifest]:
    shelf = own_shelf(app, connection)
    with taking_turns(app):
        earlier = list_backups(shelf)
        _keep_only(shelf, set(earlier))
        new = Backup(app.now().replace(microsecond=0), upgrade)
        while new in earlier:
            new = Backup(new.at + timedelta(seconds=1), upgrade)
        # Reading from a bucket is paid for, so there each copy has its turn in 16 nights.
        rereads = "" if isinstance(shelf, Folder) else f"{new.at.toordinal() % 16:x}"
        pool = None if upgrade else Pool(shelf.within(POOL), rereads)
        try:
            manifest = archive.write(app, connection, url, shelf, new.name(), pool)
            _keep_record(app, shelf)
            with shelf.create(new.name("json")) as file:
                file.write(manifest.model_dump_json().encode())
        except (ViskaError, OSError):
            with suppress(ViskaError, OSError):
                _keep_only(shelf, set(earlier))
            raise
        kept = choose_kept([*earlier, new], new, app.section(BackupSettings))
        _keep_only(shelf, {new} if drop_older and not manifest.faults else kept)
    return f"{shelf}/{new.name()}", manifest


def _keep_only(shelf: Shelf, kept: set[Backup]) -> None:
    """Delete the other backups, whatever a killed one left, and pooled files that none needs."""
    names = {each.name(suffix) for each in kept for suffix in ("tar", "json")}
    for name in shelf.names():
        if _NAME.fullmatch(name) and name not in names:
            shelf.remove(name)
    pool = shelf.within(POOL)
    manifests = [read_manifest(shelf, each) for each in kept]
    # With a damaged manifest nobody knows what is needed, until it is rotated away.
    if all(manifests):
        needed = {name for each in manifests if each and each.pooled for name in each.files}
        for name in set(filter(DIGEST.fullmatch, pool.names())) - needed:
            pool.remove(name)
    shelf.clear_drafts()
    pool.clear_drafts()


def _keep_record(app: App, shelf: Shelf) -> None:
    if lines := forgotten.read(app.home / forgotten.RECORD):
        with shelf.create(forgotten.RECORD) as file:
            file.write(forgotten.spell(lines))


def reach_after_forget(app: App, connection: Tx, *, rehearse: bool) -> list[str]:
    """Give the backups the record of who was forgotten. Says which of them still hold the person.

    They are not deleted unasked: that would leave nothing to go back to. Call it in your turn.
    """
    # Unlike `Path.exists`, this does not raise for a folder that cannot be entered.
    archives = filter(os.path.exists, sorted(forgotten.read(app.home / forgotten.ARCHIVES)))
    left = [f"the backup {each}, until you delete it" for each in archives]
    try:
        shelf = own_shelf(app, connection)
        backups = list_backups(shelf)
        if not rehearse:
            _keep_only(shelf, set(backups))
        if backups and not rehearse:
            _keep_record(app, shelf)
        others = [each for each in list_shelves(_root(app)) if str(each) != str(shelf)]
    except (ViskaError, OSError) as fault:
        return [*left, f"the nightly backups, which were not told whom to forget: {fault}"]
    if backups:
        settings = app.section(BackupSettings)
        nights = settings.keep_days
        if any(each.upgrade for each in backups):
            nights = max(nights, settings.keep_upgrade_days)
        when = f"They go within {nights + 1} nights, or" if settings.nightly else "They go"
        left.append(
            f"{len(backups)} backup(s) in {shelf}: a restore from them forgets the person again."
            f" {when} at once with `viska backup --drop-older`"
        )
    return [
        *left,
        *(f"another database's backups in {each}: nothing rotates them" for each in others),
    ]
