import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from viska_pipeline.realestate.filings.legal import (
    Legal,
    compare_legals,
    make_legal_key,
    parse_legal,
)
from viska_pipeline.realestate.filings.matching import Clues, Parcel, find_contradiction, match_roll
from viska_pipeline.realestate.filings.records import Filing
from viska_pipeline.realestate.leads.addresses import parse_address

OAKS = Legal("EXAMPLE OAKS", ("12",), "F", ("2",))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("EXAMPLE OAKS SEC 2, BLOCK F, LOT 12", OAKS),
        ("LOT 12 BLK F EXAMPLE OAKS SEC 2", OAKS),
        ("S9999 - Example Oaks Sec 02, BLOCK F, Lot 0012, ACRES 0.17", OAKS),
        ("Subdivision: EXAMPLE OAKS SECTION II Lot: 12 Block: F", OAKS),
        ("Lot No. Twelve (12), in Block “F”, of EXAMPLE OAKS, SECTION TWO (2), an addition", OAKS),
        ("Lot 12, Block F, Example Oaks, Sec. 2, according to the plat in Cabinet 4, Unit 9", OAKS),
        ("LT 12 BLK F EXAMPLE OAKS 2, Travis County, Texas", OAKS),
        ("LOTS 3-5 BLK 001 OLD TOWN ADDN", Legal("OLD TOWN", ("3", "4", "5"), "1", ())),
        ("Lots 3 and 4-A, Three Points Addition", Legal("3 POINTS", ("3", "4A"), "", ())),
        ("Lot Twenty-One, Block AA, Elm Park", Legal("ELM PARK", ("21",), "AA", ())),
        ("UNT 204 BLDG 2 BARTON CONDOMINIUMS PLUS 1.2% INT", Legal("BARTON", ("204",), "2", ())),
        ("ABS 12 SUR 4 SMITH J ACR 10.5", None),
        ("SEE INSTRUMENT", None),
    ],
)
def test_a_legal_description_is_read_however_it_is_written(text, expected):
    assert parse_legal(text) == expected


@given(st.integers(1, 9999), st.sampled_from("ABCZ"), st.integers(1, 99), st.permutations(range(3)))
def test_the_order_of_lot_block_and_plat_makes_no_difference(lot, block, section, order):
    parts = [f"LOT {lot}", f"BLOCK {block}", f"ELM PARK SEC {section}"]
    text = ", ".join(parts[at] for at in order)
    assert parse_legal(text) == Legal("ELM PARK", (str(lot),), block, (str(section),))


def parcel(number, owner, legal, street=None):
    street = street or f"{number} Elm St"
    place = (street, "Buda", "78610", legal, [owner], False)
    return Parcel("Hays", f"R{number}", *place, str(number), None, parse_address(street).key)


ROLL = [
    parcel(1, "DOE JANE A & JOHN", "ELM PARK SEC 1, BLOCK A, LOT 1"),
    parcel(2, "ROE RICHARD", "ELM PARK SEC 2, BLOCK A, LOT 1"),
    parcel(3, "POE EDGAR SR", "ELM PARK NORTH, BLOCK A, LOT 1"),
    parcel(4, "GARCIA MARIA", "ELM PARK SEC 1, BLOCK A, LOT 4"),
    parcel(5, "GARCIA MARIA", "ELM PARK SEC 1, BLOCK A, LOT 5"),
    parcel(6, "ACME HOLDINGS LLC", "ABS 12 SMITH SURVEY 4 ACRES"),
]


