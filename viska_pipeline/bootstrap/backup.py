"""Backs up a home's database and stored files together, and restores them."""

import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from viska_pipeline.bootstrap import forgotten
from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import value
from viska_pipeline.core.database.migrate import migrate
from viska_pipeline.core.database.postgres import program
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.monitoring.redact import redact
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.storage.files import draft, make_private, publish

_DUMP = "database.dump"
_ORIGIN = "origin"
_SCHEMAS = ("public", "observability", "trading")
_SIGNS_OF_USE = ("inbox", "outbox", "observability.intake_events")
# Rebuilt when needed, tied to this machine, or secret: browser profiles and settings hold logins.
_LEFT_OUT = {"postgres", "dagster", "cache", "logs", "browser", "files", "viska.toml"}
# Servers before 17 lack the setting, and only some patch releases know their own column option.
_NOT_PORTABLE = re.compile(rb"(?:SET transaction_timeout = 0|ALTER .* SET \(pg_attver=\d+\));$")


def back_up(app: App, target: Path) -> int:
    """Write the archive, and give how many stored files it holds. Viska may be running."""
    if target.exists():
        raise Refused(f"{target} exists; a backup overwrites nothing")
    app.db.url()
    with (
        tempfile.TemporaryDirectory(dir=make_private(app.home), prefix=".") as scratch,
        draft(target.absolute().parent) as file,
    ):
        with tarfile.open(fileobj=file, mode="w", dereference=True) as archive:
            # Work moves from these folders into the database, so they go first and none is missed.
            for entry in sorted(app.home.iterdir()):
                if entry.name not in _LEFT_OUT:
                    _add_tree(archive, app.home, entry)
            _postgres(app, "pg_dump", "--format=custom", "--file", Path(scratch, _DUMP))
            archive.add(Path(scratch, _DUMP), _DUMP)
            Path(scratch, _ORIGIN).write_bytes(bytes(app.home.absolute()))
            archive.add(Path(scratch, _ORIGIN), _ORIGIN)
            # A file is stored before the row that points to it, so these come after the dump.
            digests = app.blobs.digests()
            for digest in digests:
                archive.add(app.blobs.path(digest), f"files/{digest}")
        publish(file, target)
    forgotten.add(app.home / forgotten.ARCHIVES, [str(target.absolute())])
    return len(digests)


def _add_tree(archive: tarfile.TarFile, home: Path, entry: Path) -> None:
    for path in [entry, *entry.rglob("*")]:
        name = path.relative_to(home)
        if path.is_file() and path.suffix != ".lock" and not any(p[0] == "." for p in name.parts):
            # A dropped or spooled file may be handled, and removed, at any moment.
            with suppress(FileNotFoundError):
                archive.add(path, f"home/{name}")


def restore(app: App, source: Path) -> tuple[int, list[str]]:
    """Fill an empty home from an archive, with all sending paused.

    Gives how many files were restored, and lines for the operator.
    """
    with app.db.connection() as connection:
        if any(value(connection, f"SELECT EXISTS (TABLE {table})") for table in _SIGNS_OF_USE):
            raise Refused(f"{app.home} already holds data; restore into a new home")
    with tempfile.TemporaryDirectory(dir=make_private(app.home), prefix=".") as folder:
        scratch = Path(folder)
        try:
            with tarfile.open(source) as archive:
                archive.extractall(scratch, filter="data")
        except (tarfile.TarError, EOFError) as fault:
            raise Refused(f"{source} is not a whole Viska backup: {fault}") from None
        if not (scratch / _DUMP).exists():
            raise Refused(f"{source} is not a whole Viska backup: it has no database")
        stored = list(scratch.glob("files/*"))
        for path in stored:
            if app.blobs.put_file(path) != path.name:
                raise Refused(f"{source} is damaged: stored file {path.name} has changed")
            path.unlink()
        _gather_forgotten(app, source, scratch)
        _load(app, scratch)
        if (scratch / "home").exists():
            shutil.copytree(
                scratch / "home", app.home, dirs_exist_ok=True, copy_function=shutil.copy2
            )
    forgotten.add(app.home / forgotten.ARCHIVES, [str(source.absolute())])
    return len(stored), [line for feature in app.features for line in feature.restored(app)]


def _gather_forgotten(app: App, source: Path, scratch: Path) -> None:
    """Join every copy of the record that is in reach: an archive's own is only as new as it is."""
    own = scratch / "home" / forgotten.RECORD
    lines = forgotten.read(own, forgotten.beside(source))
    with suppress(OSError):
        old_home = Path(os.fsdecode((scratch / _ORIGIN).read_bytes()))
        lines |= forgotten.read(old_home / forgotten.RECORD)
    forgotten.add(app.home / forgotten.RECORD, lines)
    own.unlink(missing_ok=True)


def _load(app: App, scratch: Path) -> None:
    """Replace the empty tables with the dump's, and pause sending, in one transaction."""
    script = scratch / "restore.sql"
    with app.db.connection() as connection:
        schemas = value(
            connection,
            "SELECT string_agg(quote_ident(nspname), ', ') FROM pg_namespace"
            " WHERE nspname = ANY(%s)",
            [list(_SCHEMAS)],
        )
    _run("pg_restore", "--no-owner", "--no-privileges", "--file", script, scratch / _DUMP)
    with script.open("r+b") as file:
        # Commented out in place, and only above the rows, whose text is anybody's.
        schema = list(takewhile(lambda line: not line.startswith(b"COPY "), file))
        file.seek(0)
        file.writelines(b"--" + line[2:] if _NOT_PORTABLE.match(line) else line for line in schema)
    _postgres(
        *(app, "psql", "--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"),
        *("--command", f"DROP SCHEMA {schemas} CASCADE; CREATE SCHEMA public"),
        *("--file", script, "--command", f"SET search_path = public; {outbox.AFTER_RESTORE}"),
    )
    app.db.close()
    with app.db.connection() as connection:
        migrate(connection)


def _postgres(app: App, name: str, *arguments: str | Path) -> None:
    parts = conninfo_to_dict(app.db.url())
    # Other users can read a command line, but not its environment.
    password = {"PGPASSWORD": str(parts.pop("password"))} if "password" in parts else {}
    _run(name, "--dbname", make_conninfo("", **parts), *arguments, **password)


def _run(name: str, *arguments: str | Path, **variables: str) -> None:
    done = subprocess.run(
        [program(name), *arguments], env=os.environ | variables, capture_output=True, text=True
    )
    if done.returncode:
        raise ViskaError(f"{name} failed: {redact(done.stderr.strip().splitlines()[-1])}")
