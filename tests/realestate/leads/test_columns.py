"""Headers, unknown columns and typed marks, read with no database."""

import io
import random
from datetime import UTC, datetime
from importlib.resources import files

import openpyxl
import pytest

from tests.realestate.leads.new_layouts import (
    TODAY,
    USUAL,
    list_meanings,
    read_exports,
    write_export,
)
from viska_pipeline.adapters.tabular import read_tables
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key, read_cents
from viska_pipeline.core.parsing.tables import Choice
from viska_pipeline.realestate.leads.addresses import parse_address
from viska_pipeline.realestate.leads.layouts import (
    Catalogue,
    Layout,
    LayoutFile,
    list_fields,
)
from viska_pipeline.realestate.leads.meanings import group_meanings
from viska_pipeline.realestate.leads.owners import parse_owner
from viska_pipeline.realestate.ranking.rules import find_signals

KNOWN = Catalogue()
EXPORTS = read_exports()
NOW = datetime(2026, 12, 1, tzinfo=UTC)


@pytest.mark.parametrize("name", EXPORTS)
def test_a_new_layout_is_read_with_no_mapping(tmp_path, name):
    path = write_export(EXPORTS[name], tmp_path / "list.csv")
    table = next(read_tables(path, name, KNOWN, Choice()))
    meanings = list_meanings(KNOWN.plan(table, TODAY), len(table.headers))
    assert meanings == [meaning for _, meaning, _ in EXPORTS[name]]
    assert len(list(table.rows)) == 6


SPELLINGS = {
    "owner_name": "Title Vested In; file_as_name; Owner Name (Last, First); Last Owner of Record",
    "last_sale_date": "PURCH_DT; Conveyed; Last Closed; RECDATE; Ownership Start; Prev Sale",
    "auction_date": "AUCTDATE; F/C Date; Mortgage Foreclosure Sale; Date of Tax Sale",
    "parcel_id": "Geo ID; R#; PRCL_ID; TAD Account; prop_id__c",
    "listing_status": "MLS_STS; LISTSTATUS; For Sale?; Current Status",
    "phone": "Mob; HPHONE; Callback Number; Skip Traced Phone; Their cell",
    "dnc": "Do Not Solicit; DONTCALL; Federal Registry; Asked not to be called",
    "litigator": "LIT_FLAG; TCPA Plaintiff; Litigation Risk",
}


@pytest.mark.parametrize("meaning", SPELLINGS)
def test_a_header_is_known_in_many_spellings(tmp_path, meaning):
    for header in SPELLINGS[meaning].split("; "):
        columns = [("Address", "", ["1 Elm St"]), ("Phone", "", ["5125550109"])]
        columns.append((header, "", USUAL.get(meaning, "Y/N").split("/")))
        path = write_export(columns, tmp_path / "list.csv")
        plan = KNOWN.plan(next(read_tables(path, "list.csv", KNOWN, Choice())), TODAY)
        assert list_meanings(plan, 3)[2] == meaning, header


@pytest.mark.parametrize("whose", ["Showing", "LA", "Zookeeper", "Property Mgr", "Outbound"])
def test_beside_the_owner_s_phone_one_of_an_unknown_role_is_asked_about(read, whose):
    [record], remarks = read(f"Address,Phone,{whose} Phone\n1 Elm St,5125550101,5125550102")
    assert [phone.phone for phone in record.phones] == ["+15125550101"]
    assert f"'{whose} Phone' looks like the phone of someone" in remarks


def test_an_ordinary_list_is_asked_nothing(read):
    head = "Owner,Address,Subdivision,Lender,Land Value,Phone,Homestead,Last Seen,Loan Date"
    row = "Ana Roe,1 Elm St,Taylor,First Bank,45000.00,5125550101,Y,{0}-01-05,{0}-02-06\n"
    assert read(f"{head}\n{row.format(2001)}{row.format(2020)}")[1] == ""


def test_a_line_of_data_that_spells_dnc_is_no_header(read):
    row = '"1 Elm St, Kyle, TX 78640",Ana Roe,LOT 4 BLOCK 17 OF THE OAK ADDN,CLB\n'
    assert [r.owner.name for r in read(f"Casa,Dueno,Lote,Ent\n{row * 2}")[0]] == ["Ana Roe"] * 2


