"""Turn the text of one cell into a value. A blank gives None; nonsense raises `BadCell`."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from itertools import product

from viska_pipeline.core.faults import Refused


class BadCell(Refused):
    """The message quotes the value and says what is wrong; the caller adds line and column."""


_NOTHING = frozenset(
    {"", "-", "--", "---", "—", "–", "?", "n/a", "n.a.", "na", "nan", "null", "none", "nil", "\\n"}
    | {"unknown", "#n/a", "#value!", "#ref!", "#div/0!", "#name?", "#num!", "#null!"}
)
_SPELLINGS_OF_NOTHING: dict[str, str | None] = dict.fromkeys(
    "".join(letters) for word in _NOTHING for letters in product(*({c, c.upper()} for c in word))
)
_TYPOGRAPHY = str.maketrans("’‘", "''", "\u200b\u200e\u202a\u202c\u202d\ufeff")
_YES = frozenset({"y", "yes", "true", "t", "1", "1.0", "x", "si", "sí", "on", "✓"})
_NO = frozenset({"n", "no", "false", "f", "0", "0.0", "off"})


@lru_cache(maxsize=8192)
def header_key(header: str) -> str:
    """`Owner 1 First-Name ` and `owner1_first_name` both give `owner1firstname`."""
    spelt = unicodedata.normalize("NFKD", header).replace("#", "number").replace("%", "percent")
    return "".join(filter(str.isalnum, spelt.casefold()))


def read_text(cell: str) -> str | None:
    """The cell on one line, or None for the ways that people write "nothing here"."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).translate(_TYPOGRAPHY)
    if "_x000" in cell:
        cell = re.sub("_x000[dD]_", " ", cell)
    text = " ".join(cell.split())
    return None if text in _SPELLINGS_OF_NOTHING else text


def read_texts(cells: list[str]) -> Sequence[str | None]:
    """`read_text` for a row of trimmed cells, at far less cost when it is plain, as most are."""
    row = "|".join(cells)
    if row.isascii() and row.isprintable() and "  " not in row and "_x000" not in row:
        if _SPELLINGS_OF_NOTHING.keys().isdisjoint(cells):
            return cells
        return list(map(_SPELLINGS_OF_NOTHING.get, cells, cells))
    return list(map(read_text, cells))


def read_flag(cell: str) -> bool | None:
    text = read_text(cell)
    if text is None:
        return None
    word = text.lower().rstrip(".")
    if word in _YES or word in _NO:
        return word in _YES
    raise BadCell(f"{text!r} is neither yes nor no")


_ZIP = re.compile(r"(\d{4,5})(?:[.,]0+)?|(\d{5})[-– ]?(?:\d{4})?|(\d{4})\d{4}|(\d\d)[, .](\d{3})")


def read_zip(cell: str) -> str | None:
    """Five digits. ZIP+4 is cut, and the leading zero that a spreadsheet dropped is put back."""
    text = read_text(cell)
    if text is None or not text.strip("0-"):
        return None
    match = _ZIP.fullmatch(text.lstrip("'"))
    if match is None:
        raise BadCell(f"{text!r} is not a ZIP code")
    return "".join(part for part in match.groups() if part).zfill(5)


_DRESSING = re.compile(
    r"^(?:usd|us\$)|[$%'’ ]|(?:usd|sq\.? ?ft\.?|sf|ft2|ac(?:res?)?|b(?:e?d|r|a|ath)s?)$", re.I
)
# The commonest dressed number, read at a third of the cost.
_DOLLARS = re.compile(r"\$?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d\d)?)", re.ASCII)
_SHORTHAND = re.compile(r"(\d+(?:\.\d+)?)(?:([kK])|MM?|mm|m|[mM]il(?:lion)?)")
_POINT_DECIMAL = re.compile(r"(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d*)?(?:[eE][-+]?\d\d?)?|\.\d+")
_COMMA_DECIMAL = re.compile(r"(?:\d{1,3}(?:\.\d{3})+|\d+)(?:,\d+)?(?:[eE][-+]?\d\d?)?")


def _bare_number(text: str) -> tuple[int, str]:
    """The sign, and the digits without currency, unit or brackets."""
    bare = _DRESSING.sub("", text).replace("−", "-")
    if bare[:1] + bare[-1:] == "()":
        return -1, bare[1:-1]
    if bare[:1] == "-" or bare[-1:] == "-":
        return -1, bare.strip("-")
    return 1, bare.removeprefix("+")


