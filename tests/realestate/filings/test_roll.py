import pytest

from viska_pipeline.demo.filing_samples import (
    House,
    make_zip,
    orion_tables,
    pacs_detail,
    pacs_property,
)
from viska_pipeline.realestate.filings import checks
from viska_pipeline.realestate.filings.roll.filling import fill_leads
from viska_pipeline.realestate.filings.roll.loading import choose_county


def pacs(houses, **options):
    return b"".join(pacs_property(house, **options) for house in houses)


@pytest.fixture
def roll(rows):
    return lambda: {row["parcel_id"]: row for row in rows("select * from appraisal_roll")}


def test_pacs_files_join_in_either_order_without_being_told_their_county(ingest, houses, roll, tx):
    early = ingest("roll", "IMP_DET.TXT", b"".join(map(pacs_detail, houses)))
    assert "once its county's property file" in early.reason
    assert not checks.roll_is_whole(tx).ok
    partner = houses[0]._replace(owner="MUÑOZ JOSÉ")
    receipt = ingest(
        "roll", "PROP.TXT", pacs([*houses, partner]) + pacs_property(houses[0], kind="P")
    )
    assert receipt.rows == {"parcels": 6, "more owners": 1, "not real property": 1}
    assert checks.roll_is_whole(tx).ok
    expected = {"county": "Williamson", "address": "1418 Larkspur Bnd", "sqft": 1650}
    expected |= {"year_built": 1998, "value_cents": 28_500_000, "absentee": False}
    assert {name: roll()["101"][name] for name in expected} == expected
    assert sorted(roll()["101"]["owner_names"]) == ["DELGADO MARISOL", "MUÑOZ JOSÉ"]
    assert roll()["105"]["absentee"] is True


def test_a_whole_roll_replaces_the_old_and_a_part_or_an_older_one_does_not(ingest, roll):
    houses = [House(n, "DOE JANE", f"{n} ELM ST", f"ELM PARK LOT {n}") for n in range(1, 21)]
    ingest("roll", "a.txt", pacs(houses))
    ingest("roll", "b.txt", pacs([houses[0]._replace(owner="NEW OWNER")]))
    assert len(roll()) == 20 and roll()["1"]["owner_names"] == ["NEW OWNER"]
    assert "1 earlier rows" in ingest("roll", "c.txt", pacs(houses[:19], year=2027)).reason
    assert len(roll()) == 20
    ingest("roll", "c whole.txt", pacs(houses[1:], year=2027))
    assert len(roll()) == 19
    assert "has 2027" in ingest("roll", "d.txt", pacs(houses, year=2025)).reason
    assert len(roll()) == 19


def test_equal_parcel_ids_in_two_counties_stay_apart(ingest, houses, rows):
    ingest("roll", "a.txt", pacs(houses[:1]))
    ingest("roll", "b.txt", pacs([houses[0]._replace(owner="OTHER OLA", city="BUDA", zip="78610")]))
    assert rows("select county, owner_names from appraisal_roll order by 1") == [
        {"county": "Hays", "owner_names": ["OTHER OLA"]},
        {"county": "Williamson", "owner_names": ["DELGADO MARISOL"]},
    ]


def test_a_roll_that_is_cut_short_or_foreign_loads_nothing(ingest, houses, roll):
    assert "line 6 of a.txt is cut short" in ingest("roll", "a.txt", pacs(houses)[:-6000]).reason
    assert "damaged ZIP" in ingest("roll", "a.zip", make_zip(orion_tables(houses))[:-30]).reason
    assert "fits no roll layout" in ingest("roll", "a.csv", "Colour,Size\nred,4\n").reason
    assert ingest("roll", "APPRAISAL_AGENT.TXT", "000000000001AN AGENT").status == "skipped"
    assert "no rows" in ingest("roll", "b.csv", orion_tables([])["owner.csv"]).reason
    assert not roll()


@pytest.mark.parametrize("order", [1, -1])
def test_accents_saved_as_utf8_never_move_the_confidential_flag(ingest, houses, roll, order):
    hidden = House(9, "MUÑOZ JOSÉ", "9 ELM ST", "ELM PARK LOT 9", confidential=True)
    content = pacs([houses[0], hidden][::order])
    assert "saved as UTF-8" in ingest("roll", "a.txt", content.decode("latin-1").encode()).reason
    assert not roll()
    ingest("roll", "b.txt", content)
    assert roll()["9"]["confidential"]