def test_no_order_of_columns_loses_a_row_or_a_phone(read):
    pick = random.Random(1)
    for _ in range(30):
        order = pick.sample(range(4), 4)
        notes = pick.choices(["vacant", "owner", "mobile", "tall grass", ""], k=4)
        rows = [[f"{n + 1} Elm St", "Ana Roe", f"512-555-010{n}", notes[n]] for n in range(4)]
        rows = pick.choice([[], [["House", "Who", "Best #", "Seen"]]]) + rows
        records, _ = read("\n".join(",".join(row[at] for at in order) for row in rows))
        assert [(r.address, r.phones[0].phone) for r in records] == [
            (f"{n + 1} Elm St", f"+1512555010{n}") for n in range(4)
        ]


@pytest.mark.parametrize("street", ["Larkmoor", "N Larkmoor Dr"])
def test_a_county_s_address_parts_and_mailing_address_are_read(read, street):
    head = "py_addr_line1,py_addr_city,situs_num,Situs Pre Directional,situs_street,Street Type"
    [record], _ = read(f"{head}\nPO Box 5,Austin,412,North,{street},Drive\n")
    assert parse_address(record.address).key == parse_address("412 N Larkmoor Dr").key
    assert record.facts["mailing_address"] == "PO Box 5"
    assert record.facts["mailing_city"] == "Austin"


def test_a_mailing_address_keeps_its_last_line(read):
    [record], _ = read('Address,Taxpayer Address,CSZ\n1 Elm St,9 Oak St,"Tulsa, OK 74103"\n')
    assert (record.facts["mailing_city"], record.facts["mailing_zip"]) == ("Tulsa", "74103")


def test_an_unplaced_address_or_name_is_asked_about(read):
    _, remarks = read("Situs Address,Addr B,Party Name\n1 Elm St,9 Oak St,Dov Obuya\n")
    assert "'Addr B' looks like another address, 'Party Name' looks like names" in remarks
    _, remarks = read("Address,MAILTO,Mail City/State\n1 Elm St,Mary Chu,Tulsa OK\n")
    assert "as mailing city; kept but not read: 'MAILTO' looks like names" in remarks


def test_a_home_phone_s_flag_is_not_the_mobile_s(read):
    head = "Address,Mobile,Home Phone 1,Home Phone 2,Home DNC"
    [record], _ = read(f"{head}\n1 Elm St,5125550101,5125550102,5125550103,Y\n")
    assert [phone.dnc for phone in record.phones] == [None, True, True]


@pytest.mark.parametrize(
    ("head", "cells", "barred"),
    [
        ("Phone,DNC,Phone,DNC", "{},N,{},Y", [False, True]),
        ("Phone,DNC,Phone.1,DNC.1", "{},Y,{},N", [True, False]),
        ("Ph A,Flag,Ph B,Flag", "{},DNC,{},", [True, False]),
        ("Mobile1,Landline1,M1 DNC,L1 DNC", "{},{},N,Y", [False, True]),
        ("lead.phone,lead.alt_phone,lead.on_dnc", "{},{},Y", [True, True]),
        ("Main,Alt,Alt on DNC", "{},{},Y", [False, True]),
        ("Cell,Cell DNC,Work,Scrub: DNC", "{},N,{},Y", [True, True]),
    ],
)
def test_a_flag_bars_its_own_phone(read, head, cells, barred):
    [record], _ = read(f"Address,{head}\n1 Elm St,{cells.format(5125550101, 5125550102)}")
    assert [bool(phone.dnc) for phone in record.phones] == barred


@pytest.mark.parametrize("header", ["DNC/Litigator", "Litigator or DNC scrub", "TCPA/DNC check"])
def test_a_combined_flag_bars_for_good_only_where_a_cell_says_litigator(read, header):
    rows = "".join(f"1 Elm St,5125550101,{cell}\n" for cell in ("Y", "DNC", "Litigator", "N"))
    records, _ = read(f"Address,Phone,{header}\n{rows}")
    marks = [(r.phones[0].dnc, r.phones[0].litigator) for r in records]
    assert marks == [(True, None), (True, None), (True, True), (False, None)]