def find_decimal_mark(column: Iterable[str]) -> str | None:
    """The decimal mark that a column's values prove, or None when they prove none, or both."""
    marks = set()
    for cell in column:
        bare = _bare_number(cell)[1]
        point, comma = _POINT_DECIMAL.fullmatch(bare), _COMMA_DECIMAL.fullmatch(bare)
        if bool(point) != bool(comma):
            marks.add("." if point else ",")
    return marks.pop() if len(marks) == 1 else None


def read_number(cell: str, decimal_mark: str | None = None) -> Decimal | None:
    """`1,234` is American unless the column says otherwise; a lone `1.234` is ambiguous."""
    if decimal_mark != "," and (dollars := _DOLLARS.fullmatch(cell)):
        return Decimal(dollars[1].replace(",", ""))
    text = read_text(cell)
    if text is None:
        return None
    sign, bare = _bare_number(text)
    if bare in ("", "-"):
        return None
    if short := _SHORTHAND.fullmatch(bare):
        return sign * Decimal(short[1]) * (1000 if short[2] else 1_000_000)
    point, comma = _POINT_DECIMAL.fullmatch(bare), _COMMA_DECIMAL.fullmatch(bare)
    if point and comma and decimal_mark is None and "." in bare and bare[0] != "0":
        raise BadCell(f"{text!r} could be a decimal or thousands; remove the thousands mark")
    if comma and (decimal_mark == "," or not point):
        return sign * Decimal(bare.replace(".", "").replace(",", "."))
    if point:
        return sign * Decimal(bare.replace(",", ""))
    raise BadCell(f"{text!r} is not a number")


def read_cents(cell: str, decimal_mark: str | None = None) -> int | None:
    amount = read_number(cell, decimal_mark)
    return None if amount is None else int((amount * 100).to_integral_value(ROUND_HALF_UP))


_TIME = r"(?:[T ,]+\d\d?:\d\d.*)?"
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)" + _TIME)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|\d\d)" + _TIME)
_PACKED = re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)(?:T\d{4,6}Z?)?")
_PACKED_MONTH_FIRST = re.compile(r"([01]?\d)([0-3]\d)((?:19|20)\d\d)")
_SERIAL = re.compile(r"([1-6]\d{4})(?:[.,]\d+)?")
_SERIAL_ZERO = date(1899, 12, 30)
_LAST_SHORT_YEAR = 49


def find_day_first(column: Iterable[str]) -> bool | None:
    """Whether a column's dates prove that the day comes first; None when they prove nothing."""
    pairs = [(int(m[1]), int(m[3])) for cell in column if (m := _YEAR_LAST.fullmatch(cell))]
    day_first, month_first = any(a > 12 for a, _ in pairs), any(b > 12 for _, b in pairs)
    return day_first if day_first != month_first else None


@lru_cache(maxsize=32768)
def read_date(cell: str, day_first: bool | None = None) -> date | None:
    """`01/02/2026` is American unless the column says otherwise; `01.02.2026` is ambiguous."""
    text = read_text(cell)
    if text is None or not text.strip("0-/. :"):
        return None
    try:
        if m := _YEAR_FIRST.fullmatch(text) or _PACKED.fullmatch(text):
            return date(int(m[1]), int(m[2]), int(m[3]))
        if m := _YEAR_LAST.fullmatch(text):
            return _read_year_last(m, day_first)
        if m := _PACKED_MONTH_FIRST.fullmatch(text):
            return date(int(m[3]), int(m[1]), int(m[2]))
        if m := _SERIAL.fullmatch(text):
            return _SERIAL_ZERO + timedelta(days=int(m[1]))
        return _read_month_name(text)
    except (ValueError, OverflowError):
        raise BadCell(f"{text!r} is not a date; write it as YYYY-MM-DD") from None


def _read_year_last(match: re.Match[str], day_first: bool | None) -> date:
    first, second, year = int(match[1]), int(match[3]), int(match[4])
    if year < 100:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    if day_first is None:
        if match[2] == "." and first != second and max(first, second) <= 12:
            raise BadCell(f"{match[0]!r} could be day or month first; write it as YYYY-MM-DD")
        day_first = first > 12
    return date(year, second, first) if day_first else date(year, first, second)


def _read_month_name(text: str) -> date:
    from dateutil.parser import parse

    if len(text) > 60 or not re.search("[A-Za-z]{3}", text):
        raise ValueError(text)
    # dateutil fills what is missing from its default, so two defaults expose a partial date.
    one, other = (
        parse(text, default=datetime.fromisoformat(default), ignoretz=True).date()
        for default in ("2000-01-01", "2004-03-03")
    )
    if one != other:
        raise ValueError(text)
    return one
