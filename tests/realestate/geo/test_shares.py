import csv

import pytest

from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.realestate.geo.names import bare_county, place_key
from viska_pipeline.realestate.geo.store import LEDGER

LAND = """\
OID_ZCTA5_20|GEOID_ZCTA5_20|GEOID_COUNTY_20|NAMELSAD_COUNTY_20|AREALAND_PART
|||48453|Travis County|500
1|78641|48453|Travis County|600
1|78641|48491|Williamson County|400
""".replace("|||", "||")
PEOPLE = "ZCTA5,STATE,COUNTY,GEOID,POPPT\n78641,48,453,48453,100\n78641,48,491,48491,300\n"


@pytest.fixture
def look_up(gateway):
    return lambda code: gateway.get("/zip-county", params={"zip": code})


def test_a_zip_resolves_with_nothing_loaded(look_up):
    answer = look_up("78680-1234").json()
    assert (answer["zip"], answer["county"], answer["state"]) == ("78680", "Williamson", "TX")
    assert answer["shares"] == []
    assert (look_up("99999").status_code, look_up("x").json()["ok"]) == (404, False)


def test_files_add_shares_and_never_move_a_zip(ingest, look_up, tx):
    assert ingest("geo", "land.txt", LAND).rows == {"without_zip": 1, "shares": 2}
    assert look_up("78641").json()["county"] == "Williamson"
    ingest("geo", "people.txt", PEOPLE)
    assert [tuple(share.values()) for share in look_up("78641").json()["shares"]] == [
        ("Williamson", "TX", "48491", 0.75, 0.4),
        ("Travis", "TX", "48453", 0.25, 0.6),
    ]
    assert audit(tx, LEDGER).ok
    tx.execute("DELETE FROM zip_county_shares WHERE county_fips = '48453'")
    assert not audit(tx, LEDGER).ok


@pytest.mark.parametrize(
    ("content", "named"),
    [("zip,owner\n78641,Ann\n", "not a Census"), (PEOPLE.replace("300", "many"), "line 3")],
)
def test_another_file_or_a_bad_row_is_refused(ingest, value, content, named):
    assert named in ingest("geo", "a.csv", content).reason
    assert value("SELECT count(*) FROM zip_county_shares") == 0


@pytest.mark.corpus
def test_the_national_file_names_its_county_codes_rightly(ingest, look_up, shared, rows):
    geo = shared / "data/geo"
    assert ingest("geo", geo / "zcta_county_2020.csv").rows == {"shares": 46_960}
    assert [share["county"] for share in look_up("78641").json()["shares"]] == [
        "Travis",
        "Williamson",
    ]
    official = {
        row["county_fips"]: (place_key(bare_county(row["county_name"])), row["state_usps"])
        for row in csv.DictReader((geo / "counties_2020.csv").read_text().splitlines())
    }
    inferred = {row["county_fips"]: row for row in rows("SELECT * FROM county_fips")}
    wrong = [
        row
        for fips, row in inferred.items()
        if (place_key(row["county"]), row["state"]) != official[fips]
    ]
    assert wrong == [] and len(inferred) > 3150
    assert ingest("geo", geo / "counties_2020.csv").rows == {"county_names": len(official)}
    assert ingest("geo", geo / "zip_to_zcta_2015.csv").status == "skipped"
