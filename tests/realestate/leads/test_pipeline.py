import json
from datetime import timedelta

import pytest

from assets.tables import key
from viska_pipeline.realestate.leads import checks
from viska_pipeline.realestate.leads.history import find_leads
from viska_pipeline.realestate.leads.records import LEAD_STATES

ROW = {"Address": "615 County Road 110", "Zip": 78626, "Owner": "Ana Roe", "Phone": 5125550101}
LIST = "Address,Zip,Phone,Email\n615 CR 110,78626,5125550101,a@example.com\n9 Elm Dr #2,78641,,\n"


def test_posted_rows_wait_for_a_run_then_stack(app, gateway, rows, value):
    answers = [
        gateway.post("/sourcing", json={"rows": [ROW, {"property_address": "9 Elm Dr"}, 7]}),
        gateway.post("/webhook/fsbo90", content=json.dumps(ROW | {"beds": float("nan")})),
        gateway.post("/sourcing", json={"rows": [ROW], "list": "Probate"}),
        gateway.post("/sourcing", json={"owner": "No Address"}),
    ]
    assert {(answer.status_code, answer.json()["ok"]) for answer in answers} == {(202, True)}
    assert value("select count(*) from leads") == 0
    tally = app.apply_pending(["sourcing"])
    assert +tally.rows == {"master": 1, "discovery": 1, "error": 2, "merged": 2}
    assert value("select lists from master") == ["sourcing", "fsbo90", "probate"]
    counted = "select sum(delta) from observability.intake_events where sensor = %s"
    assert [value(counted, [name]) for name in ("leads_in", "leads_failed")] == [6, 2]


def test_a_body_that_can_never_be_read_is_refused_at_once(gateway, value):
    for body in ("{not json", '"text"', '{"rows": 3}'):
        assert gateway.post("/sourcing", content=body).status_code == 422
    assert gateway.post("/fsbo90", json=ROW, headers={"Authorization": ""}).status_code == 401
    assert value("select count(*) from inbox") == 0


@pytest.mark.parametrize("config", [[{"criteria": {"zips": [78626]}}]])
def test_dagster_applies_a_dropped_file_and_checks_each_table(app, gateway, materialize):
    gateway.post("/files/leads", params={"name": "a.csv"}, content=LIST)
    tables = (
        "lead_imports",
        "lead_rows",
        "leads",
        "lead_phones",
        "lead_emails",
        "suppressions",
        *LEAD_STATES,
    )
    result = materialize(*tables)
    counts = {
        event.asset_key.path[0]: event.materialization.metadata["dagster/row_count"].value
        for event in result.get_asset_materialization_events()
    }
    assert [counts[door] for door in LEAD_STATES] == [1, 0, 0, 1, 0]
    evaluations = result.get_asset_check_evaluations()
    assert len(evaluations) >= 7
    assert all(evaluation.passed for evaluation in evaluations)


def test_the_doors_are_one_step_downstream_of_leads(definitions):
    graph = definitions.resolve_asset_graph()
    assert graph.get(key("master")).assets_def.keys == set(map(key, LEAD_STATES))
    assert all(key("leads") in graph.get(key(door)).parent_keys for door in LEAD_STATES)


def test_the_mix_check_warns_on_a_sharp_shift(app, ingest, tx):
    def land(street, zip_code="78641"):
        lines = "".join(f"{n} {street} Dr,{zip_code}\n" for n in range(1, 31))
        ingest("leads", "weekly.csv", f"Address,Zip\n{lines}")
        return checks.mix_is_steady(tx, app.now())

    assert land("Elm").ok
    assert land("Oak").ok
    emptied = land("Ash", "")
    assert not emptied.ok
    assert "discovery went from 0% to 100%" in emptied.reason
    assert checks.mix_is_steady(tx, app.now() + timedelta(days=2)).ok


def test_a_first_import_that_is_mostly_broken_warns(app, ingest, tx):
    ingest("leads", "a.csv", "Address,Owner\n" + ",Ana Roe\n" * 30)
    assert "100% went to error or discovery" in checks.mix_is_steady(tx, app.now()).reason


def test_a_lead_is_found_by_what_a_person_would_type(ingest, tx):
    ingest("leads", "a.csv", LIST)
    for query in (
        "1",
        "lead 1",
        "615 co rd 110, Georgetown 78626",
        "512-555-0101",
        "A@example.com",
    ):
        assert find_leads(tx, query) == [1], query
    assert find_leads(tx, "9 elm") == find_leads(tx, "9 Elm Drive") == [2]
    for query in ("77", "615 CR 110, 78641", "61 CR 110", "%", ""):
        assert find_leads(tx, query) == [], query


def test_why_shows_the_file_the_row_and_each_decision(app, ingest, viska):
    ingest("leads", "first.csv", LIST)
    ingest("leads", "traced.csv", "Address,Zip,Cell\n9 Elm Drive Apt 2,78641,5125550102\n")
    lines = viska("why", "9 Elm Dr #2").stdout.splitlines()
    expected = [
        "Lead 2: 9 Elm Dr Unit 2, Leander, 78641",
        "first.csv, row 3, read as ordinary headers -> prep: verified, awaiting a contact",
        "traced.csv, row 2, read as ordinary headers -> merged",
        "prep -> master: verified, with a phone (cause: traced.csv)",
        "Lists: first, traced",
        "+15125550102 (owner, mobile): usable",
        "Now in master",
    ]
    assert all(part in line for part, line in zip(expected, lines[: len(expected)], strict=True))


def test_columns_previews_without_importing(app, viska, tmp_path, value):
    (tmp_path / "a.csv").write_text("Situs,Cell 2 DNC,Colour\n1 Elm Dr,No,red\n")
    [sheet] = json.loads(viska("columns", tmp_path / "a.csv", "--json").stdout)
    assert [column["meaning"] for column in sheet["columns"]] == ["address", "cell 2 dnc", "extra"]
    assert value("select count(*) from inbox") == 0


def test_ingest_takes_a_header_row_and_columns(app, viska, tmp_path, rows):
    (tmp_path / "a.csv").write_text("9 Mast St,1 Elm Dr,78641\n")
    options = ("--header-row", 0, "--column", "2=address", "--column", "3=zip")
    assert viska("ingest", "leads", tmp_path / "a.csv", *options).returncode == 0
    assert rows("select address, zip from prep") == [{"address": "1 Elm Dr", "zip": "78641"}]
    assert json.loads(viska("mappings", "--json").stdout) == []