@pytest.mark.parametrize(
    "cell", ["Mary Chu", "9 Oak St", "Dallas", "Blvd", "Apt 2", "a@b.co", "214-555-0170", "Y"]
)
def test_no_header_hides_a_column_that_matters(read, cell):
    head = "Owner,Address,Unit,City,Mail Address,Mail City,Phone"
    row = "Ana Roe,1 Elm St,,Kyle,2 Elm St,Kyle,5125550101"
    for header in ("Agent", "Zq"):
        assert f"'{header}'" in read(f"{head},{header}\n{row},{cell}")[1]
    assert not read(f"{head},Zq\n{row},tall grass")[1]


def test_the_header_row_and_a_nameless_column_can_be_chosen(read):
    content = "Address,Zip,\nA,B,\n1 Elm St,78641,3\n"
    [record], _ = read(content, header_lines={"": 2}, columns={"": {"3": "beds"}})
    assert (record.address, record.zip, record.facts) == ("1 Elm St", "78641", {"beds": 3})
    assert len(read(content, header_lines={"": 0})[0]) == 3
    for choice in ({"header_lines": {"": 9}}, {"columns": {"": {"Nope": "zip"}}}, {"sheets": "a"}):
        with pytest.raises(Refused):
            read(content, **choice)


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        ("Address,Agent Phone\n1 Elm St,512-555-0101", "'Agent Phone' looks like the phone of"),
        ("Address,Misc\n1 Elm St,512-555-0101", "'Misc' looks like phone numbers"),
        ("Address,Sale Date\n1 Elm St,2026-11-03", "'Sale Date' looks like a sale date"),
        ("Address,Year Purchased\n1 Elm St,1998", "looks like a sale's date or price"),
        ("Address,Value Range\n1 Elm St,$150k-$200k", "looks like a price or value"),
        ("Address,Last Sale Date,Prior Sale\n1 Elm St,1/2/2020,1/2/2001", "like a sale date"),
        ("Address,Removed\n1 Elm St,Y", "looks like a flag that may be about calling"),
        ("Address,Owner,Contact,Phone\n1 Elm St,Ana Roe,Carl Sarn,5125550101", "may not be the"),
        ("Address,Owner Name,Full Name\n1 Elm St,Ana Roe,Carl Sarn", "'Full Name' looks like"),
        ("Address,Not Listed\n1 Elm St,yes", "'Not Listed' looks like a flag"),
        ("Address,Phone,Phone Good\n1 Elm St,5125550101,n", "looks like a flag about a phone"),
        ("Address,Plaintiff,Defendant\n1 Elm St,Ana Roe,Carl Sarn", "a tenant's name or the"),
        ("A,B\n1 Elm St,2 Oak St", "'A' looks like an address, 'B' looks like an address"),
        ("2 Oak St,78641\nAddress,Zip\n1 Elm St,78641", "above the header hold an address"),
    ],
)
def test_what_is_not_read_is_said(read, content, remark):
    assert remark in read(content)[1]


@pytest.mark.parametrize(
    ("header", "cells", "marks"),
    [
        ("", "512-555-0101 DNC,512-555-0102,", "dnc -"),
        ("", "512-555-0101 (wrong #),Don't call! 512-555-0102,", "wrong dnc"),
        ("", '"512-555-0101 disconnected, 512-555-0102",,', "dead -"),
        ("", "512-555-0101,do not call,", "dnc"),
        ("", "512-555-0101 not on DNC,512-555-0102 don't call before 5,", "- -"),
        ("Notes", "5125550101,5125550102,said do not call again", "dnc dnc"),
        ("Do Not 2 Call", "5125550101,5125550102,dnc", "- dnc"),
        ("Ph 2 - No Call", "5125550101,5125550102,x", "- dnc"),
        ("OK to call?", "5125550101,5125550102,no", "dnc dnc"),
        ("OK to call?", "5125550101,5125550102,yes", "- -"),
        ("DNC clean", "5125550101,5125550102,N", "dnc dnc"),
        ("DNC check result", "5125550101,5125550102,Federal", "dnc dnc"),
        ("Phone 2 Wrong #", "5125550101,5125550102,Y", "- wrong"),
        ("Phone 2 Result", "5125550101,5125550102,Bad number", "- dead"),
        ("Known TCPA filer", "5125550101,5125550102,1", "litigator litigator"),
    ],
)
def test_a_mark_counts_however_it_is_written(read, header, cells, marks):
    [record], _ = read(f"Address,Phone 1,Phone 2,{header}\n1 Elm St,{cells}")
    found = [(p.dnc and "dnc") or (p.litigator and "litigator") or p.status for p in record.phones]
    assert " ".join(mark or "-" for mark in found) == marks


