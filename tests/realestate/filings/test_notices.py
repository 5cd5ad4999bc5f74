"""Notices of sale: choice by role, the tests of sense, doubt, packets and second readings."""

import random
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viska_pipeline.adapters.documents.pdf import read_pdf
from viska_pipeline.core.parsing.documents import Document, Page
from viska_pipeline.demo.filing_samples import typeset
from viska_pipeline.realestate.filings.names import read_owner
from viska_pipeline.realestate.filings.reading import vision
from viska_pipeline.realestate.filings.reading.documents import DocumentFilings, extract
from viska_pipeline.realestate.filings.reading.packets import split
from viska_pipeline.realestate.filings.records import PLACE_OF_SALE
from viska_pipeline.realestate.filings.settings import FilingsSettings
from viska_pipeline.realestate.filings.sources.registry import Hint, Registry

TYPES = Registry(FilingsSettings()).types
TODAY, SALE = date(2027, 1, 10), date(2027, 2, 2)
TITLE = "NOTICE OF SUBSTITUTE TRUSTEE'S SALE"
HOUSE = "12 Alder Way, Kyle, TX 78640"


def notice(*lines, owner="Grantor: Ida Orr", sale="Date of Sale: February 2, 2027", title=TITLE):
    return "\n".join([title, owner, sale, *lines])


def read(text):
    return extract([Page(1, text, "")], TYPES, Hint(), TODAY)


def read_packet(*texts):
    pages = [Page(number, text, "") for number, text in enumerate(texts, 1)]
    return [paper.write() for paper in split(pages, TYPES, Hint(), TODAY)]


CASES = {
    "notice-01": ("ORIN TALLIS", "418 QUILLWORT LANE PLANO, TX 75023", SALE),
    "notice-02": ("IDA BRUME", None, SALE),
    "notice-04": ("HUGO SARN", "526 QUILLWORT LANE, PLANO, TX 75023", SALE),
    "notice-05": ("NELL FARROW", "530 Quillwort Lane, Plano, TX 75023", SALE),
    "notice-06": ("Crake Rentals, LLC", "536 Quillwort Lane, Plano, TX 75023", None),
    "notice-07": ("Lorn Pike and Una Pike", None, SALE),
    "notice-08": ("Cal Ostry and Ines Ostry", "542 Quillwort Lane Plano, TX 75023", SALE),
    "notice-09": ("RUTH ANN PELLAM", "546 QUILLWORT LANE, PLANO, TX 75023", SALE),
    "notice-10": ("DORA QUARLES AND EMIL QUARLES", "550 Quillwort Lane, Plano, TX 75023", SALE),
    "notice-11": ("TOMAS MARSH JR", "554 Quillwort Lane, Plano, TX 75023", SALE),
    "notice-12": ("ABEL K. WREN JR AND SUE WREN", "558 Quillwort Lane, Plano, TX 75023", SALE),
    "notice-13a": ("GIL HARROW", "562 Quillwort Lane, Plano, TX 75023", date(2026, 12, 1)),
    "notice-13b": ("GIL HARROW", "562 Quillwort Lane, Plano, TX 75023", SALE),
    "notice-14": ("MINH LOW", "566 Quillwort Lane, Plano, TX 75023", SALE),
    "probate": ("ORIN TALLIS", "2214 Sedgewick Dr, Temple, Texas 76502", None),
}


