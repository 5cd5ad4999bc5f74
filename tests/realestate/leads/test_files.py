import io
import json
from datetime import date

import openpyxl
import pytest

from viska_pipeline.adapters.tabular import read_tables
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.leads.importing import save_mapping
from viska_pipeline.realestate.leads.layouts import Catalogue, Layout, LayoutFile, preview

LIST = """\
Address,City,Zip,Owner,Phone,Baths,Sq Ft,Last Sale Date,MLS Status,Gate Code
201 Elm Dr,Leander,78641,Ana Peña,5125550101,2.5,1540,2010-06-24,,1234
201 ELM DRIVE,,78641-0001,,,,,,,
203 Elm Dr,Leander,78641,Bo Roe,,2,980,2019-03-01,Expired,
205 Elm Dr,Leander,78641,Cy Doe,5125550103,,,,Pending,
FM 9999,,78641,Di Poe,,,,,,
,,,Ed Loe,,,,,,
"""
RECEIPT = {"master": 1, "prep": 1, "discovery": 1, "disqualified": 1, "error": 1, "merged": 1}
CELLS = [line.split(",") for line in LIST.splitlines()]
SEEN = "select state, address, zip, owner_name, phone, baths, sqft, last_sale_date from leads"


def as_workbook():
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["Pulled on Monday"])
    for name, rows in (("North", CELLS[1:3]), ("South", CELLS[3:])):
        sheet = book.create_sheet(name)
        for row in (["Probate leads"], [], CELLS[0], *rows):
            sheet.append([typed(cell) for cell in row])
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def typed(cell):
    for kind in (float, date.fromisoformat):
        try:
            return kind(cell)
        except ValueError:
            continue
    return cell or None


