import json
import subprocess
import sys
from unittest.mock import Mock

import pytest
from typer.testing import CliRunner

from viska_pipeline.bootstrap.app import App
from viska_pipeline.cli.main import cli
from viska_pipeline.core.outgoing import alerts


@pytest.fixture
def call(app):
    return lambda *arguments: CliRunner().invoke(cli, list(map(str, arguments)))


def loaded_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", script], text=True).split())


def test_help_imports_nothing_heavy():
    assert not {"psycopg", "pydantic", "dagster"} & loaded_by("import viska_pipeline.cli.main")


def test_finding_the_features_imports_no_adapter_library():
    code = "from viska_pipeline.bootstrap.app import App\napp = App()\napp.kinds, app.channels"
    heavy = {"dagster", "polars", "pandas", "openai", "httpx", "playwright", "liteparse", "fastapi"}
    assert not heavy & loaded_by(code)


def test_sql_prints_exact_numbers_and_every_column(call):
    printed = call("sql", "SELECT 0.10::numeric AS a, 2 AS a, '100%' AS b", "--json").stdout
    assert printed == '[{"a":0.10,"a_2":2,"b":"100%"}]\n'


def test_sql_keeps_text_as_text(call):
    assert call("sql", "SELECT '=1+1' AS a, -2 AS b", "--csv").stdout == "a,b\n'=1+1,-2\n"
    assert "\x1b" not in call("sql", "SELECT chr(27) || '[2J' AS a").stdout


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM armed_channels WHERE true",
        "COMMIT; DELETE FROM armed_channels WHERE true",
        "WITH gone AS (DELETE FROM armed_channels WHERE true RETURNING 1) SELECT * FROM gone",
    ],
)
def test_sql_is_read_only_unless_asked(call, value, statement):
    call("sql", "INSERT INTO armed_channels VALUES ('sms', now())", "--write")
    result = call("sql", statement, "--json")
    assert (result.exit_code, result.stdout) == (1, "")
    assert value("SELECT count(*) FROM armed_channels") == 1


def test_mistakes_are_one_line_and_exit_1(call, tmp_path):
    for arguments, named in [
        (("sql", "SELEC 1"), "SELEC"),
        (("ingest", "leeds", tmp_path), "leeds"),
        (("why", "nothing at all"), "nothing at all"),
        (("run", "daily", "--from", "2026-01-01"), "--to"),
        (("arm", "telegram"), "can be armed"),
    ]:
        result = call(*arguments)
        assert (result.exit_code, named in result.stderr) == (1, True), result.stderr


def test_outbox_lists_and_cancels(app, call, tx):
    message = alerts.alert(tx, "slack", "hello", key="k", at=app.now())
    assert json.loads(call("outbox", "--json").stdout)[0]["payload"] == {"text": "hello"}
    assert [call("outbox", "cancel", message).exit_code for _ in range(2)] == [0, 1]
    assert json.loads(call("outbox", "--json").stdout) == []


def test_ctrl_c_while_an_ingest_starts_says_so(call, tmp_path, monkeypatch):
    monkeypatch.setattr(App, "__enter__", Mock(side_effect=KeyboardInterrupt))
    result = call("ingest", "leads", tmp_path)
    assert (result.exit_code, "nothing was done" in result.stderr) == (130, True)


def test_a_refused_file_exits_1_and_is_listed(call, tmp_path):
    (tmp_path / "a.xml").write_text("not XML")
    result = call("ingest", "flex", tmp_path / "a.xml", "--json")
    (receipt,) = json.loads(result.stdout)
    assert set(receipt) == {"id", "file", "status", "rows_in", "rows", "reason"}
    assert (result.exit_code, receipt["status"]) == (1, "refused")
    (parked,) = json.loads(call("inbox", "--json").stdout)
    assert call("inbox", "retry", parked["id"]).exit_code == 1


def test_a_dismissed_file_leaves_the_list_and_is_tried_again_when_it_is_sent_again(
    call, tmp_path, value
):
    (tmp_path / "a.xml").write_text("not XML")
    call("ingest", "flex", tmp_path / "a.xml")
    arrival = value("SELECT id FROM inbox")
    assert [call("inbox", "dismiss", arrival).exit_code for _ in range(2)] == [0, 1]
    assert json.loads(call("inbox", "--json").stdout) == []
    assert call("ingest", "flex", tmp_path / "a.xml").exit_code == 1
    assert value("SELECT status FROM inbox") == "parked"
