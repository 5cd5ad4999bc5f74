"""The rules that read a document's text. They were written against these samples."""

from datetime import date
from textwrap import dedent

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.realestate.filings.reading.dates import is_sale_day
from viska_pipeline.realestate.filings.reading.documents import extract
from viska_pipeline.realestate.filings.reading.parties import choose_indexed_lead
from viska_pipeline.realestate.filings.reading.titles import read_type_cell
from viska_pipeline.realestate.filings.records import Party
from viska_pipeline.realestate.filings.settings import FilingsSettings
from viska_pipeline.realestate.filings.sources.registry import Hint, Registry

TYPES = Registry(FilingsSettings()).types
SAMPLES = {}


def sample(text, **expected):
    SAMPLES[f"{len(SAMPLES)} {expected.get('doc_type')}"] = (dedent(text), expected)


def read(text):
    return extract([Page(1, text, "")], TYPES, Hint(), date(2026, 9, 10))


sample(
    """
    412 ALDER GLEN DRIVE                                   00000009912345
    HUTTO, TX 78634
    NOTICE OF [SUBSTITUTE] TRUSTEE'S SALE
    Assert and protect your rights as a member of the armed forces of the United States.
    1. Date, Time, and Place of Sale.
    Date: October 06, 2026
    Place: THE NORTHEAST LOWER LEVEL DOOR OF THE JUSTICE CENTER AT
    405 SAMPLE STREET, GEORGETOWN, TX 78626
    2. Instrument to be Foreclosed. The Instrument to be foreclosed is the
    Deed of Trust or Contract Lien
    dated March 3, 2017 and recorded in Document CLERK'S FILE NO. 2017020456
    real property records of
    WILLIAMSON County, Texas, with RUBEN T ASHBY AND LENA ASHBY, HUSBAND AND WIFE, grantor(s) and
    EXAMPLE REGISTRATION SYSTEMS, INC. AS NOMINEE, mortgagee.
    3. Obligations Secured. Deed of Trust executed by RUBEN
    T ASHBY AND LENA ASHBY, HUSBAND AND WIFE,
    securing the payment of the indebtednesses in the original principal amount of $188,237.00.
    4. The mortgage servicer, whose address is 8950 EXAMPLE BLVD, COPPELL, TX 75019, represents it.
    EXHIBIT "A"
    LOT 31, BLOCK D, ALDER GLEN PHASE 2, ACCORDING TO THE MAP OR PLAT THEREOF RECORDED IN CABINET Z,
    SLIDE 88, PLAT RECORDS, WILLIAMSON COUNTY, TEXAS.
    FILED FOR RECORD AUG 27 2026
    """,
    doc_type="trustee_sale",
    owner_name="RUBEN T ASHBY AND LENA ASHBY",
    auction_date=date(2026, 10, 6),
    filed_date=date(2026, 8, 27),
    instrument_number=None,
    refers_to=["2017020456"],
    amount_cents=18_823_700,
    stated_address="412 ALDER GLEN DRIVE HUTTO, TX 78634",
    county="Williamson",
)
sample(
    """
    NOTICE OF FORECLOSURE SALE
    Deed of Trust Date: 6/1/2020
    Grantor(s)/Mortgagor(s): PRIYA NATARAJAN, AN UNMARRIED WOMAN
    Original Beneficiary/Mortgagee: Example Home Lending LLC
    Recorded in: Volume: N/A Instrument No: 20021234
    Property County: HAYS
    Mortgage Servicer's Address: 1 Corporate Drive, Suite 360, Lake Zurich, IL 60047
    Property Address: 77 Pecan Hollow, Kyle, TX 78640
    Legal Description: LOT 4, BLOCK B, PECAN HOLLOW SECTION ONE, HAYS COUNTY, TEXAS
    Date of Sale: 10/6/2026 Earliest Time Sale Will Begin: 1:00 PM
    Substitute Trustee: Walter Ames, 1255 West 15th Street, Suite 1060, Plano, TX 75075
    """,
    doc_type="trustee_sale",
    owner_name="PRIYA NATARAJAN",
    stated_address="77 Pecan Hollow, Kyle, TX 78640",
    instrument_number=None,
    auction_date=date(2026, 10, 6),
    legal_description="LOT 4, BLOCK B, PECAN HOLLOW SECTION ONE, HAYS COUNTY, TEXAS",
)
sample(
    """
    2026081234 Total Pages: 2
    CAUSE NO. D-1-GN-26-004411
    CEDAR RIDGE OWNERS ASSOCIATION, INC., § IN THE DISTRICT COURT
    Plaintiff, §
    v. § 250TH JUDICIAL DISTRICT
    THOMAS E. WHITLOCK and FIRST EXAMPLE BANK, §
    Defendants. § TRAVIS COUNTY, TEXAS
    NOTICE OF LIS PENDENS
    Notice is given that a suit is pending to foreclose a lien on the real property located at
    5120 Cedar Ridge Dr., Austin, Texas 78741, described as Lot 9, Block E, Cedar Ridge Addition.
    Signed on the 2nd day of September, 2026.
    Nora Quill, Attorney for Plaintiff, 100 Congress Ave, Austin, TX 78701
    """,
    doc_type="lis_pendens",
    owner_name="THOMAS E. WHITLOCK",
    instrument_number="2026081234",
    cause_number="D-1-GN-26-004411",
    stated_address="5120 Cedar Ridge Dr., Austin, Texas 78741",
    filed_date=date(2026, 9, 2),
    county="Travis",
)
sample(
    """
    Form 668 (Y)(c) Department of the Treasury - Internal Revenue Service
    Notice of Federal Tax Lien
    Name of Taxpayer OMAR & DINA HADDAD
    Residence 2209 SAGE BRUSH TRL
    TEMPLE, TX 76502
    IMPORTANT RELEASE INFORMATION: unless refiled, this notice operates as a certificate of release.
    1040 12/31/2022 05/29/2023 12,400.10
    Place of Filing: Bell County Total $ 31,877.45
    This notice was prepared and signed at DALLAS, TX, on this, the 19th day of August, 2026.
    """,
    doc_type="federal_tax_lien",
    release=None,
    owner_name="OMAR & DINA HADDAD",
    stated_address="2209 SAGE BRUSH TRL TEMPLE, TX 76502",
    amount_cents=3_187_745,
    county="Bell",
)
sample(
    """
    ABSTRACT OF JUDGMENT
    Plaintiff: Example Recovery Partners LLC
    Plaintiff's address: 120 Corporate Blvd, Dallas, TX 75201
    Defendant: Gwen Marsh
    Defendant's last known address: 14 Loblolly Ln, Bastrop, TX 78602
    Amount of judgment: $8,412.55 Costs: $351.00
    Doc# 202611877 Filed 08/30/2026 Bastrop County
    """,
    doc_type="abstract_of_judgment",
    owner_name="Gwen Marsh",
    stated_address="14 Loblolly Ln, Bastrop, TX 78602",
    amount_cents=841_255,
    instrument_number="202611877",
    filed_date=date(2026, 8, 30),
)
sample(
    """
    AFFIDAVIT CLAIMING MECHANIC'S AND MATERIALMAN'S LIEN
    Claimant: Hill Example Roofing LLC.
    Claimant's street address is 9 Trade Center Dr, Austin, TX 78744.
    The owner or reputed owner of the property is Felix Amador, whose last known address is
    300 Other Road, Dallas, TX 75201. The amount of the claim is $14,250.00. The property
    is Lot 3, Block A, Mesa Verde Estates, Travis County, Texas.
    """,
    doc_type="mechanics_lien",
    owner_name="Felix Amador",
    stated_address=None,
    amount_cents=1_425_000,
)
sample(
    """
    NO. 26-0412-CP4
    ESTATE OF § IN THE COUNTY COURT
    BEATRICE ANN LOWELL, § AT LAW NO. 4
    DECEASED § WILLIAMSON COUNTY, TEXAS
    APPLICATION TO PROBATE WILL AND FOR LETTERS TESTAMENTARY
    Carl Lowell, Applicant, resides at 18 Harbor Street, Houston, Texas 77002.
    Decedent died on July 4, 2026, and was domiciled at 905 Live Oak St, Taylor, Texas 76574.
    """,
    doc_type="probate",
    owner_name="BEATRICE ANN LOWELL",
    cause_number="26-0412-CP4",
    stated_address="905 Live Oak St, Taylor, Texas 76574",
)
sample(
    """
    IN THE MATTER OF § IN THE DISTRICT COURT
    THE MARRIAGE OF §
    JUNE PARK AND ELI PARK § HAYS COUNTY, TEXAS
    ORIGINAL PETITION FOR DIVORCE
    This suit is brought by June Park, Petitioner. Eli Park is Respondent.
    """,
    doc_type="divorce",
    owner_name="Eli Park",
)
sample(
    """
    CERTIFICATE OF RELEASE OF FEDERAL TAX LIEN
    Name of Taxpayer OMAR & DINA HADDAD
    The notice was recorded as Document No. 2025-004411 in Bell County.
    """,
    doc_type="federal_tax_lien",
    release="full",
    refers_to=["2025004411"],
)
sample(
    """
    SUBSTITUTE TRUSTEE'S DEED
    Grantor: Priya Natarajan
    A Notice of Foreclosure Sale was posted, and the property was sold.
    """,
    doc_type=None,
)
sample(
    """
    NOTICE OF TRUSTEE'S SALE
    Send questions to the office at 500 Main Street, Round Rock, TX 78664.
    The trustee's street address is 12 Counsel Row, Addison, TX 75001.
    Borrower: Example Mortgage Company
    """,
    doc_type="trustee_sale",
    owner_name=None,
    stated_address=None,
)
sample(
    """
    NOTICE OF TRUSTEE'S SALE
    Borrower: Ada Okafor
    Send notices about the Bell County property to this property address:
    5501 Sender Freeway, Dallas, TX 75240
    """,
    doc_type="trustee_sale",
    stated_address=None,
)


