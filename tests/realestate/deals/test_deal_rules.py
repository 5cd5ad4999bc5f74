"""Typed figures, and what a sheet may say."""

from contextlib import suppress
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.core.parsing.typed import read_dollars, read_share
from viska_pipeline.realestate.deals.rules import find_leak


@pytest.mark.parametrize("typed", ["300k", "$300,000", " 300 K", "0.3m", "300000.00", "$ 300,000"])
def test_an_amount_is_read_however_it_is_typed(typed):
    assert read_dollars(typed) == 300_000


@pytest.mark.parametrize("typed", ["300,00", "300.000", "3,00,000", "-5", "k", "1e5", "1000m", "."])
def test_a_doubtful_amount_is_refused(typed):
    with pytest.raises(ValueError, match="give an amount"):
        read_dollars(typed)


def test_a_share_is_a_percentage_or_a_fraction():
    assert set(map(read_share, ["70%", "70", "0.7", ".7", "70 %"])) == {0.7}
    for typed in ("0", "101", "70,5", "%", "-70%"):
        with pytest.raises(ValueError, match="give a share"):
            read_share(typed)


@given(st.integers(0, 10**11 - 1), st.text("0123456789,.$km% ", max_size=12))
def test_an_amount_reads_back_and_no_text_crashes(cents, text):
    assert read_dollars(f"${Decimal(cents) / 100:,.2f}") * 100 == cents
    for read in (read_dollars, read_share):
        with suppress(ValueError):
            assert read(text) >= 0


@pytest.mark.parametrize(
    ("asking", "pitch", "word"),
    [
        (170_000_00, None, "asking price"),
        (None, "I have it at 170K.", "contract price"),
        (None, "Under contract for $170,000, firm", "contract price"),
        (None, "Ask for PARK, Dana", "names the seller"),
        (None, "Ring (512) 555-0101", "phone"),
        (None, "Dana@Example.com", "email"),
        (185_000_00, "By the park, 1,700 sq ft. Ring me on 512-555-0199.", None),
    ],
)
def test_a_sheet_keeps_the_seller_and_the_price_to_itself(asking, pitch, word):
    handles = ["+15125550101", "dana@example.com"]
    leak = find_leak(asking, pitch, 170_000_00, ["Dana M Park"], handles)
    assert word in leak if word else leak is None
