"""Keeps the hashed record of who was forgotten outside the database, where a restore finds it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from viska_pipeline.core.storage.files import write_atomically

RECORD = "forgotten.jsonl"
ARCHIVES = "backups.txt"


def beside(archive: Path) -> Path:
    return archive.with_name(f"{archive.name}.forgotten")


def read(*paths: Path) -> set[str]:
    lines: set[str] = set()
    for path in paths:
        with suppress(FileNotFoundError):
            lines.update(filter(None, path.read_text("utf-8").splitlines()))
    return lines


def spell(lines: Iterable[str]) -> bytes:
    return "".join(f"{line}\n" for line in sorted(lines)).encode()


def add(path: Path, lines: Iterable[str]) -> None:
    """A line is never taken out, so any two copies can be joined."""
    if new := set(lines) - read(path):
        write_atomically(path, spell(new | read(path)))


def keep(home: Path, lines: Iterable[str]) -> list[str]:
    """Add to the home's record and to each backup's. Names the backups that it cannot reach."""
    add(home / RECORD, lines)
    missed = []
    for archive in map(Path, sorted(read(home / ARCHIVES))):
        try:
            if archive.exists():
                add(beside(archive), read(home / RECORD))
        except OSError:
            missed.append(str(archive))
    return missed
