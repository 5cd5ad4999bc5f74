"""The messages of an mbox file."""

import re
from collections.abc import Iterator
from pathlib import Path

# It ends in a time, which tells it from a sentence that its writer forgot to quote.
_SEPARATOR = re.compile(rb"(?:\xef\xbb\xbf)?From \S+ .*\d:\d\d")
_QUOTED = re.compile(rb">+From ")


def is_mbox(path: Path) -> bool:
    if not path.exists():
        return False
    with path.open("rb") as file:
        return bool(_SEPARATOR.match(file.read(1024).lstrip()))


def split_mbox(path: Path) -> Iterator[bytes]:
    """Unlike `mailbox.mbox`, this does not drop the first message after a byte-order mark."""
    lines: list[bytes] = []
    with path.open("rb") as file:
        for line in file:
            if _SEPARATOR.match(line):
                if message := b"".join(lines).strip():
                    yield message + b"\n"
                lines = []
            else:
                lines.append(line[1:] if _QUOTED.match(line) else line)
    yield b"".join(lines).strip() + b"\n"
