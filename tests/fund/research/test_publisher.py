"""Who signs a note, with no list of known names to help."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.timing import within_cpu_seconds
from viska_pipeline.fund.research.houses import trim
from viska_pipeline.fund.research.publisher import find_publisher

HEAD = "Global Markets Research\nWexcombe Pumps (WXCB US)\nPumps sold badly.\n"
DISCLOSES = "Ostrander does and seeks to do business with companies covered in its reports."


def name(*pages):
    return find_publisher(pages, {}).name


@pytest.mark.parametrize(
    ("pages", "publisher"),
    [
        ([HEAD + "Source: company data, Ostrander estimates\nida@ostrander.example"], "Ostrander"),
        ([HEAD, DISCLOSES], "Ostrander"),
        ([HEAD, "This report has been prepared by Ostrander Bank AB."], "Ostrander Bank"),
        ([HEAD + "Vale & Orr, LLC | Member FINRA/SIPC"], "Vale & Orr"),
        ([HEAD + "Tarn Equities Pty Ltd ACN 104 000 000 AFSL No. 239000"], "Tarn"),
        (
            [HEAD + "Tarn LLP is authorised and regulated by the Financial Conduct Authority"],
            "Tarn",
        ),
        ([HEAD, "Published & printed by: Tarn Investment Bank Berhad (10209-W)"], "Tarn"),
        (["Tarn SIM  Italian Research", "This note was prepared by Tarn SIM S.p.A."], "Tarn SIM"),
        (["Hawley Fund\n" + HEAD, "It was written by students of Ames University."], "Hawley Fund"),
        (["Ames University  Student Managed Investment Fund\n" + HEAD], "Ames University"),
        ([HEAD + "Prepared by: Ida Venn, CFA"], "Ida Venn"),
        ([HEAD + "Ida Venn | ida.venn@outlook.com"], "Ida Venn"),
        ([HEAD + "Ostrander's view\nida@us.ostrander.example\nbo@ostrander.example"], "Ostrander"),
        ([HEAD + "© 2026 Vale & Orr Research LLC", "© 2026 Vale & Orr Research LLC"], "Vale & Orr"),
        (["Fenwick Securities (HK) Co., Ltd.\nHong Kong Equity Research"], "Fenwick Securities"),
        ([HEAD + "Copyright 2026 Bank of Tarn plc. All rights reserved."], "Bank of Tarn"),
        (
            [
                HEAD + "Source: OMS estimates\nida@omsasia.example",
                "This report has been prepared by Orrin Mercantile Securities (HK) Limited.\n"
                "© Orrin Mercantile Securities (HK) Limited",
            ],
            "Orrin Mercantile",
        ),
        ([HEAD, f"{DISCLOSES}\n© 2026 Datum Inc. Datum and its affiliates own it."], "Ostrander"),
        (
            [HEAD + "Source: Tarn Research\nida@tarn.example", "© 2026 Tarngroup Inc.\n" * 4],
            "Tarn",
        ),
    ],
)
def test_the_signs_are_weighed_together(pages, publisher):
    assert name(*pages) == publisher


@pytest.mark.parametrize(
    "pages",
    [
        [HEAD],
        ["Hong Kong Equity Research\nAsia Pacific | Equity Research"],
        ["Restaurants | Equity Research\nThe restaurants are full."],
        [HEAD + "© 2026 Wexcombe Pumps Inc.\nir@wexcombe.example\nwww.wexcombe.example"],
        [HEAD + "For the exclusive use of al@quill.example at Quill Capital LLC\n"] * 3,
        [HEAD + "Distributed by Quill Securities Ltd, www.quill.example\n"] * 3,
        [HEAD + "al@quill.example Quill Capital LLC 2026-03-19 07:14\n"] * 3,
        [HEAD, "Words.", "© 2026 Datum Inc. Datum and its affiliates give no warranty."],
        [HEAD + "Index data © 2026 Datum Inc."],
        [HEAD + "© 2026 Ostrander Ltd\n© 2026 Fenwick Ltd"],
        [HEAD + "bo@gmail.com\nGmail"],
        [HEAD + "Author: Ida Venn", "Analyst certification: these views are my own."],
        [HEAD + "Author: Ida Venn\nida@ofs.example"],
        [HEAD + "Revenue\nBy Operating Unit"],
        [HEAD + "Member SIPC"],
    ],
)
def test_no_desk_place_subject_stamp_or_vendor_is_the_publisher(pages):
    assert name(*pages) is None


def test_a_houses_legal_entities_share_a_mark():
    entities = ["Fenwick Securities (HK) Co., Ltd.", "Fenwick Capital Markets LLC"]
    entities += ["© 2026 Fenwick International plc", "Fenwick | Equity Research"]
    assert {find_publisher([each], {}).marks for each in entities} == {("house:fenwick",)}


def test_a_note_in_doubt_keeps_its_marks_but_not_its_stamp():
    page = HEAD + "ida@ofs.example\nPrepared for al@quill.example"
    assert vars(find_publisher([page], {})) == {"name": None, "marks": ("mail:ofs.example",)}


@settings(derandomize=True, max_examples=60)
@given(st.permutations(["Hong Kong", "Global", "Equity", "Research", "Asia", "Markets", "Ltd"]))
def test_places_and_desks_make_no_name_in_any_order(words):
    assert trim(" ".join(words)) == ""
    assert name(" ".join(words), "© 2026 " + " ".join(words)) is None


@pytest.mark.parametrize("piece", ["Aa Securities ", "© ", "a@b.c.", "Source: A "])
def test_a_long_odd_document_is_read_quickly(piece):
    with within_cpu_seconds(2):
        find_publisher([piece * 3000] * 30, {})