def test_a_name_gives_way_to_the_addresses_in_the_file():
    assert choose_county({"78664": 500}, "Travis") == "Williamson"
    assert choose_county({"78664": 300, "78704": 200}, "Travis") == "Travis"
    assert choose_county({}, None) is None


def test_a_confidential_owner_is_never_stored_and_never_found(
    ingest, load_roll, index, filings, value
):
    load_roll()
    assert "SECRETO" not in value("select string_agg(o::text, ' ') from roll_owners as o")
    lines = ("1|LP|A BANK|SECRETO INES|LT 9 BLK B QUARRY OAKS", "2|FTL|SECRETO INES|IRS")
    ingest("filings", "williamson.csv", index(*lines))
    assert [filing["status"] for filing in filings()] == ["skipped", "needs_address"]
    assert "Hidden" not in str(filings()) + value("select string_agg(l::text, ' ') from leads as l")


def test_a_flag_that_comes_after_the_address_withdraws_the_lead(
    ingest, houses, index, filings, value
):
    tables = orion_tables(houses)
    ingest("roll", "property.csv", tables["property.csv"])
    ingest("filings", "williamson.csv", index("1|LP|A BANK|SECRETO INES|LT 9 BLK B QUARRY OAKS"))
    assert value("select state from leads") == "prep"
    ingest("roll", "owner.csv", tables["owner.csv"])
    assert (value("select state from leads"), filings()[0]["address"]) == ("disqualified", None)


def test_the_roll_fills_any_lead_and_overwrites_nothing(app, ingest, load_roll, rows):
    load_roll()
    lines = [
        "Address,Zip,Owner,Beds,APN,County",
        "311 Flint Court,78664,Dale Pruitt,4,,",
        "702 Yarrow Cove,78664,Newer Buyer,,,",
        ",,,,R101,Williamson",
        "9 Hidden Way,78664,,,,",
    ]
    ingest("leads", "list.csv", "\n".join(lines))
    for gained in (3, 0):
        with app.db.transaction() as tx:
            assert fill_leads(tx, app.now()) == gained
    query = (
        "select address, owner_name, beds, owner_occupied, mailing_address"
        " from leads order by lead_id"
    )
    assert [tuple(row.values()) for row in rows(query)] == [
        ("311 Flint Ct", "Dale Pruitt", 4, False, "88 QUARRY LOOP"),
        ("702 Yarrow Cv", "Newer Buyer", 3, None, None),
        ("1418 Larkspur Bnd", "DELGADO MARISOL", 3, True, "1418 LARKSPUR BND"),
        ("9 Hidden Way", None, None, None, None),
    ]


@pytest.mark.corpus
def test_the_public_rolls_are_read(ingest, shared, rows, tx):
    folder = shared / "data/layouts"
    for path in sorted([*folder.glob("orion_*"), *folder.glob("pacs_*.TXT")]):
        assert ingest("roll", path).status == "landed", path.name
    assert checks.roll_is_whole(tx).ok
    parcels = {(r["county"], r["parcel_id"]): r for r in rows("select * from appraisal_roll")}
    assert len(parcels) == 13
    caldwell, hays = parcels["Caldwell", "900001"], parcels["Hays", "R900002"]
    assert caldwell["owner_names"] == ["SAMPLE-TESTER ALEX B & JORDAN SAMPLE"]
    assert (caldwell["address"], caldwell["sqft"], caldwell["lot_sqft"]) == (
        "101 Example St",
        1664,
        77171,
    )
    assert (hays["address"], hays["sqft"], hays["year_built"]) == ("203 S Example", 2647, 1979)
    assert parcels["Williamson", "R900001"]["owner_names"] == ["SAMPLE ALEX B & JORDAN C"]


@pytest.mark.parametrize("spelt", ["410 012", "410,012", "410012.0"])
def test_an_id_that_a_spreadsheet_dressed_still_joins_its_owner(ingest, roll, spelt):
    tables = orion_tables([House(410012, "DOE JANE", "1 ELM ST", "ELM PARK LOT 1")])
    ingest("roll", "property.csv", tables["property.csv"])
    ingest("roll", "owner.csv", tables["owner.csv"].replace(b'"410012"', f'"{spelt}"'.encode()))
    assert roll()["R410012"]["owner_names"] == ["DOE JANE"]


def test_a_row_that_is_left_out_opens_an_incident(ingest, houses, value):
    receipt = ingest("roll", "owner.csv", orion_tables(houses)["owner.csv"] + b",,,DOE JANE\r\n")
    assert receipt.rows["unreadable"] == 1 and "left out" in receipt.reason
    assert value("select count(*) from obsidian_error_handler where node = 'unreadable'") == 1
