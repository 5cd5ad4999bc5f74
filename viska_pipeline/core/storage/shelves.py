"""A place that holds named files: a folder here, or one in a bucket."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Protocol

from viska_pipeline.core.storage.files import clear_drafts, draft, make_private, publish


class Shelf(Protocol):
    """Its `str` is its path or its URL."""

    def within(self, name: str) -> "Shelf": ...
    def names(self) -> list[str]: ...
    def open(self, name: str) -> AbstractContextManager[IO[bytes]]: ...
    def remove(self, name: str) -> None: ...

    def create(self, name: str) -> AbstractContextManager[IO[bytes]]:
        """The name gets all of the bytes or none."""

    def clear_drafts(self) -> None:
        """Remove what a killed `create` left."""


@dataclass(frozen=True)
class Folder:
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def make(self) -> Path:
        # Each level by itself, since only the last one made gets the private mode.
        make_private(self.path.parent)
        return make_private(self.path)

    def within(self, name: str) -> "Folder":
        return Folder(self.path / name)

    def names(self) -> list[str]:
        return sorted(each.name for each in self.path.iterdir()) if self.path.is_dir() else []

    def open(self, name: str) -> IO[bytes]:
        return (self.path / name).open("rb")

    def remove(self, name: str) -> None:
        (self.path / name).unlink(missing_ok=True)

    @contextmanager
    def create(self, name: str) -> Iterator[IO[bytes]]:
        with draft(self.path) as file:
            yield file
            publish(file, self.path / name)

    def clear_drafts(self) -> None:
        clear_drafts(self.path)