@pytest.mark.corpus
@pytest.mark.parametrize("as_pdf", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_each_shared_case_is_read_right(shared, case, as_pdf):
    (path,) = (shared / "cases/filings").glob(f"{case}-*.txt")
    text = path.read_text()
    (filing,) = [
        paper.write()
        for paper in split(
            read_pdf(typeset(text)).pages if as_pdf else [Page(1, text, "")], TYPES, Hint(), TODAY
        )
    ]
    assert (filing.owner_name, filing.stated_address, filing.auction_date) == CASES[case]
    assert filing.doc_type == ("probate" if case == "probate" else "trustee_sale")
    assert filing.amount_cents == (26_415_000 if case == "notice-05" else None)
    assert list(filing.doubts) == (["auction_date"] if case == "notice-06" else [])
    assert filing.instrument_number is None


@pytest.mark.parametrize(
    ("printed", "surname"),
    [
        ("Grantor( s): IDA ORR, AN UNMARRIED WOMAN", "Orr"),
        ("Grantors: Ida Orr a single person and Tom Vane a single person", "Orr"),
        ("Mortgagor: IDA K. ORR F/K/A IDA VANE", "Orr"),
        ("Deed of Trust Date: May 4, 2016 Grantor: IDA MAE\nORR\nProperty County: HAYS", "Orr"),
        ("Grantor: IDA\nORR AND TOM VANE", "Orr"),
        ("It was made with IDA ORR, JOINED HEREIN PRO FORMA BY TOM VANE, as Grantor(s).", "Orr"),
        ("WHEREAS, IDA ORR, TRUSTEE OF THE ORR LIVING TRUST, AS GRANTOR, borrowed.", "Orr"),
        ("Maker: Tom Vane\nGrantors: Ida Orr and Tom Vane", "Orr"),
        ("Date:\nGrantor:\nLender:\nMay 4, 2016\nIda Orr\nExample Bank", "Orr"),
        ("The deed of trust was executed by Ida and Tom Orr, and is in default.", "Orr"),
    ],
)
def test_the_first_owner_is_found_however_the_name_is_dressed(printed, surname):
    owner = read_owner(read(notice(owner=printed)).owner_name, "text")
    assert (owner.first_name, owner.last_name) == ("Ida", surname)


@pytest.mark.parametrize("firm", ["412 Alder Holdings, LLC", "Orr Funding & Investments LLC"])
def test_a_firm_may_be_the_debtor(firm):
    assert (
        read(notice(owner=f"Grantor: {firm}, a Texas limited liability company")).owner_name == firm
    )


@pytest.mark.parametrize(
    ("text", "address"),
    [
        (f"26-00412\n{HOUSE}\n{notice()}", HOUSE),
        (notice("Ask the attorney.", "", f"26-000412-1 // {HOUSE}"), HOUSE),
        (notice(f"Lot 4, Block A, Alder Addition, Hays County, Texas ({HOUSE})"), HOUSE),
        (notice("Commonly known as: 12 Alder Way, Kyle, Hays County, TX 78640"), HOUSE),
        (f"{HOUSE}\n15 COUNTY CLERK HAYS COUNTY. TEXAS\n{notice()}", HOUSE),
        (f"Vane Quill Partners\n{HOUSE}\n{notice()}", None),
        (notice("Tom Vane, Substitute Trustee", HOUSE), None),
        (notice(f"Place of Sale of Property: The Barn - {HOUSE}"), None),
        (notice(f"The sale will be held at the annex, also known as {HOUSE}"), None),
        (notice(f"Lender: Example Bank, whose street address is {HOUSE}"), None),
        (notice(f"Grantor's Mailing Address: {HOUSE}"), None),
    ],
)
def test_an_address_is_taken_only_in_the_role_of_the_property(text, address):
    filing = read(text)
    assert (filing.stated_address, filing.doubts) == (address, {})


@pytest.mark.parametrize(
    ("text", "field", "reason"),
    [
        (notice(sale="Date of Sale: February 9, 2027"), "auction_date", "not a first Tuesday"),
        (notice("Filed February 8, 2027"), "auction_date", "after the notice"),
        (notice("The sale will be on March 2, 2027."), "auction_date", "reads both"),
        (notice("Dated: January 5, 2027", sale="Sale Date: ??"), "auction_date", "not be read"),
        (notice("Original principal: $264"), "amount_cents", "no likely principal"),
        (
            notice("A note in the sum of Ninety Thousand Dollars ($80,000.00)"),
            "amount_cents",
            "both",
        ),
        (notice("The deed of trust was executed by Ida Oar."), "owner_name", "reads both"),
        (notice(owner="Grantor: ???"), "owner_name", "not be read"),
        (
            notice(f"Property Address: {HOUSE}", "Property Address: 14 Alder Way"),
            "stated_address",
            "both",
        ),
        (
            notice(f"Place: {HOUSE}", f"Property Address: {HOUSE}"),
            "stated_address",
            "place of sale",
        ),
        (
            notice("It lies in Hays County, and goes to the highest bidder.", f"See {HOUSE}"),
            "stated_address",
            "nothing says",
        ),
        (notice(title="N0T1C# 0F ~~", sale="Pay up by noon, or else."), "doc_type", "title"),
    ],
)
def test_what_makes_no_sense_is_left_blank_and_asked_about(text, field, reason):
    filing = read(text)
    assert getattr(filing, field) is None and reason in filing.doubts[field]
    assert filing.status == "needs_address"


@pytest.mark.parametrize(
    ("printed", "cents"),
    [
        ("A note in the sum of Ninety Thousand Five and No/100 Dollars ($90,005.00)", 9_000_500),
        ("The original principal amount of S247, 500. 00, is secured.", 24_750_000),
        ("Original principal: $90,000.00\nUnpaid balance: $95,120.44", 9_000_000),
        ("Amount due: $4,120.44", None),
    ],
)
def test_a_notices_amount_is_its_original_principal(printed, cents):
    filing = read(notice(printed))
    assert (filing.amount_cents, filing.doubts) == (cents, {})


def test_each_candidate_has_its_page_box_words_and_role():
    text = notice("Place of Sale: 900 Gavel Road, Kyle, TX 78640", f"Property Address: {HOUSE}")
    filing = extract(read_pdf(typeset("Exhibit", text)).pages, TYPES, Hint(), TODAY)
    house, venue = filing.evidence["stated_address"]
    assert (house.value, house.page, house.role, venue.role) == (
        HOUSE,
        2,
        "property",
        PLACE_OF_SALE,
    )
    assert "Property Address" in house.words and len(house.boxes) == len(HOUSE.split())
    # The fifth line of type stands 122 points down a page of 792.
    assert all(top < 120 / 792 < bottom for _, top, _, bottom in house.boxes)


def of(number):
    owner = ("Ida Orr", "Tom Vane", "Mei Quill")[number % 3]
    return notice(
        f"Lot {number}, Block A, Alder Addition, Hays County, Texas.", owner=f"Grantor: {owner}"
    )


def test_a_packet_of_hundreds_is_split_with_each_notices_own_pages():
    later = f"{TITLE}\nTHE PROPERTY IDENTIFIED IN THIS NOTICE OF SALE IS SOLD AS IS."
    filings = read_packet(*(page for number in range(1, 201) for page in (of(number), later)))
    assert [filing.pages for filing in filings] == [[n, n + 1] for n in range(1, 400, 2)]
    assert not any(filing.doubts for filing in filings)


def test_an_address_that_a_page_break_cuts_from_its_role_is_no_caption():
    (filing,) = read_packet(notice("Place: the courthouse located at"), f"{HOUSE}\nTerms: cash")
    assert filing.stated_address is None


def test_a_round_principal_with_odd_cents_is_a_scans_misreading():
    text = notice("Original principal: $90,000.60")
    assert read(text).amount_cents == 9_000_060
    assert extract([Page(1, text, "", is_scan=True)], TYPES, Hint(), TODAY).amount_cents is None


def test_a_sheet_of_text_with_several_printed_pages_still_opens_a_notice():
    assert len(read_packet(of(1), f"{of(2)}\nPage 1 of 2\nTerms: cash\nPage 2 of 2")) == 2


def test_one_owners_two_lots_and_a_notice_with_no_title_are_kept_apart():
    filings = read_packet(of(1), of(4), of(5).replace(TITLE, "N0T1C# ~~"))
    assert [filing.legal_description[:5] for filing in filings] == ["Lot 1", "Lot 4", "Lot 5"]


def test_notices_that_share_a_page_are_split_too():
    filings = read_packet("\n\n".join(f"{of(n)}\nThe sale is for cash, as is." for n in (1, 2, 3)))
    assert [filing.owner_name for filing in filings] == ["Tom Vane", "Mei Quill", "Ida Orr"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_text_file_is_a_filing(ingest, filings, encoding):
    text = notice(f"Property Address: {HOUSE}", owner="Grantor: Inés Peña").replace("\n", "\r\n")
    assert ingest("filings", "notice.txt", text.encode(encoding)).rows["complete"] == 1
    assert filings()[0]["owner_name"] == "Inés Peña"


class TwoReadings:
    """A scan whose text layer says one thing, and whose picture another."""

    sees = False

    def __init__(self, layer, picture):
        self.layer, self.picture, self.asked = layer, picture, []

    def read(self, path):
        pages = (Page(n, text, "", is_scan=True) for n, text in enumerate(self.layer, 1))
        return Document(tuple(pages))

    def read_again(self, path, numbers):
        self.asked += numbers
        return Document(tuple(Page(n, self.picture, "", ocr_confidence=0.9) for n in numbers))

    def settle(self):
        (filing,), _ = DocumentFilings(self, self, None, TYPES).read(None, Hint(), TODAY)
        return filing


def test_a_scanners_layer_is_checked_by_ocr_only_where_a_value_stands():
    text = notice(f"Property Address: {HOUSE}")
    scan = TwoReadings([text, "The terms are cash."], text)
    assert (scan.settle().stated_address, scan.asked) == (HOUSE, [1])
    misread = TwoReadings([text.replace("12 ", "72 ")], text).settle()
    assert misread.stated_address is None and "72 Alder" in misread.doubts["stated_address"]
    assert TwoReadings([text.replace("February", "Fcbrnary")], text).settle().auction_date == SALE


def test_a_spouses_surname_settles_two_readings_of_the_owners():
    text = notice(f"Property Address: {HOUSE}", owner="Grantors: Ida Marsh and Tom Marsh")
    filing = TwoReadings([text.replace("Ida Marsh", "Ida Maish")], text).settle()
    assert filing.owner_name == "Ida Marsh and Tom Marsh"


def ask_model(text, **said):
    (paper,) = split([Page(1, text, "")], TYPES, Hint(), TODAY)
    blank = dict.fromkeys(vision.Seen.model_fields) | {"parties": []}
    return vision.combine(vision.Seen(**blank | said), paper)


def test_a_model_fills_a_blank_only_with_what_is_on_the_page():
    text = notice(f"It is about {HOUSE}, in Hays County.")
    assert ask_model(text, property_address=HOUSE).stated_address == HOUSE
    assert ask_model(text, property_address=HOUSE.replace("12", "13")).stated_address is None
    assert ask_model(text, amount_dollars=90_000).amount_cents is None
    assert ask_model(notice(f"Place: {HOUSE}"), property_address=HOUSE).stated_address is None


def test_a_model_that_disagrees_sends_the_field_to_review():
    filing = ask_model(
        notice("Tom Vane lives there."), parties=[{"name": "Tom Vane", "role": "debtor"}]
    )
    assert filing.owner_name is None and "the model Tom Vane" in filing.doubts["owner_name"]
    assert {"Ida Orr", "Tom Vane"} == {each.value for each in filing.evidence["owner_name"]}


@settings(max_examples=40)
@given(st.integers())
def test_a_damaged_notice_gives_no_other_date_and_never_the_venue(seed):
    draw = random.Random(seed)
    text = notice("Place: 900 Gavel Road, Kyle, TX 78640", "Dated: January 5, 2027", HOUSE)
    filing = read("".join(draw.choice("l~ \n") if draw.random() < 0.02 else c for c in text))
    assert filing.auction_date in (SALE, None) and "Gavel" not in (filing.stated_address or "")