@pytest.mark.parametrize("name", SAMPLES)
def test_the_lead_and_the_particulars_are_read(name):
    text, expected = SAMPLES[name]
    filing = read(text)
    assert {field: getattr(filing, field) for field in expected} == expected


@hypothesis_settings(max_examples=60)
@given(st.lists(st.sampled_from(" ".join(t for t, _ in SAMPLES.values()).split(" ")), max_size=120))
def test_no_jumble_of_a_filings_words_makes_a_lender_the_lead(words):
    owner = read(" ".join(words)).owner_name or ""
    assert not {"BANK", "Lending", "ASSOCIATION,"} & set(owner.split())


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("NOTICE OF SUBSTITUTE TRUSTEE'S SALE", ("trustee_sale", None, False)),
        ("MECHANICS LIEN", ("mechanics_lien", None, False)),
        ("federal_tax_lien", ("federal_tax_lien", None, False)),
        ("STATE TAX LIEN", ("state_tax_lien", None, False)),
        ("ABSTRACT OF JUDGEMENT", ("abstract_of_judgment", None, False)),
        ("REL FTL", ("federal_tax_lien", "full", False)),
        ("Withdrawal of Lis Pendens", ("lis_pendens", "full", False)),
        ("PARTIAL RELEASE OF JUDGMENT", ("abstract_of_judgment", "partial", False)),
        ("RELEASE", (None, "full", False)),
        ("MECHANICS LIEN CONTRACT", (None, None, True)),
        ("APPOINTMENT OF SUBSTITUTE TRUSTEE", (None, None, True)),
        ("REAL ESTATE TAX LIEN TRANSFER", (None, None, True)),
    ],
)
def test_an_index_type_is_classified(cell, expected):
    assert read_type_cell(cell, TYPES) == expected


