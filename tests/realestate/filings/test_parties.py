"""Who is not the lead. Ida Orr is, wherever the text shows it; Tom Vane never is."""

import pytest

from tests.timing import within_cpu_seconds
from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.realestate.filings.reading.parties import choose_lead, find_parties
from viska_pipeline.realestate.filings.reading.script import transcribe

NAMES_HER = {
    "trustee_sale": [
        "This notice is given by Tom Vane. The deed of trust was executed by Ida Orr.",
        "Tom Vane executed an assignment of the note. Ida Orr executed a deed of trust.",
        "The owner and holder of the note is Tom Vane. The deed of trust was made by Ida Orr.",
        "Current Owner and Holder: Tom Vane\nMaker: Ida Orr",
        "Grantor: Ida Orr Trustee: Tom Vane",
        "Borrower's Attorney: Tom Vane\nBorrower: Ida Orr",
        "Deed of trust from Ida Orr to Tom Vane, Trustee, dated May 1, 2019.",
        "Grantor: Ida Orr\nThe note is payable to the Estate of Tom Vane.",
    ],
    "lis_pendens": [
        "This notice is signed by Tom Vane. The suit is against Ida Orr.",
        "Tom Vane, Attorney for Defendant\nDefendant: Ida Orr",
    ],
    "mechanics_lien": [
        "I am the owner of Vane Roofing and my name is Tom Vane. The reputed owner is Ida Orr.",
        "Tom Vane, Owner\nVane Roofing\nThe property is owned by Ida Orr.",
        "This affidavit is made by Tom Vane. Ida Orr is the reputed owner.",
        "The claim is against Vane Builders Inc, the original contractor. Owner: Ida Orr",
        "Claimant's Employer: Vane Builders Inc\nOwner: Ida Orr",
        "Employer: Vane Builders Inc\nOwner: Ida Orr",
    ],
    "abstract_of_judgment": [
        "Judgment was signed by Tom Vane in favor of Example Bank against Ida Orr.",
    ],
    "probate": [
        "Tom Vane, Executor of the Estate of Ida Orr, Deceased, applies.",
        "Her son, Tom Vane, deceased, left no child. The Decedent, Ida Orr, died in May.",
        "Estate of Ida Orr Deceased\nTom Vane, deceased, was her son.",
    ],
    "divorce": [
        "The Petitioner is Lee Marsh. The Respondent is Ida Orr.",
        "The decree was signed by Judge Tom Vane. Respondent, Ida Orr, appeared.",
    ],
}
NAMES_NO_LEAD = {
    "trustee_sale": [
        "The appointment was made by Tom Vane. Ida Orr is in default.",
        "This instrument was executed by Tom Vane on behalf of the holder.",
        "Tom Vane conveyed the land to Ida Orr, who signed a note.",
        "Tom Vane, the owner of the note, requests a sale.",
        "Note Owner: Tom Vane\nProperty: Lot 1, Block A, Oaks",
        "The debt is now owned by Tom Vane.",
        "Grantor:\nTrustee: Tom Vane",
        "The note is in default. Executed by Tom Vane on May 1.",
        "Grantor: Trustee:\nIda Orr Tom Vane",
        "Attorney for Borrower: Tom Vane",
        "Lender is the Estate of Tom Vane.",
    ],
    "lis_pendens": [
        "Ida Orr, Plaintiff, v. Example Bank, N.A. and Tom Vane, Substitute Trustee, Defendants.",
        "Ida Orr v. Example Bank and Tom Vane, in his capacity as Substitute Trustee.",
        "Ida Orr, Plaintiff, v. Barrett Daffin Frappier Turner & Engel, LLP, Defendant.",
        "Ida Orr, Plaintiff, vs. Wells Fargo Bank, National Association, Defendant.",
        "Ida Orr, Plaintiff, v. Wilmington Example Trust Company, Defendant.",
        "Ida Orr, Plaintiff, v. Fannie Mae, Defendant.",
        "Ida Orr, Plaintiff, v. Secretary of Veterans Affairs, Defendant.",
        "Petitioner: Tom Vane\nThe property is Lot 1.",
        "Defendant's counsel is Tom Vane.",
        "Tom V. Vane, Plaintiff, has sued.",
        "Signed:\nNora V. Quill Adams\nAttorney at Law",
        "The Estate of Tom Vane, Plaintiff, sues to quiet title.",
    ],
    "mechanics_lien": [
        "Claimant: Vane Roofing\nBy: Tom Vane, Owner",
        "The owner hired the original contractor, who is Tom Vane.",
    ],
    "abstract_of_judgment": [
        "Tom Vane, Defendant, recovered judgment against Ida Orr, Plaintiff.",
    ],
}


@pytest.mark.parametrize(
    ("doc_type", "text", "lead"),
    [
        (doc_type, text, lead)
        for cases, lead in ((NAMES_HER, "Ida Orr"), (NAMES_NO_LEAD, None))
        for doc_type, texts in cases.items()
        for text in texts
    ],
)
def test_a_signer_lender_trustee_or_attorney_is_never_the_lead(doc_type, text, lead):
    chosen = choose_lead(find_parties(transcribe(Page(1, text, ""))), doc_type).clue
    assert (chosen and chosen.value) == lead


def test_a_page_of_dotted_letters_is_read_quickly():
    with within_cpu_seconds(1):
        assert find_parties(transcribe(Page(1, "Grantor: " + "A.B." * 2000, ""))) == []