@pytest.mark.parametrize(
    ("given_", "expected"),
    [
        ({"parcel_id": "000002"}, "R2"),
        ({"legal_description": "Lot 1, Block A, Elm Park Section Two", "read_by": "index"}, "R2"),
        ({"legal_description": "Lot 1, Block A, Elm Park Section Two"}, ["R2"]),
        ({"legal_description": "Part of Lot 1, Blk A, Elm Park Sec 2", "read_by": "index"}, ["R2"]),
        (
            {"legal_description": "Lot 4A, Blk A, Elm Park Sec 1", "owner_name": "Maria Garcia"},
            "R4",
        ),
        ({"legal_description": "Lot 1, Block A, Elm Park"}, ["R1", "R2"]),
        ({"legal_description": "Lot 1, Block A, Elm Park", "owner_name": "Richard Roe"}, "R2"),
        ({"legal_description": "Lot 1, Block A, Elm Park North", "owner_name": "Ann Poe"}, "R3"),
        ({"legal_description": "Lot 5, Block A, Eim Prk", "owner_name": "Maria Garcia"}, "R5"),
        # A misread lot must not lead to the neighbour.
        (
            {"legal_description": "Lot 4 Blk A Elm Park Sec 1", "owner_name": "Jane Doe"},
            ["R1", "R4"],
        ),
        ({"legal_description": "Lot 9 Blk A Elm Park Sec 1", "owner_name": "Jane Doe"}, ["R1"]),
        ({"parcel_id": "R4", "owner_name": "Richard Roe"}, ["R2", "R4"]),
        ({"owner_name": "John Doe"}, "R1"),
        ({"owner_name": "Jane Alice Doe"}, "R1"),
        ({"owner_name": "Jane B. Doe"}, None),
        ({"owner_name": "Edgar Poe, Jr."}, None),
        ({"owner_name": "Acme Holdings, L.L.C."}, "R6"),
        ({"owner_name": "Maria Garcia"}, ["R4", "R5"]),
        ({"owner_name": "Maria Garcia", "stated_address": "5 Elm Street"}, "R5"),
        ({"owner_name": "Maria Garcia", "stated_address": "5 Eim Street"}, "R5"),
        ({"owner_name": "Rita Renter", "stated_address": "5 Elm Street"}, ["R5"]),
        ({"owner_name": "Richard Roe", "stated_address": "5 Elm Street"}, "R2"),
        ({"owner_name": "Richard Roe", "county": "Travis"}, None),
        ({"owner_name": "Richard Roe", "county": None}, ["R2"]),
    ],
)
def test_a_filing_finds_its_parcel_or_its_candidates(given_, expected):
    filing = Filing(**{"read_by": "ocr", "county": "Hays"} | given_)
    found = match_roll(filing, Clues.of(filing), ROLL, names_property=False)
    answer = found and ([c["parcel_id"] for c in found.candidates] or found.parcel.parcel_id)
    assert answer == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('LOT TWELVE( 12), IN BLOCK" F", OF EXAMPLE OAKS- PHASE II, AND ADDITION TO X', "same"),
        ("EXAMPLE OAKS PHASE TWO THE (CPL), BLK F, LOT 12; REPLAT", "same"),
        ("EXAMPLE OAKS 2ND INST, BLK F/8123 LT 12, ACS 0.2, INT2020 DD01012020", "same"),
        ("LT 12 BLK F, EXAMPLE OAKS SEC 2 R/P", "same"),
        ("EXAMPLE OAKS ADDN #2 Block F Lot 12", "same"),
        ("All that land being L0T 12, BL0CK F, of.Examp1e 0aks, PHA5E Il", "same"),
        ("Lot Twclve (12), Block F, Example Oaks, Second Section", "same"),
        ("LOT 12, lN BLOCK F, EXAMPLE OAKSPHASE 2", "same"),
        ("Lot 12, Block F, Example Oaks", "unknown"),
        ("Lot 12 and the east 5 feet of Lot 11, Block F, Example Oaks, Phase 2", "unknown"),
        ("Lot l2, Block F, Example Oaks, Phase 2", "unknown"),
        ("Lot 12, Block F, Example Oaks, Phase 11", "unknown"),
        ("Lot 12, Block F, Example Oaks Estates, Phase 2", "unknown"),
        ("Lot 12R, Block F, Example Oaks, Phase 2", "unknown"),
        ("Lot Twelve (13), Block F, Example Oaks, Phase 2", "unknown"),
        ("The east 50 feet of Lot 12, Block F, Example Oaks, Phase 2", "unknown"),
        ("Lot Two (12), Block F, Example Oaks, Phase 2", "unknown"),
        ("Lot Twenly-Two (22), Block F, Example Oaks, Phase 2", "different"),
        ("4 acres of the Smith survey", "unknown"),
        ("Lot 13, Block F, Example Oaks, Phase 2", "different"),
        ("Lot 12, Block G, Example Oaks, Phase 2", "different"),
        ("Lot 12, Block F, Example Oaks, Phase III", "different"),
        ("Lot 12, Block F, Example Oaks North, Phase 2", "different"),
        ("Lot 12, Block F, Quarry Bend, Phase 2", "different"),
    ],
)
def test_two_descriptions_are_one_lot_or_two_or_cannot_be_told(text, expected):
    ours = "EXAMPLE OAKS SEC 2, BLOCK F, LOT 12"
    assert compare_legals(text, ours) == compare_legals(ours, text) == expected


def test_section_one_of_phase_two_is_not_section_two_of_phase_one():
    ours = "ELM PARK PH 2 SEC 1, BLK A, LOT 1"
    assert compare_legals(ours, "Lot 1, Block A, Elm Park, Section One, Phase II") == "same"
    assert compare_legals(ours, "Lot 1, Block A, Elm Park, Section Two, Phase I") == "different"


PIECES = [
    "LOT",
    "LT",
    "BLOCK",
    "PHASE",
    "SEC",
    "II",
    "1",
    "12",
    "A",
    "TWO",
    "HUNDRED",
    "(",
    ")",
    "-",
    ",",
    "&",
    "OF",
    "ELM",
    "#",
    "/",
    "²",
    "٣",
    "1ST",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map(" ".join))
@example("ELM PARK, BLK A, LOT 0012")
@example("LOT 3-5 BLK A ELM PARK")
def test_any_description_is_found_under_its_own_key_and_never_differs_from_itself(text):
    assert compare_legals(text, text) != "different"
    legal = parse_legal(text)
    assert make_legal_key(text) in (legal.keys if legal else [None])


@pytest.mark.parametrize(
    ("given_", "expected"),
    [
        ({"owner_name": "Richard Roe"}, None),
        ({"owner_name": "Ann Roe", "legal_description": "Lot l, Block A, Elm Park"}, None),
        ({"owner_name": "Ann Other", "stated_address": "77 Elm St, Buda, TX"}, None),
        ({"owner_name": "Ann Other", "stated_address": "2 Elm St, Kyle, TX"}, None),
        ({"owner_name": "Ann Other"}, "the roll gives 2 Elm St to another owner, ROE RICHARD"),
        (
            {"owner_name": "Richard Roe", "legal_description": "Lot 8, Block C, Quarry Bend"},
            "the roll says that 2 Elm St is ELM PARK SEC 2, BLOCK A, LOT 1",
        ),
    ],
)
def test_the_roll_contradicts_an_owner_or_a_lot_at_the_stated_address(given_, expected):
    filing = Filing("text", **{"county": "Hays", "stated_address": "2 Elm St, Buda, TX"} | given_)
    assert find_contradiction(filing, ROLL) == expected
    if expected:
        found = match_roll(filing, Clues.of(filing), ROLL, names_property=True)
        assert (found.address, found.reason) == (None, f"ambiguous: {expected}")
