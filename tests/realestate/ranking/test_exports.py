import csv
import io

import openpyxl
import pytest

from viska_pipeline.adapters import sheets
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.contacts import wrong_numbers
from viska_pipeline.realestate.leads.routing import suppress
from viska_pipeline.realestate.ranking import numbers, plans
from viska_pipeline.realestate.ranking.call_list import Filters
from viska_pipeline.realestate.ranking.exports import EXPORTS

FORMULA = '=HYPERLINK("x","y")'


@pytest.fixture
def export(app):
    def go(kind, **filters):
        with app.db.transaction() as tx:
            rows = EXPORTS[kind].rows(tx, Filters(**filters), app.now())
            return [dict(zip(EXPORTS[kind].headers, row, strict=True)) for row in rows]

    return go


def test_calls_leave_out_every_barred_number_and_every_unscrubbed_one(app, tx, load, export):
    tx.execute("delete from dnc_scrubs")
    load(
        {
            "Address": "1 Oak St",
            "Phone 1": "5125550101",
            "Phone 1 DNC": "yes",
            "Phone 1 Consent": "yes",
            "Phone 2": "5125550102",
            "Phone 2 Status": "wrong",
            "Phone 3": "5125550103",
            "Phone 3 DNC": "no",
            "Phone 4": "5125550104",
            "Phone 4 DNC": "no",
            "Phone 4 Scrub Date": "2026-09-01",
            "Phone 5": "5125550105",
            "Phone 5 DNC": "no",
            "Phone 5 Scrub Date": "2026-07-01",
            "Phone 6": "5125550106",
            "Phone 7": "5125550111",
            "Relative Phone": "5125550107",
        },
        {"Address": "2 Oak St", "Phone 1": "5125550108", "Email": "stop@example.com"},
        {"Address": "3 Oak St", "Phone 1": "5125550109"},
        {"Address": "4 Oak St", "Phone 1": "5125550110", "MLS Status": "Active"},
    )
    # Straight into the table, as if the lead's own flags lagged.
    tx.execute("insert into suppressions values ('+15125550106', 'dnc', 'test')")
    tx.execute("insert into dnc_registry values ('+1512555', set_bit(0::bit(10000), 111, 1))")
    suppress(tx, ["stop@example.com"], "opt_out", "an email", app.now())
    plans.finish(tx, 3, "not interested")
    (row,) = export("calls")
    assert [(row[f"Phone {n}"], row[f"Phone {n} Screening"]) for n in range(1, 4)] == [
        ("+15125550101", "on DNC, but consented 2026-09-10"),
        ("+15125550104", "scrubbed 2026-09-01 (national only; no Texas list)"),
        (None, None),
    ]
    assert [each["Phone"] for each in export("scrub")] == ["+15125550103", "+15125550105"]
    assert row["Listing"] == "unknown"
    assert export("calls", county="Travis") == []


def test_a_promised_call_leads_the_export(app, tx, load, export, monkeypatch):
    monkeypatch.setattr(numbers, "_TOP_ROWS", 1)
    load(*({"Address": f"{n} Oak St", "Phone": f"512555010{n}"} for n in (1, 2, 3)))
    load({"Address": "2 Oak St"}, name="probate")
    plans.call_back(tx, 3, app.now(), "asked for noon")
    assert [row["Lead ID"] for row in export("calls")] == [3, 2, 1]


