import csv
import io
from datetime import date

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viska_pipeline.adapters.tabular import read_tables
from viska_pipeline.core.faults import Refused

KNOWN = {"address", "owner", "zip"}
CLEAN = "Address,Owner,Zip\n1 Elm St,Peña Ana,78701\n2 Oak Dr,Roe Bo,78702\n"
ROWS = [["1 Elm St", "Peña Ana", "78701"], ["2 Oak Dr", "Roe Bo", "78702"]]


@pytest.fixture
def read(tmp_path):
    def read(content):
        path = tmp_path / "stored"
        if isinstance(content, openpyxl.Workbook):
            with path.open("wb") as file:
                content.save(file)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return [(table, list(table.rows)) for table in read_tables(path, "list.csv", KNOWN)]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ")),
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\r\n\r\n"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Owner list, August\nOwner,Acme\n,,\n" + CLEAN + "---,---,---\n# end\nTotal,2,\n",
        CLEAN.replace("\n2", "\nAddress,Owner,Zip\n2"),
        CLEAN.replace("\n2", "\n\ufeffADDRESS,Owner,ZIP\n2"),
        '{"north": [{"Address": "1 Elm St", "Owner": "Peña Ana", "Zip": 78701}],'
        '"south": [{"Address": "2 Oak Dr", "Owner": "Roe Bo", "Zip": 78702}]}',
        CLEAN.replace("\n1", "\n-,($),%\n1"),
        CLEAN.replace("78701", '="78701"'),
        CLEAN.replace("Peña", '"Peña'),
        CLEAN.replace("Peña", '"Peña').replace("Roe", '"Roe'),
        '{"rows": [{"Address": "1 Elm St", "Owner": "Peña Ana", "Zip": 78701},'
        '{"zip": 78702.0, "owner": "Roe Bo", "address": "2 Oak Dr"}]}',
        '{"Address": "1 Elm St", "Owner": "Peña Ana", "Zip": 78701}\n'
        '{"Address": "2 Oak Dr", "Owner": "Roe Bo", "Zip": "78702"}\n',
    ],
)
def test_every_way_of_saving_gives_the_same_rows(read, content):
    [(table, rows)] = read(content)
    assert table.keys == ["address", "owner", "zip"]
    assert [(row.cells, row.fault) for row in rows] == [(cells, None) for cells in ROWS]


def test_an_accent_far_down_a_windows_file_is_read(read):
    [(_, rows)] = read(("Owner\n" + ("x" * 99 + "\n") * 12_000 + "Peña\n").encode("cp1252"))
    assert rows[-1].cells == ["Peña"]


def test_lines_are_counted_through_quoted_line_breaks(read):
    [(_, rows)] = read('Address,Owner\n"1 Elm\nSt",A\n\n2 Oak,B\n')
    assert [(row.line, row.cells[0]) for row in rows] == [(2, "1 Elm\nSt"), (5, "2 Oak")]


def test_a_shifted_row_is_marked_and_kept(read):
    [(_, rows)] = read(CLEAN + "3 Ash Ln,Doe, Cy,\n")
    assert "4 cells under 3 headers" in rows[2].fault
    assert rows[2].cells == ["3 Ash Ln", "Doe", "Cy", ""]


def test_an_owner_called_total_is_no_total(read):
    [(_, rows)] = read("Owner,Address\nTotal,1 Elm St\nTotal,1\n")
    assert [row.cells for row in rows] == [["Total", "1 Elm St"]]


def test_a_single_column_keeps_its_commas(read):
    [(_, rows)] = read('Address\n1 Elm St, Austin, TX\n"2 Oak Dr, Kyle"\n')
    assert [row[1:] for row in rows] == [
        (["1 Elm St, Austin, TX"], None),
        (["2 Oak Dr, Kyle"], None),
    ]


def test_other_columns_settle_a_doubtful_one(read):
    [(table, _)] = read("Zip;a;b;c;d;e\n1;1.540;2,5;1,540;01/02/2026;24/06/2026\n")
    assert (table.decimal_mark(1), table.decimal_mark(3), table.day_first(4)) == (",", None, True)


def test_a_list_without_a_header_keeps_its_first_line(read):
    [(table, rows)] = read("5125550101\n5125550102\n")
    assert (table.recognised, table.headers, len(rows)) == (False, ["5125550101"], 1)


def test_each_visible_sheet_is_a_table(read):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Leads")
    for column, values in enumerate([("Zip", 78701.0), ("Owner", date(2026, 1, 2))], 3):
        for row, value in enumerate(values, 4):
            sheet.cell(row, column, value)
    book.create_sheet("Empty")
    book.create_sheet("Old").append(["Zip"])
    book["Old"].sheet_state = "hidden"
    (notes, _), (leads, [row]) = read(book)
    assert (notes.recognised, leads.recognised) == (False, True)
    assert leads.locate(row) == "sheet 'Leads', line 5"
    assert row.cells[leads.find_column("ZIP") :] == ["78701", "2026-01-02"]


def test_a_stray_far_cell_is_refused_before_it_fills_memory(read):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "Zip"
    with pytest.raises(Refused, match="stray cells"):
        read(book)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"%PDF-1.7", "is a PDF"),
        (b"PK\x03\x04 cut short", "cannot be opened as a workbook"),
        ('[{"zip": 1},', "not valid JSON"),
        ('{"a":' * 20 + "1" + "}" * 20, "nested"),
        ("Zip\n" + "9" * (1 << 21), "a line of over"),
        (CLEAN + "Owner,Zip,Address\nAnn,78701,3 Ash Ln\n", "columns at lines 1 and 4"),
        ("Owner,Address\nAnn,3 Ash Ln\n" + CLEAN, "columns at lines 1 and 3"),
    ],
    ids=range(8),
)
def test_bad_files_are_refused_with_the_cause(read, content, cause):
    with pytest.raises(Refused, match=cause):
        read(content)


CELL = st.text('ab,;"\n é', max_size=6).map(lambda text: f"x{text}x")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(CELL, min_size=3, max_size=3), max_size=5), st.sampled_from(",;\t"))
def test_what_csv_writes_is_read_back(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["Address", "Owner", "Zip"], *rows])
    path = tmp_path_factory.getbasetemp() / "round-trip"
    path.write_bytes(text.getvalue().encode())
    assert [row.cells for row in next(read_tables(path, "f", KNOWN)).rows] == rows
