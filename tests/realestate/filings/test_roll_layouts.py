from datetime import date

import pytest

from viska_pipeline.core.database.migrate import FOLDER
from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.filing_samples import make_zip
from viska_pipeline.realestate.filings import checks
from viska_pipeline.realestate.filings.roll.layouts import Layouts
from viska_pipeline.realestate.leads.identity import describe
from viska_pipeline.realestate.leads.records import LeadRecord

HARRIS = """\
acct|yr|mailto|mail_addr_1|mail_city|mail_state|mail_zip|str_num|str|str_sfx|str_unit|site_addr_2|site_addr_3|yr_impr|tot_mkt_val|lgl_1|lgl_2
0010010000004|2026|DOE JANE|8 PIER ST|DALLAS|TX|75201|70|ELM|LN|2|HOUSTON|77033|1956|141000|LT 4 BLK 9|ELM PARK SEC 2
0010010000005|2026|CURRENT OWNER|9 SECRET WAY|HOUSTON|TX|77033|72|ELM|LN||HOUSTON|77033|1956|lots|LT 5 BLK 9|ELM PARK SEC 2
""".replace("|", "\t")  # noqa: E501
DALLAS = {
    "ACCOUNT_APPRL_YEAR.CSV": "ACCOUNT_NUM,TOT_VAL,SPTD_CODE\n0007,250000.00,A11\n",
    "ACCOUNT_INFO.CSV": "ACCOUNT_NUM,DIVISION_CD,OWNER_NAME1,EXCLUDE_OWNER,OWNER_ADDRESS_LINE1,"
    "OWNER_ADDRESS_LINE2,OWNER_STATE,STREET_NUM,FULL_STREET_NAME,PROPERTY_CITY,PROPERTY_ZIPCODE,"
    "LEGAL1,LEGAL2,DEED_TXFR_DATE\n"
    "0007,RES,DOE JANE &,N,JOHN DOE,22 ELM LN,TEXAS,22,ELM LN,GARLAND (DALLAS CO),750411234.0,"
    "ELM PARK 2ND INST,BLK D/812 LT 9,04/17/2017\n"
    "0008,RES,SECRETO INES,Y,,9 SECRET WAY,TEXAS,24,ELM LN,NO TOWN,750410000,,,\n"
    "99X1,BPP,A SHOP,N,,,,26,ELM LN,DALLAS,752010000,,,\n",
    "RES_DETAIL.CSV": "ACCOUNT_NUM,YR_BUILT,TOT_LIVING_AREA_SF,NUM_BEDROOMS\n0007,1970,1500,3\n",
    "LAND.CSV": "ACCOUNT_NUM,AREA_SIZE,AREA_UOM_DESC\n0007,0.5,ACRE\n0007,100,SQUARE FEET\n",
    "MULTI_OWNER.CSV": "ACCOUNT_NUM,OWNER_NAME\n0008,SECRETO INES\n",
    "NEW_TABLE.CSV": "ACCOUNT_NUM,COLOUR\n0007,red\n",
}
TARRANT = """\
RP|Account_Num|Owner_Name|Owner_Address|Owner_CityState|Owner_Zip|Situs_Address|LegalDescription|County|City
R|01|DOE JANE|8 PIER ST|DALLAS ,  TX|75201|33 ELM LN|ELM PARK ADDITION Block 9 Lot 4|220|026
R|02|ROE RAY|35 ELM LANE|ARLINGTON ,  TX|76010|35 ELM LN|ELM PARK ADDITION Block 9 Lot 5|220|24
R|03|POE ED|8 PIER ST|DALLAS ,  TX|75201|37 ELM LN|ELM PARK ADDITION Block 9 Lot 6|220|000
P|04|A SHOP|8 PIER ST|DALLAS ,  TX|75201|39 ELM LN||220|026
"""
COLLIN = """\
propid,proptype,propcategorycode,legaldescription,situsbldgnum,situsstreetname,situscity,situszip,ownername,currvalmarket,prevvalmarket
1,Real,A,"ELM PARK PHASE TWO (CPL), BLK O, LOT 1",41,ELM,DALLAS,75201,DOE JANE,,420000
2,Real,A,"ELM PARK PHASE 11 (CPL), BLK O, LOT 1",43,ELM,DALLAS,75201,ROE RAY,,420000
"""


@pytest.fixture
def roll(rows):
    def select(columns):
        found = rows(f"select {columns} from appraisal_roll order by parcel_id")
        return [tuple(row.values()) for row in found]

    return select


def pack(files):
    return make_zip({name: text.encode() for name, text in files.items()})


def test_harris_comes_as_a_zip_of_tables_of_which_one_is_used(ingest, roll, value):
    files = {"owners.txt": "acct\tln_num\tname\tpct_own\n1\t1\tX\t1\n", "deeds.txt": "acct\n1\n"}
    receipt = ingest("roll", "export.zip", pack(files | {"real_acct.txt": HARRIS}))
    assert receipt.reason == "1 numbers or dates could not be read, and were left blank"
    assert roll("county, parcel_id, address, year_built, value_cents, absentee")[0] == (
        *("Harris", "0010010000004", "70 Elm Ln Unit 2"),
        *(1956, 14_100_000, True),
    )
    assert roll("confidential, mailing_address")[1] == (True, None)
    assert ingest("roll", "owners.txt", files["owners.txt"]).status == "skipped"
    ingest(
        "roll", "real_acct.txt", HARRIS.replace("8 PIER ST", "PO BOX 8").replace("70\t", "70.0\t")
    )
    assert roll("address, mailing_address, absentee")[0] == ("70 Elm Ln Unit 2", "PO BOX 8", None)