SAVED = {
    "clean": LIST,
    "European": LIST.replace(",", ";")
    .replace("2.5;1540;2010-06-24", "2,5;1.540;24.06.2010")
    .replace("2019-03-01", "01.03.2019")
    .encode("cp1252"),
    "Unicode text": LIST.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "typed by hand": "My list\n\n"
    + LIST.replace("5125550101", "(512) 555-0101")
    .replace("1540,2010-06-24", '"1,540 sq ft",6/24/2010')
    .replace("2019-03-01", "3/1/2019")
    .replace("Address,City,Zip", " PROPERTY_ADDRESS , city ,Zip Code")
    + ",,,\nTotal,6\n",
    "columns reversed": "\n".join(",".join(reversed(row)) for row in CELLS),
    "JSON": json.dumps([dict(zip(CELLS[0], row, strict=True)) for row in CELLS[1:]]),
    "workbook": as_workbook(),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_saved_form_gives_the_same_leads(ingest, tx, value, form):
    receipt = ingest("leads", "probate.csv", SAVED[form])
    assert (receipt.status, receipt.rows_in, receipt.rows) == ("landed", 6, RECEIPT)
    assert receipt.reason == ("sheet 'Notes' has no address column" if form == "workbook" else None)
    assert tx.execute(f"{SEEN} order by lead_id").fetchall() == [
        ("master", "201 Elm Dr", "78641", "Ana Peña", "+15125550101", 2.5, 1540, date(2010, 6, 24)),
        ("prep", "203 Elm Dr", "78641", "Bo Roe", None, 2, 980, date(2019, 3, 1)),
        ("disqualified", "205 Elm Dr", "78641", "Cy Doe", "+15125550103", None, None, None),
        ("discovery", "FM 9999", "78641", "Di Poe", None, None, None, None),
        ("error", None, None, "Ed Loe", None, None, None, None),
    ]
    assert value("select extra from master") == {"Gate Code": "1234"}
    assert "Ed Loe" in value("select cells from error")


def test_a_second_list_stacks_and_a_second_copy_changes_nothing(ingest, rows, value):
    ingest("leads", "Probate.csv", LIST)
    facts = "select to_jsonb(leads) - 'listing_source' - 'updated_at' from leads order by lead_id"
    before = rows(facts)
    assert ingest("leads", "again.csv", LIST).status == "duplicate"
    assert ingest("leads", "probate (1).csv", LIST.rpartition(",,,Ed")[0]).rows["merged"] == 5
    assert rows(facts) == before
    ingest("leads", "vacant_homes.csv", "Address\n201 Elm Dr, Leander, TX 78641\n")
    assert value("select lists from master") == ["probate", "vacant homes"]


def test_a_file_without_an_address_is_refused_until_a_layout_explains_it(app, ingest, rows):
    content = "Acct,Where,City,Best Tel,Or\n7,201 Elm Dr 78611,Dallas,5125550101,9 Oak St\n"
    refused = ingest("leads", "burnet.csv", content)
    assert refused.status == "refused"
    assert "Acct, Where, City, Best Tel" in refused.reason
    (app.home / "layouts").mkdir()
    layout = app.home / "layouts/burnet.toml"
    layout.write_text(
        '[[layout]]\nname = "Burnet"\nmatch = ["Acct"]\nlist = "tax"\n[layout.columns]\n'
        'Where = "adress"\nCity = "mailing_city"\n"Best Tel" = "Phone 1"\n'
    )
    assert "'adress'" in ingest("leads", "burnet.csv", content).reason
    layout.write_text(layout.read_text().replace("adress", "address"))
    assert ingest("leads", "burnet.csv", content).rows["master"] == 1
    assert rows("select city, lists from leads") == [{"city": "Burnet", "lists": ["tax"]}]


def test_a_refusal_never_quotes_a_row(ingest):
    reason = ingest("leads", "bare.csv", "201 Elm Dr,9 Oak St,Ana Peña,5125550101\n").reason
    assert "looks like data" in reason
    assert "Peña" not in reason


def test_a_saved_mapping_corrects_one_column_of_a_known_layout(app, ingest, tx, rows):
    headers = ["Quick Ref", "Fee Balance", "Situs Address", "Zip", "Reach"]
    with pytest.raises(Refused, match="neither a field"):
        save_mapping(tx, "mine", headers, {"Reach": "telepathy"}, app.now())
    save_mapping(tx, "mine", headers, {"Reach": "phone 1"}, app.now())
    ingest("leads", "x.csv", ",".join(headers) + "\nR1,9,201 Elm Dr 78641,10001,5125550101\n")
    assert rows("select zip, lists from master") == [{"zip": "78641", "lists": ["tax delinquent"]}]


def test_a_bad_cell_costs_only_its_fact_and_is_reported(ingest, rows):
    receipt = ingest(
        "leads",
        "x.csv",
        "Address,Zip,Beds,Auction Date,Phone,Federal DNC\n"
        "1 Elm Dr,78641,99999999999,01.02.2026,5.12555E+09,\n2 Elm Dr,78641,3,,5125550101,state\n",
    )
    assert "3 unreadable cell(s)" in receipt.reason
    assert "line 2, Beds: '99999999999' is out of range" in receipt.reason
    assert rows("select beds, reason from leads order by lead_id") == [
        {"beds": None, "reason": "verified, awaiting a contact"},
        {"beds": 3, "reason": "verified, but no usable contact (do not call)"},
    ]


def test_consent_scrub_and_opt_out_columns(ingest, tx, value):
    ingest(
        "leads",
        "x.csv",
        "Address,Zip,Phone,DNC,SMS Consent,Scrub Date,Opt-Out,Relative1 Phone1\n"
        "1 Elm Dr,78641,5125550101,Yes,2020-05-01,2020-05-02,,5125550109\n"
        "2 Elm Dr,78641,5125550102,No,no,,yes,\n",
    )
    query = "select consent_at::date, scrub_date, unusable from lead_phones order by phone"
    assert tx.execute(query).fetchall() == [
        (date(2020, 5, 1), date(2020, 5, 2), None),
        (None, None, "opted out"),
        (None, date(2020, 5, 2), "do not call"),
    ]
    assert value("select do_not_mail from prep")


@pytest.mark.parametrize(
    ("headers", "cells", "mailing_zip"),
    [
        ("Property Address,City,Zip,Mailing Address", "1 Elm Dr,Leander,78641,9 Oak", None),
        ("Situs,Address,City,Zip", "1 Elm Dr 78641,9 Oak,Austin,78701", "78701"),
        (
            "Mailing Address,Zip,Property Address,Property Zip",
            "9 Oak,78701,1 Elm Dr,78641",
            "78701",
        ),
        ("Mail Address,Zip,House Number,Street Name", "9 Oak,78641,1,Elm Dr", None),
    ],
)
def test_the_owners_address_is_not_taken_for_the_propertys(ingest, tx, headers, cells, mailing_zip):
    ingest("leads", "x.csv", f"{headers}\n{cells}\n")
    query = "select address, zip, mailing_address, mailing_zip, owner_occupied from leads"
    assert tx.execute(query).fetchall() == [("1 Elm Dr", "78641", "9 Oak", mailing_zip, False)]


def test_a_file_that_breaks_half_way_leaves_nothing(ingest, value):
    rows = "".join(f"{n} Elm Dr,78641\n" for n in range(1, 13_000))
    receipt = ingest("leads", "x.csv", f"Address,Zip\n{rows}{'x' * 2**20}\n")
    assert (receipt.status, value("select count(*) from leads")) == ("refused", 0)


def test_awkward_text_stays_text(ingest, value):
    owner, listed = "A\\N \\. '; --", 'x" {y} \\'
    row = {"address": "1 Elm Dr", "zip": 78641, "owner": owner, "list": listed, "note": "a\n\tb\0"}
    ingest("leads", "x.json", json.dumps([row, row | {"address": "2 Elm Dr"}]))
    assert value("select distinct array[owner_name, lists[1], extra ->> 'note'] from leads") == [
        *(owner, listed, "a\n\tb")
    ]


LAYOUTS = [
    *("propstream", "propstream_skiptraced", "batchleads", "dealmachine_contacts", "xleads"),
    *("listsource", "datasift_import", "datasift_export", "skiptrace_directskip"),
    *("skiptrace_tracerfy", "tax_bell", "tax_williamson", "tax_travis_before_2026-08"),
    "tax_travis_after_2026-08",
]


@pytest.mark.corpus
@pytest.mark.parametrize("order", [1, -1])
def test_every_sample_layout(ingest, shared, tx, rows, value, order):
    for name in LAYOUTS[::order]:
        receipt = ingest("leads", shared / f"data/layouts/{name}.csv")
        assert (receipt.status, receipt.reason) == ("landed", None), name
    assert value("select count(*) from lead_imports where layout = 'ordinary headers'") == 0
    query = "select address, state, county, owner_last_name, tax_due_cents from leads order by 1"
    assert tx.execute(query).fetchall() == [
        ("201 Example Dr", "master", "Williamson", "Sample", 659052),
        ("203 Example Dr", "prep", "Williamson", "Placeholder", None),
        ("205 Example Dr", "master", "Williamson", None, None),
        ("205 Example Dr Unit B", "prep", "Williamson", None, None),
        ("207 Example Dr", "master", "Williamson", "Demo", None),
        ("209 Example Dr", "prep", "Williamson", "Tester", None),
        ("301 Example St W", "prep", "Travis", "Sample", 841255),
        ("401 Example Ln", "prep", "Bell", "Sample", 912033),
        ("9999 Taylor St Spc 11", "prep", "Williamson", "Placeholder", 31050),
        ("FM 9999", "discovery", "Bell", "Demo", 41210),
    ]
    query = "select right(phone, 4), line_type, relation, dnc from lead_phones order by 1"
    assert tx.execute(query).fetchall() == [
        ("0101", "mobile", "owner", False),
        ("0102", "landline", "owner", True),
        ("0103", "mobile", "resident", None),
        ("0104", None, "owner", None),
        ("0105", None, "other", None),
        ("0106", "mobile", "relative", None),
    ]
    assert rows("select mailing_address, mailing_zip, zip from discovery") == [
        {"mailing_address": "PO Box 9999", "mailing_zip": "76503", "zip": None}
    ]


@pytest.mark.corpus
@pytest.mark.parametrize(
    "name", ["gohighlevel_import.csv", "clerk_publicsearch.csv", "orion_hays_owner.txt"]
)
def test_samples_that_name_no_property_are_refused(ingest, shared, name):
    assert ingest("leads", shared / "data/layouts" / name).status == "refused"


@pytest.mark.corpus
@pytest.mark.parametrize("name", LAYOUTS)
def test_a_preview_can_be_saved_as_a_mapping_unchanged(shared, name):
    path = shared / f"data/layouts/{name}.csv"
    table = next(read_tables(path, name, Catalogue()))
    shown = preview(table, Catalogue()).columns
    columns = {column.header: column.meaning for column in shown}
    saved = LayoutFile(layout=[Layout(name="saved", match=table.headers, columns=columns)])
    assert preview(table, Catalogue([saved])).columns == shown


@pytest.mark.parametrize("header", ["Equity %", "Equity"])
@pytest.mark.parametrize("cells", [("45%", "100%", "0.5%"), ("45", "100", "0.5"), (0.45, 1, 0.005)])
def test_a_percentage_reads_the_same_however_its_cell_is_formatted(ingest, value, header, cells):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Address", "Zip", header])
    for number, cell in enumerate(cells, 1):
        book.active.append([f"{number} Elm Dr", "78641", cell])
    book.save(content)
    ingest("leads", "list.xlsx", content.getvalue())
    assert value("select array_agg(equity_percent order by lead_id) from leads") == [45, 100, 0.5]
