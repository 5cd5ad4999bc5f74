"""The lines of a text file, decoded, or a refusal that names the line."""

import re
from collections.abc import Iterator
from io import StringIO
from itertools import chain
from pathlib import Path

from viska_pipeline.core.faults import Refused

MAX_LINE_CHARACTERS = 1 << 20
"""Tables: characters of a line."""

_BLOCK_CHARACTERS = 1 << 14
_UNDECODED = "[\udc80-\udcff]"
# What UTF-8's accents and quotes turn into when they are read as Windows-1252.
_GARBLED = "[ÂÃ][\xa0-\xbf‘’“”‰š]|â€"


def find_encoding(path: Path) -> str:
    """Judged on the first line that is not plain ASCII, however late it comes."""
    with path.open("rb") as file:
        while block := file.read(1 << 20) + file.readline(MAX_LINE_CHARACTERS):
            if not block.isascii():
                from bs4 import UnicodeDammit

                line = next(line for line in block.splitlines(True) if not line.isascii())
                whole_units = line + b"\0" * (-len(line) % 4)
                text = UnicodeDammit(whole_units, user_encodings=["utf-8", "windows-1252"])
                return text.original_encoding or "utf-8"
    return "utf-8"


def read_lines(path: Path, name: str, encoding: str, whole: bool = True) -> Iterator[str]:
    """Without `whole`, a line that is too long comes in pieces."""
    foreign = re.compile(_UNDECODED if "utf" in encoding else f"{_UNDECODED}|{_GARBLED}")

    def read_blocks() -> Iterator[StringIO]:
        line = 1
        try:
            with path.open(encoding=encoding, errors="surrogateescape") as file:
                while block := file.read(_BLOCK_CHARACTERS):
                    rest = file.readline(MAX_LINE_CHARACTERS)
                    if whole and len(block.rpartition("\n")[2] + rest) >= MAX_LINE_CHARACTERS:
                        raise Refused(
                            f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters"
                        )
                    block += rest
                    if not block.isascii() and (found := foreign.search(block)):
                        line += block.count("\n", 0, found.start())
                        raise UnicodeError
                    line += block.count("\n")
                    # Files that were joined end to end have a byte-order mark each.
                    yield StringIO(block.replace("\0", "").replace("\ufeff", ""))
        except UnicodeError:
            raise Refused(
                f"{name} is not all {encoding} text: see line {line:,}. Type its accents and "
                "quotes again, and save the file as UTF-8"
            ) from None

    return chain.from_iterable(read_blocks())
