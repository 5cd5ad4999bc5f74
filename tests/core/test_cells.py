from datetime import date
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viska_pipeline.core.parsing import cells


@pytest.mark.parametrize(
    ("read", "text", "value"),
    [
        (cells.header_key, " Owner_1 First-Name", "owner1firstname"),
        (cells.header_key, "Unit #", "unitnumber"),
        (cells.read_text, " N/A ", None),
        (cells.read_flag, "TRUE", True),
        (cells.read_flag, "", None),
        *((cells.read_zip, text, "78641") for text in ("78641-0001", "786410001", "78641.0")),
        (cells.read_zip, "2134", "02134"),
        (cells.read_number, "1,184 sq ft", 1184),
        (cells.read_number, "2,5", Decimal("2.5")),
        (cells.read_number, "(1.234.567,5)", Decimal("-1234567.5")),
        (cells.read_number, ".00", 0),
        (cells.read_cents, "$212,800.10", 21280010),
        *(
            (cells.read_date, text, date(2010, 6, 24))
            for text in (
                *("2010-06-24T10:00:00Z", "6/24/10", "24/06/2010", "24.06.2010", "06242010"),
                *("20100624T000000", "40353", "June 24, 2010", "24-Jun-10"),
            )
        ),
        (cells.read_date, "01/02/2026", date(2026, 1, 2)),
    ],
)
def test_spellings(read, text, value):
    assert read(text) == value


@pytest.mark.parametrize(
    ("read", "text", "cause"),
    [
        (cells.read_number, "1.234", "decimal or thousands"),
        (cells.read_number, "Infinity", "not a number"),
        (cells.read_date, "01.02.2026", "day or month first"),
        (cells.read_date, "June 2010", "not a date"),
        (cells.read_date, "02/30/2026", "not a date"),
        (cells.read_flag, "maybe", "neither yes nor no"),
        (cells.read_zip, "Austin", "not a ZIP"),
    ],
)
def test_doubt_is_an_error_that_names_the_value(read, text, cause):
    with pytest.raises(cells.BadCell, match=cause) as error:
        read(text)
    assert text in str(error.value)


def test_a_column_settles_what_one_cell_cannot():
    assert cells.read_number("1.234", cells.find_decimal_mark(["1.234", "2,5"])) == 1234
    day_first = cells.find_day_first(["01/02/2026", "24/06/2026"])
    assert cells.read_date("01/02/2026", day_first) == date(2026, 2, 1)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text("0123456789.,-/ $()eEJun:T٣", max_size=12))
def test_any_text_is_read_or_rejected(text):
    for read in (cells.read_cents, cells.read_date, cells.read_zip):
        try:
            assert isinstance(read(text), int | date | str | None)
        except cells.BadCell as error:
            assert repr(cells.read_text(text)) in str(error)
