from datetime import UTC, date, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viska_pipeline.adapters.flex_values import (
    BROKER_ZONE,
    infer_date_order,
    make_parsers,
    parse_day,
    parse_moment,
    parse_number,
)

quick = settings(max_examples=150, derandomize=True, deadline=None)
DATE_FORMATS = [
    ("%Y%m%d", None),
    ("%Y-%m-%d", None),
    ("%d-%b-%y", None),
    ("%m/%d/%y", "mdy"),
    ("%m/%d/%Y", "mdy"),
    ("%d/%m/%y", "dmy"),
    ("%d/%m/%Y", "dmy"),
]


@quick
@given(
    st.datetimes(datetime(1995, 1, 1), datetime(2080, 1, 1)),  # noqa: DTZ001
    st.sampled_from(DATE_FORMATS),
    st.sampled_from([";", ",", ", ", " ", "T", ""]),
    st.sampled_from(["%H%M%S", "%H:%M:%S"]),
)
def test_every_spelling_of_a_time_reads_back(moment, spelling, separator, time_format):
    date_format, order = spelling
    text = moment.strftime(date_format + separator + time_format)
    assert parse_day(text, order) == moment.date()
    assert parse_moment(text, order) == moment.replace(microsecond=0, fold=0, tzinfo=BROKER_ZONE)


@quick
@given(st.decimals(-(10**20), 10**20, places=12), st.sampled_from(["f", ",f"]))
def test_numbers_keep_every_digit(number, style):
    (parsed,) = make_parsers(None)["number"]([format(number, style)])
    assert parsed.as_tuple() == number.as_tuple()


@pytest.mark.parametrize("text", ["1,5", "1.234,56", "0,125", "NaN", "Infinity", "1_000", "1e9999"])
def test_a_doubtful_number_is_not_guessed(text):
    with pytest.raises(ValueError, match="not a number"):
        list(make_parsers(None)["number"](["1", text]))


@pytest.mark.parametrize("text", [None, "", " ", "-", "--", "N/A"])
def test_blanks_are_null(text):
    assert (parse_number(text), parse_day(text, None)) == (None, None)


def test_a_rate_of_minus_one_is_no_rate():
    assert [*make_parsers(None)["rate"](["-1", "0", "1.10"])] == [None, None, Decimal("1.10")]


@pytest.mark.parametrize(
    ("text", "utc_hour"),
    [
        ("2025-05-22 20:41:57 AEST", 10),
        ("2025-05-22;11:41:57 EDT", 15),
        ("20250522;114157", 15),
        ("20250522;114157 GMT+02:00", 9),
    ],
)
def test_zones(text, utc_hour):
    assert parse_moment(text, None) == datetime(2025, 5, 22, utc_hour, 41, 57, tzinfo=UTC)


def test_an_ambiguous_zone_keeps_the_day_and_gives_no_instant():
    text = "2025-05-22 20:41:57 IST"
    assert (parse_day(text, None), parse_moment(text, None)) == (date(2025, 5, 22), None)


def test_slash_dates_need_an_order():
    with pytest.raises(ValueError, match="date_order"):
        parse_day("03/04/2025", None)
    assert infer_date_order("03/04/2025", None, "20250325") is None
    assert infer_date_order("03/04/2025", "03/25/2025;101010") == "mdy"
    assert infer_date_order("25/03/25") == "dmy"