def test_one_columns_no_does_not_lift_anothers_opt_out(read):
    [record], _ = read("Address,Opted Out,Do not text,Email,doNotEmail\n1 Elm St,no,y,a@b.co,1")
    assert (record.opted_out, record.barred_emails) == (True, ["a@b.co"])


@pytest.mark.parametrize("end", [",", ""])
def test_a_shifted_row_is_a_fault(read, end):
    rows = ["Roe, Al,1 Elm St,Kyle,78640", "Bo Roe,2 Elm St, Apt 2,Kyle,78640", "Cy,3 Elm St,Kyle,"]
    records, _ = read("Owner,Address,City,Zip,Notes\n" + "".join(f"{r}{end}\n" for r in rows))
    assert [(bool(r.fault), len(r.cells)) for r in records] == [(True, 6), (True, 6), (False, 5)]


@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_mixed_encodings_are_refused_by_line(read, encodings):
    lines = ["1 Peña St\n".encode(encoding) for encoding in encodings]
    with pytest.raises(Refused, match="line 3,003"):
        read(b"Address\n" + lines[0] + b"2 Elm St\n" * 3000 + lines[1])


def test_a_saved_mapping_needs_the_whole_header_set(read):
    saved = Layout(name="m", match=["address", "owner"], columns={"Owner": "extra"}, whole=True)
    known = Catalogue([LayoutFile(layout=[saved])])
    assert read("Owner,Address\nAna Roe,1 Elm St", known)[0][0].owner is None
    assert read("Owner,Address,Zip\nAna Roe,1 Elm St,", known)[0][0].owner.name == "Ana Roe"


def test_a_column_chosen_for_one_file_outranks_a_saved_mapping(read):
    saved = Layout(name="m", match=["A", "B"], columns={"A": "address"}, whole=True)
    known = Catalogue([LayoutFile(layout=[saved])])
    [record], _ = read("A,B\n1 Elm St,2 Oak St", known, columns={"": {"B": "address"}})
    assert record.address == "2 Oak St"


def test_every_field_is_offered_under_a_label_of_its_own():
    offered = {m: text for labels in group_meanings([]).values() for m, text in labels.items()}
    assert offered.keys() >= set(list_fields()) and len(set(offered.values())) == len(offered)
    assert all(header_key(meaning) in KNOWN for meaning in offered)


def test_values_as_people_write_them():
    assert [read_cents(text) for text in ("$185k", "1.25M")] == [185_000_00, 1_250_000_00]
    assert parse_address("31 S East Loop 410").key == parse_address("31 SE Loop 410").key
    assert parse_address("31 S East St").key != parse_address("31 SE St").key
    assert parse_address("720 Country Road 291 Carbon TX 76435")[1:4] == (
        "720 CR 291",
        None,
        "Carbon",
    )
    assert parse_owner("José Guadalupe Ibarra Montes").first_name == "José"
    assert find_signals("release lis pendens", ["lis_pendens"]) == set()


def test_a_hidden_sheet_is_named_and_sheets_can_be_chosen(ingest, read):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for sheet, address in ((book.active, "1 Elm St"), (book.create_sheet("Old"), "2 Elm St")):
        sheet.append(["Address", "Zip"])
        sheet.append([address, 78641])
    book["Old"].sheet_state = "hidden"
    book.copy_worksheet(book["Old"]).title = "Sold - do not call"
    book.save(content)
    receipt = ingest("leads", "two.xlsx", content.getvalue())
    assert receipt.rows_in == 1 and "sheet 'Old' is hidden, and was not read" in receipt.reason
    assert "is named as not to be called" in receipt.reason
    assert read(content.getvalue(), sheets=["Old"])[0][0].address == "2 Elm St"