def test_dallas_joins_four_tables_and_names_the_one_that_it_does_not_know(ingest, roll, value, tx):
    receipt = ingest("roll", "export.zip", pack(DALLAS))
    assert receipt.reason == "no layout fits NEW_TABLE.CSV"
    assert checks.roll_is_whole(tx).ok
    assert roll("county, city, zip, owner_names, mailing_state, absentee") == [
        ("Dallas", "Garland", "75041", ["DOE JANE & JOHN DOE"], "TX", False),
        ("Dallas", None, "75041", [], None, None),
    ]
    house = roll("value_cents, state_class, sqft, beds, lot_sqft, deed_date")[0]
    assert house == (25_000_000, "A11", 1500, 3, 21_880, date(2017, 4, 17))
    assert "SECRET" not in value("select string_agg(o::text, ' ') from roll_owners as o")


def test_tarrant_has_city_codes_and_no_zips(ingest, roll, index, filings):
    ingest("roll", "data.txt", TARRANT)
    assert roll("county, city, zip, mailing_city") == [
        ("Tarrant", "Fort Worth", None, "Dallas"),
        ("Tarrant", "Arlington", "76010", "Arlington"),
        ("Tarrant", None, None, "Dallas"),
    ]
    lines = ("1|LP|A BANK|DOE JANE|LT 4 BLK 9 ELM PARK", "2|LP|A BANK|POE ED||37 Elm Ln, 76108")
    ingest("filings", "index.csv", index(*lines))
    found = [filing["address"] for filing in filings()]
    assert found == ["33 Elm Ln, Fort Worth, TX", "37 Elm Ln, TX 76108"]


def test_a_city_code_never_becomes_the_city_of_a_lead(ingest):
    assert "appraisal roll (the kind" in ingest("leads", "data.txt", TARRANT).reason
    assert "city" not in describe(LeadRecord("33 Elm Ln", city="026"))


def test_a_layout_knows_its_county_and_a_misread_lot_finds_its_parcel(ingest, roll, index, filings):
    ingest("roll", "travis.csv", COLLIN)
    assert roll("county, value_cents") == [("Collin", 42_000_000)] * 2
    legal = "Lot l in Block 0 of Elm Park Phase 11"
    ingest("filings", "a.csv", index(f"1|LP|A BANK|DOE ANN|{legal}", f"2|LP|A BANK|POE ED|{legal}"))
    found = [(filing["address"], len(filing["candidates"])) for filing in filings()]
    assert found == [("41 Elm, Dallas, TX 75201", 0), (None, 2)]


def test_an_operator_adds_a_district_with_no_code(app, ingest, roll):
    table = "Acct;Site;Town;Holder\n5;1 Elm St;7;DOE JANE\n"
    assert "fits no roll layout" in ingest("roll", "a.csv", table).reason
    (folder := app.home / "layouts/rolls").mkdir(parents=True)
    (folder / "comal.toml").write_text(
        """[[layout]]
        name = "Comal"
        county = "comal county"
        match = ["Acct", "Holder"]
        cities = { 7 = "Bulverde" }
        columns = { id = "Acct", street = "Site", city = "Town", owner = "Holder" }"""
    )
    ingest("roll", "b.csv", table + "\n")
    assert roll("county, city, owner_names") == [("Comal", "Bulverde", ["DOE JANE"])]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('match = ["A"]\ncolumns = { id = "A", adress = "B" }', "'adress' is none of"),
        ('match = ["A"]\ncolumns = { street = "B" }', "need an id"),
        ('line = "."\ncolumns = { id = "9-2" }', "first and last position"),
        ('columns = { id = "A" }', "either match"),
        ("match = [", "not valid TOML"),
    ],
)
def test_a_faulty_layout_is_named(tmp_path, entry, message):
    (tmp_path / "own.toml").write_text(f'[[layout]]\nname = "Own"\n{entry}')
    with pytest.raises(Refused, match=f"own.toml.*{message}"):
        Layouts.read(tmp_path)


@pytest.mark.corpus
def test_the_four_districts_samples_are_read(ingest, shared, rows):
    paths = [*shared.glob("cases/filings/roll-*"), *shared.glob("data/county/*_cad_*")]
    for path in paths:
        receipt = ingest("roll", path)
        assert receipt.status == "landed", path.name
        assert (
            not receipt.reason or receipt.reason.count("are kept") == receipt.reason.count(";") + 1
        )
    query = "select county, count(address) as n, count(legal_key) as lots from appraisal_roll"
    found = [tuple(row.values()) for row in rows(f"{query} group by 1 order by 1")]
    assert found == [("Collin", 1, 1), ("Dallas", 4, 3), ("Harris", 1, 1), ("Tarrant", 4, 4)]


def test_a_roll_stored_before_the_layouts_migration_reads_the_same(app, load_roll, rows):
    load_roll()
    before = rows("select * from appraisal_roll order by link")
    first = (FOLDER / "120_filings.sql").read_text()
    view = first[first.index("create view appraisal_roll") : first.index("create table roll_match")]
    with app.db.transaction() as tx:
        tx.execute(view.replace("create view", "create or replace view"))
        tx.execute("drop table roll_values")
        tx.execute("alter table roll_properties drop year_built, drop beds")
    assert rows("select * from appraisal_roll order by link") == before
    with app.db.transaction() as tx:
        tx.execute((FOLDER / "430_roll_layouts.sql").read_text())
    assert rows("select * from appraisal_roll order by link") == before
