"""Notices of sale in wordings that no firm's form has: newspapers', officers' and private ones."""

import textwrap
from datetime import date

import pytest

from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.realestate.filings.reading.packets import split
from viska_pipeline.realestate.filings.settings import FilingsSettings
from viska_pipeline.realestate.filings.sources.registry import Hint, Registry

TYPES = Registry(FilingsSettings()).types
HOUSE, HALL = "12 Alder Way, Kyle, TX 78640", "712 Stage Trail, San Marcos, TX 78666"
LOT = "Lot 3, Block 7, Plum Valley, Hays County, Texas"
TITLE, OWNER, SALE = "NOTICE OF TRUSTEE'S SALE", "Grantor: Ida Orr", "Date of Sale: 2/2/2027"


def read(*lines):
    pages = [Page(1, "\n".join(lines), "")]
    return [paper.write() for paper in split(pages, TYPES, Hint(), date(2027, 1, 10))]


@pytest.mark.parametrize("width", [34, 72, 130])
@pytest.mark.parametrize(
    ("title", "body", "cents"),
    [
        (
            "NOTICE OF SHERIFF'S SALE",
            "By an Order of Sale issued on January 5, 2027 in Kyle School District vs. Ida Orr, I"
            f" will sell on the second day of February, 2027 {LOT}, located at {HOUSE}, to satisfy"
            " a judgment of $18,220.45.",
            None,
        ),
        (
            "Public notices",
            "Ida Orr borrowed $90,000.00 under a deed of trust, as modified to a new principal of"
            f" $95,000.00. The home, {HOUSE}, is pledged. The trustee will on Feb. 2, 2027"
            " sell it.",
            9_000_000,
        ),
        (
            TITLE,
            f"Whereas Ida Orr, by deed of trust, pledged {LOT}, commonly called {HOUSE}, for a"
            f" $39,500.00 note; I will sell the property at {HALL} on February 2, 2027.",
            3_950_000,
        ),
    ],
)
def test_a_notice_in_prose_reads_the_same_at_any_width(title, body, cents, width):
    [filing] = read(title, textwrap.fill(body, width))
    assert (filing.doc_type, filing.owner_name) == ("trustee_sale", "Ida Orr")
    assert (filing.stated_address, filing.amount_cents) == (HOUSE, cents)
    assert filing.auction_date == date(2027, 2, 2)


@pytest.mark.parametrize("mark", [" ..........", " -", " :"])
def test_dots_or_a_dash_close_a_label(mark):
    [filing] = read(TITLE, f"Debtor{mark} Ida Orr", SALE, f"Property Address{mark} {HOUSE}")
    assert (filing.owner_name, filing.stated_address) == ("Ida Orr", HOUSE)


@pytest.mark.parametrize(
    "sentence",
    [
        f"I will sell the property at {HALL}.",
        f"The trustee will sell {LOT}, at {HALL}.",
        f"Questions about the property may be sent to Ann Roe at {HALL}.",
    ],
)
def test_an_address_near_the_land_in_a_sentence_is_not_always_its_own(sentence):
    [filing] = read(TITLE, OWNER, SALE, sentence)
    assert filing.stated_address is None


@pytest.mark.parametrize(
    ("second", "several"),
    [
        ("Tract 2: Lot 9, Block 1, Fern Lake, Hays County, Texas", True),
        (f"Exhibit A: {LOT}", False),
        ("Save and except: Lot 9, Block 1, Fern Lake, Hays County, Texas", False),
    ],
)
def test_a_notice_of_several_properties_is_in_doubt(second, several):
    [filing] = read(TITLE, OWNER, SALE, f"Tract 1: {LOT}", second)
    assert ("several properties" in filing.doubts.get("legal_description", "")) == several
    assert filing.legal_description == (None if several else LOT)


def test_one_rows_owner_never_gets_another_rows_address():
    first = ["Cause No. 24-1: Hays County vs. Tom Vane", f"Tract 1: {LOT}"]
    second = ["Cause No. 24-2: Hays County vs. Ida Orr", "Tract 2: Lot 9, Block 1, Fern Addition"]
    [filing] = read("NOTICE OF TAX SALE", SALE, *first, *second, f"Property Address: {HOUSE}")
    assert filing.owner_name is None
    assert "several owners" in filing.doubts["owner_name"]


@pytest.mark.parametrize("title", ["SHERIFF'S TAX SALE DEED", "CONSTABLE'S DEED"])
def test_the_deed_of_a_finished_sale_is_no_notice(title):
    [filing] = read(title, OWNER, f"Under an order of sale, I sold to the highest bidder {LOT}.")
    assert (filing.doc_type, filing.doubts) == (None, {})


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_caption_in_the_middle_of_a_sheet_belongs_to_the_title_under_it(gap):
    terms = [SALE, *["The sale is for cash, and the property is sold as it stands today."] * 9]
    first = [TITLE, "Grantor: Tom Vane", LOT, *terms]
    filings = read(*first, "", HOUSE + gap, TITLE, OWNER, *terms)
    assert [filing.stated_address for filing in filings] == [None, HOUSE]
