"""How a file says that it is the whole of what it covers, and so may replace stored rows."""

import re
from collections.abc import Mapping
from typing import Any

HOW_TO_REPLACE = "put the word `whole` in the file's name"

_WHOLE = re.compile(r"(?i)(?<![a-z])(?<!not[ _-])whole(?![a-z])")


def says_whole(name: str, meta: Mapping[str, Any]) -> bool:
    """A file says so in its name, and a connector in the arrival's `meta`."""
    return bool(meta.get("whole") or _WHOLE.search(name))
