"""Query results as JSON, with numbers kept exact."""

from decimal import Decimal
from typing import Any

import orjson


def to_json(document: Any) -> str:
    return orjson.dumps(document, default=_encode, option=orjson.OPT_NON_STR_KEYS).decode()


def _encode(item: object) -> object:
    if isinstance(item, Decimal) and item.is_finite():
        return orjson.Fragment(format(item, "f"))
    return f"\\x{item.hex()}" if isinstance(item, bytes) else str(item)
