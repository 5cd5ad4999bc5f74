"""What Viska needs from a watched folder and from a mailbox."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Protocol, runtime_checkable

from viska_pipeline.core.faults import Refused

PDF_WORKFLOW = "research-pdf"
MAIL_WORKFLOW = "research-substack"
# Raise the number with any change that alters the body made of a mail's own text.
MAIL_CONTRACT = "viska-mail/1"
EXPORT_CHANNEL = "parcel_export"
MAX_PDF_BYTES = 300 * 2**20
MAX_MESSAGE_BYTES = 50 * 2**20
"""Mail: one message."""


class Gone(Refused):
    """What was listed is no longer there."""


def is_mail(contract: str) -> bool:
    """Whether a parcel was made of a mail's own text."""
    return contract.startswith("viska-mail/")


def is_pdf(path: str) -> bool:
    """Exported parcels come back in every listing, and so do macOS's `._` shadows."""
    return path.lower().endswith(".pdf") and not path.rpartition("/")[2].startswith(".")


@dataclass(frozen=True)
class File:
    path: str
    path_lower: str
    version: str
    """Equal only for equal bytes."""
    locator: str
    size_bytes: int
    modified_at: datetime


@dataclass(frozen=True)
class Deleted:
    """A file, or a folder with all that was in it."""

    path_lower: str


@dataclass(frozen=True)
class Changes:
    entries: Sequence[File | Deleted]
    position: str
    more: bool = False
    afresh: bool = False
    """This page starts a listing of everything, so what it never names is gone."""
    unreadable: Sequence[str] = ()
    """Folders that could not be listed."""


class Folder(Protocol):
    source: str
    """Names the folder, so that a change of settings starts a new listing."""
    interval: timedelta

    def list_changes(self, position: str | None) -> Changes: ...

    def fetch(self, file: File) -> bytes:
        """The bytes that were listed, verified. Raises `Gone`."""

    def add(self, path: str, content: bytes) -> bool:
        """Write a new file. False when another is already there, which is left as it is."""


@dataclass(frozen=True)
class Letter:
    locator: str
    content: bytes
    received_at: datetime


@dataclass(frozen=True)
class Letters:
    letters: Sequence[Letter]
    position: str
    more: bool


@runtime_checkable
class Mailbox(Protocol):
    source: str
    interval: timedelta

    def read_after(self, position: str | None) -> Letters: ...

    def fetch(self, locator: str) -> bytes:
        """A message that was read before. Raises `Gone`."""
