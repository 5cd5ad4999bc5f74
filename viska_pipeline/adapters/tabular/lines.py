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
# Latin-1 fits any bytes, so that nothing is guessed, and `read_lines` refuses the line.
_ENCODINGS = ["utf-8", "windows-1252", "latin-1"]
_UNDECODED = "[\udc80-\udcff]"
# What UTF-8's accents and quotes turn into when they are read as Windows-1252.
_GARBLED = "[ÂÃ][\xa0-\xbf‘’“”‰š]|â€"
# The same for a Mac's or MS-DOS's. A dash or an apostrophe counts only where no writer puts one.
_MAC_OR_DOS = r"""(?x:
    [\x80-\x9f¤ƒ]                                                   # Pe¤a, JOSƒ
    | (?<=[^\W\d]) (?: [„¥‚Ÿ] | [†‡¢£¡€][\w–¤] | œ(?![ui]) )        # PE¥A, S‡nchez, Raœl
    | (?<=[a-z]) [ŽÕÊÓ] | (?<=[A-Z]) Ž[a-z] | Õ(?!E)                # JosŽ, PŽrez, OÕBrien
    | (?<=[A-Z]) (?: [àêîòµ][A-Z] | Ö(?:[AO][SZ]?|[A-Z]+EZ)\b )     # LîPEZ, GARCÖA
    | ç(?i:[b-df-hj-np-tv-z])                                       # çlvarez
    | (?<=[aeiou—]) –(?:[aeio][sz]?|ones|[ae]da|—n|(?<=se–)or)\b    # Pe–a, Mu–oz
    | (?<=[A-Za-z]) [’—\xa0](?:[a-z]{1,4}ez|az)\b                   # Mart’nez, L—pez
    | (?<=[a-z]) [—\xa0]n\b | (?<=[cfjrR]) ’[ao]s?\b | (?<=t) ’n\b  # Le—n, Garc’a
)"""
# Skipping to a character that is not ASCII, and only then looking back, is much the quicker.
_NOT_WINDOWS = rf"[^\0-~](?<=(?={_GARBLED}|(?P<old>{_UNDECODED}|{_MAC_OR_DOS})).)"


def find_encoding(path: Path) -> str:
    """Judged on the first line that is not plain ASCII, however late it comes."""
    with path.open("rb") as file:
        while block := file.read(1 << 20) + file.readline(MAX_LINE_CHARACTERS):
            if not block.isascii():
                from bs4 import UnicodeDammit

                line = next(line for line in block.splitlines(True) if not line.isascii())
                whole_units = line + b"\0" * (-len(line) % 4)
                text = UnicodeDammit(whole_units, user_encodings=_ENCODINGS)
                return text.original_encoding or "utf-8"
    return "utf-8"


def read_lines(path: Path, name: str, encoding: str, whole: bool = True) -> Iterator[str]:
    """Without `whole`, a line that is too long comes in pieces."""
    foreign = re.compile(_UNDECODED if "utf" in encoding else _NOT_WINDOWS)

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
                        if found.lastgroup:
                            raise Refused(
                                f"{name} seems to be a Macintosh or MS-DOS CSV, whose accents "
                                f"would be misread: see line {line:,}. Save it as CSV UTF-8"
                            )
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