def test_spellings_of_one_house_join_and_an_email_is_barred(ingest, tx, value):
    head = "Address,Zip,Owner,Email,doNotEmail\n"
    ingest("leads", "a.csv", f"{head}82 Elm St,78641,Al Roe,a@b.co,1\n9 SE Loop 410,78222,,,\n")
    assert value("select unusable from lead_emails") == "opted out"
    tx.execute("update leads set street_key = '9 S E LOOP 410' where zip = '78222'")
    tx.execute((files("viska_pipeline") / "migrations/610_loop_keys.sql").read_text())
    again = f"{head}82 Elm,78641,Al Roe,,\n9 S East Loop 410,78222,,,\n82 Elm,78641,Bo Poe,,\n"
    assert ingest("leads", "b.csv", again).rows["merged"] == 2


@pytest.mark.corpus
def test_vendors_exports_keep_their_phones_and_flags(ingest, shared, tx, value):
    names = ("batchdata-export", "propertyradar", "propwire", "title-company")
    for name in (*names, "preforeclosure-sale-date"):
        assert ingest("leads", shared / f"cases/lists/list-{name}.csv").status == "landed"
    ingest("leads", shared / "cases/lists/marks-in-phone-cells.csv")
    assert dict(tx.execute("select right(phone, 3), unusable from lead_phones").fetchall()) == {
        **dict.fromkeys(("111", "112", "113", "122", "132", "179")),
        **dict.fromkeys(("121", "131", "163", "164", "165"), "do not call"),
        **dict.fromkeys(("123", "133"), "litigator"),
        "166": "marked wrong",
    }
    assert value("select email from leads where address like '431 %%'") == "nell@example.com"
    assert value("select address from leads where preforeclosure") == "411 Quillwort Ln"
    assert value("select address from disqualified") == "415 Quillwort Ln"
    assert value("select mailing_address from leads where address like '574 %%'") == "9 Mast St"


def test_a_few_shared_headers_do_not_make_a_file_a_vendors(read):
    head = "Owner,Input Property Address,Result Code,Ph1 Number,Ph1 DNC,Ph2 Number,Ph2 DNC"
    [record], _ = read(f"{head}\nAl Roe,1 Elm St,MATCH,5125550101,Y,5125550102,N")
    assert record.owner.name == "Al Roe"
    assert [(p.relation, p.dnc) for p in record.phones] == [("owner", True), ("owner", False)]


def test_a_column_added_to_a_vendors_file_flags_its_own_phone(read):
    head = "Address,Owner Occ?,Est Equity $,Ph1 Number,Ph1 DNC,Ph2 Number,Ph2 DNC"
    [record], _ = read(f"{head}\n1 Elm St,1,5000,5125550101,Y,5125550102,N")
    assert [phone.dnc for phone in record.phones] == [True, False]


def test_a_part_of_the_value_is_not_the_value(read):
    rows = "".join(f"{n} Elm St,{n}0000,150000,{150000 + n * 10000}\n" for n in range(3, 8))
    records, _ = read(f"Address,GRND_MKT,STRUCT_MKT,TOT_MKT\n{rows}")
    assert records[0].facts["value_cents"] == 180_000_00


@pytest.mark.parametrize("header", ["called?", "road notes"])
def test_a_whole_address_outranks_one_pieced_together(read, header):
    rows = "".join(f"{n} Elm St,Kyle,1{n}5k,{said}\n" for n, said in enumerate(["yes", "lvm"], 1))
    records, _ = read(f"house,town,asking,{header}\n{rows}")
    assert [record.address for record in records] == ["1 Elm St", "2 Elm St"]


OWNERS = ["Al Roe", "Bo Poe", "Cy Doe", "Di Moe"]


def test_a_forms_sender_is_not_the_owner(read):
    rows = "".join(f"10/1/2026,va@a.co,{n} Elm St,{name}\n" for n, name in enumerate(OWNERS, 1))
    records, said = read(f"Timestamp,Email Address,Address,Owner\n{rows}")
    assert not any(record.emails for record in records) and "'Email Address' looks like" in said


@pytest.mark.parametrize(("last", "owner"), [("Deed Date", "Al Roe"), ("Auction", "Mary Moss")])
def test_a_grantor_is_the_owner_only_in_a_foreclosure(read, last, owner):
    sellers = ["Mary Moss", "John Ross", "Ruth Voss", "Carl Goss"]
    rows = "".join(f"{n + 1} Elm St,{OWNERS[n]},{sellers[n]},1/5/2027\n" for n in range(4))
    records, _ = read(f"Address,Name,Grantor,{last}\n{rows}")
    assert records[0].owner.name == owner