@pytest.mark.parametrize(
    ("doc_type", "grantor", "grantee", "lead"),
    [
        ("lis_pendens", "DOE JANE", "ROE RICHARD", "ROE RICHARD"),
        ("lis_pendens", "DOE JANE", "ACME HOLDINGS LLC", "ACME HOLDINGS LLC"),
        ("lis_pendens", "DOE JANE", "EXAMPLE BANK NA", "DOE JANE"),
        ("federal_tax_lien", "UNITED STATES OF AMERICA", "DOE JANE", "DOE JANE"),
        ("state_tax_lien", "DOE JANE", "TEXAS STATE OF", "DOE JANE"),
        ("mechanics_lien", "DOE JANE", "ACME ROOFING LLC", "DOE JANE"),
        ("mechanics_lien", "ACME ROOFING LLC", "DOE JANE", "DOE JANE"),
        ("probate", "DOE JOHN", "DOE JANE ESTATE OF", "DOE JANE ESTATE OF"),
        ("trustee_sale", "FENWICK TOBIAS TRUSTEE", "DOE JANE", "DOE JANE"),
        ("trustee_sale", "EXAMPLE MORTGAGE CO", "FENWICK TOBIAS TR", None),
    ],
)
def test_the_debtor_is_found_on_either_side_of_an_index(doc_type, grantor, grantee, lead):
    parties = [Party(grantor, "grantor"), Party(grantee, "grantee")]
    assert choose_indexed_lead(parties, TYPES[doc_type]) == lead


@given(st.integers(2000, 2100), st.integers(1, 12))
def test_each_month_has_one_sale_day_and_it_is_no_holiday(year, month):
    (day,) = [day for day in range(1, 29) if is_sale_day(date(year, month, day))]
    assert (month, day) not in ((1, 1), (7, 4))


def test_an_abstract_belongs_to_the_county_that_recorded_it_and_not_to_its_courts():
    text = "ABSTRACT OF JUDGMENT\nDefendant: Gwen Marsh\nIn the District Court of Dallas County"
    assert read(text).county == "Dallas"
    assert extract([Page(1, text, "")], TYPES, Hint("Bell"), date(2026, 9, 10)).county == "Bell"


def test_the_deed_of_trust_does_not_lend_a_notice_its_number():
    filing = read("NOTICE OF TRUSTEE SALE\nGrantor: Ida Orr\nRecorded as: 2019020087")
    assert (filing.instrument_number, filing.refers_to) == (None, ["2019020087"])


def test_a_misread_release_is_no_new_lien():
    assert read("Certificate of Retease of Federal Tax Lien\nTaxpayer: Ida Orr").release == "full"
