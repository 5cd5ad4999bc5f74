"""The cells that hold a row's addresses, and its MLS status, as people type them."""

import pytest

from viska_pipeline.realestate.leads.identity import describe, is_verified
from viska_pipeline.realestate.leads.reading import read_listed


def test_a_row_that_lacks_a_cell_is_a_fault(read):
    rows = ["Al,1 Elm St,78640,512-555-0101", "Bo,2 Elm St,Kyle,78640", "Cy,3 Elm St,78640,,"]
    records, _ = read("Owner,Address,City,Zip,Phone\n" + "\n".join(rows))
    assert [r.fault for r in records] == [
        "Zip is one cell to the left; is a cell missing?",
        None,
        None,
    ]


@pytest.mark.parametrize("typed", ["same", "Same as property", "SAA", "owner occupied"])
def test_no_letter_goes_to_same(read, typed):
    [record], _ = read(f"Address,Zip,Mailing Address,Mailing Zip\n1 Elm St,78640,{typed},78640")
    assert record.facts == {"owner_occupied": True}


@pytest.mark.parametrize(
    ("typed", "city", "state"),
    [("Kyle, TX", "Kyle", "TX"), ("Kyle Texas", "Kyle", "TX"), ("Santa Fe", "Santa Fe", None)],
)
def test_a_mailing_city_may_carry_its_state(read, typed, city, state):
    [record], _ = read(f'Address,Mailing Address,Mailing City\n1 Elm St,9 Oak St,"{typed}"')
    assert (record.facts["mailing_city"], record.facts.get("mailing_state")) == (city, state)


def test_mls_codes_are_read():
    assert [*map(read_listed, ["ACT", "PND", "EXP", "WDN", "SLD"])] == [True] * 2 + [False] * 3


@pytest.mark.parametrize("encoding", ["mac_roman", "cp437", "cp1252", "utf-8"])
@pytest.mark.parametrize("street", ["Peña", "PEÑA", "San José", "León"])
def test_a_street_with_a_garbled_accent_is_not_verified(read, street, encoding):
    [record], _ = read(f"Address,Zip\n1 {street} St,78640\n".encode(encoding))
    assert is_verified(describe(record)) == (record.address == f"1 {street} St")


def test_a_unit_saved_as_a_decimal_is_the_same_door(read):
    records, _ = read("Address,Unit,Zip\n1 Elm St,104.0,78640\n1 Elm St,104,78640\n")
    assert [describe(record)["address"] for record in records] == ["1 Elm St Unit 104"] * 2