def test_mail_honours_do_not_mail_at_every_house_of_that_mailbox(app, tx, load, export):
    box = {"Mailing Address": "PO Box 9", "Mailing City": "Waco", "Mailing Zip": "76701"}
    load(
        {"Address": "1 Oak St", "Do Not Mail": "yes", **box},
        {"Address": "2 Oak St", **box, "Mailing Address": "po box 9"},
        {"Address": "3 Oak St", "Phone": "5125550103"},
        {"Address": "4 Oak St", "Phone": "5125550104"},
        {"Address": "5 Oak St", **box, "Mailing Address": "PO Box 10"},
        {"Address": "Oak St"},
        {"Address": "6 Oak St", **box, "Mailing Address": "P.O. Box 9"},
        {"Address": "7 Oak St", "Do Not Mail": "yes"},
        {"Address": "8 Oak St", "Mailing Address": "7 OAK STREET", "Mailing Zip": "78664"},
    )
    suppress(tx, ["+15125550103", "+15125550104"], "opt_out", "a text", app.now())
    wrong_numbers.report(tx, "+15125550104", "a stranger", app.now())
    assert [(row["Mailing Address"], row["Mailing Zip"]) for row in export("mail")] == [
        ("4 Oak St", "78664"),
        ("PO Box 10", "76701"),
    ]


def test_the_crm_file_has_one_row_per_person_and_keeps_both_houses(load, export):
    ann = {"Owner": "Ann Lee", "Phone": "5125550101"}
    load({"Address": "1 Oak St", **ann}, name="vacant")
    load(
        {"Address": "2 Oak St", **ann},
        {"Address": "3 Oak St", "Phone": "5125550103", "DNC": "yes", "Email": "c@example.com"},
        name="probate",
    )
    first, second = export("ghl")
    assert (first["Address"], first["Tags"]) == ("2 Oak St", "t4, probate, vacant")
    assert first["Other Properties"] == "1 Oak St, Round Rock, TX, 78664"
    assert (second["Phone"], second["Email"]) == (None, "c@example.com")


def test_the_command_scores_first_and_writes_no_formula(app, ingest, viska, tmp_path):
    text = io.StringIO()
    csv.writer(text).writerows(
        [
            ("Address", "Zip", "Owner", "Phone", "SMS Consent"),
            ("1 Oak St", "78664", FORMULA, "5125550101", "yes"),
            ("2 Oak St", "78664", "Past The Limit", "5125550102", "yes"),
        ]
    )
    ingest("leads", "probate.csv", text.getvalue())
    exported = viska("export", "calls", "--limit", 1)
    assert exported.returncode == 0, exported.stderr
    (row,) = csv.DictReader(io.StringIO(exported.stdout))
    assert (row["Owner"], row["Phone 1"], row["Motivation"]) == (
        f"'{FORMULA}",
        "+15125550101",
        "40",
    )
    assert viska("export", "mail", "--out", tmp_path / "mail.XLSX").returncode == 0
    cell = openpyxl.load_workbook(tmp_path / "mail.XLSX").active["B2"]
    assert (cell.value, cell.data_type) == (FORMULA, "s")


def test_text_that_looks_like_a_workbooks_own_markup_stays_text(tmp_path):
    text = "<r></r></is></c><c><f>1+1</f></c><c><is><r></r>"
    sheets.write_sheet(tmp_path / "a.xlsx", ["A"], [[text]])
    assert [*openpyxl.load_workbook(tmp_path / "a.xlsx").active.values] == [("A",), (f"{text} ",)]


def test_a_deleted_score_takes_its_list_ranks_with_it(tx, value, load):
    load({"Address": "1 Oak St", "Phone": "5125550101"}, name="divorce")
    assert value("select list from lead_list_ranks") == "divorce"
    tx.execute("delete from lead_scores")
    assert value("select list from lead_list_ranks") is None


def test_a_failed_export_leaves_the_old_file(tmp_path, monkeypatch):
    monkeypatch.setattr(sheets, "MAX_SHEET_ROWS", 2)
    path = tmp_path / "out" / "calls.xlsx"
    assert sheets.write_sheet(path, ["A"], [[1], [2]]) == 2
    before = path.read_bytes()
    for target, message in ((path, "a sheet holds 2 rows"), (path.with_suffix(".pdf"), "end in")):
        with pytest.raises(Refused, match=message):
            sheets.write_sheet(target, ["A"], [[1], [2], [3]])
    assert ([*path.parent.iterdir()], path.read_bytes()) == ([path], before)
