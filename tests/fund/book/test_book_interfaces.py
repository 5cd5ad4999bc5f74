import json
from datetime import date, timedelta

import pytest

from viska_pipeline.demo.flex_statements import write_balances, write_file, write_statement
from viska_pipeline.demo.simulators.base import Fault
from viska_pipeline.demo.simulators.flex import FlexSimulator, refuse

OLD = date(2026, 8, 13)
BOOK = ("trading.pulls", "trading.statement_versions", "trading.positions", "trading.nav")


def close(day):
    return write_file(write_statement(*write_balances(day, [], 100), day=day))


def checks(result):
    return {
        (check.asset_key.path[-1], check.check_name): check
        for check in result.get_asset_check_evaluations()
    }


def test_the_gate_command(book, viska):
    def judge(*options):
        done = viska("gate", "flex", *options)
        return done.returncode, done.stdout and json.loads(done.stdout)["gate"]

    assert judge() == (4, "indeterminate")
    book.ingest(close(OLD))
    assert judge("--expected=2026-08-14") == (2, "stale")
    assert judge("--expected=2026-08-13") == (0, "fresh")
    assert judge("--expected=13/08/2026") == (4, "")


def test_retiring_by_command(book, viska):
    book.ingest(close(OLD))
    assert viska("book", "retire", "U7700001").returncode == 0
    listed = json.loads(viska("book", "accounts", "--json").stdout)
    assert [account["retired_date"] for account in listed] == ["2026-08-13"]


def test_with_no_broker_the_pull_is_a_stated_skip(materialize, gateway):
    result = materialize(*BOOK)
    assert result.success
    assert "no broker" in checks(result)["positions", "book_is_fresh"].description
    (pull,) = result.asset_observations_for_node("flex_pull")
    assert "flex.token" in pull.metadata["skipped"].value
    answer = gateway.post("/flex-pull")
    assert (answer.status_code, "flex.token" in answer.json()["reason"]) == (503, True)


def test_a_stale_book_blocks_all_but_landing_and_its_own_backfill(
    book, materialize, run, rows, clock
):
    book.ingest(close(OLD))
    result = materialize(*BOOK)
    assert not result.success
    assert checks(result)["positions", "book_is_fresh"].metadata["exit_code"].value == 2
    assert materialize(
        *BOOK,
        tags={
            "dagster/asset_partition_range_start": str(OLD),
            "dagster/asset_partition_range_end": str(OLD),
        },
    ).success
    assert run("apply_flex").ok
    incidents = "select status from obsidian_error_handler where node = 'book_is_fresh'"
    assert rows(incidents) == [{"status": "OPEN"}]
    book.ingest(close(clock().date() - timedelta(days=1)))
    assert run("apply_flex").ok
    assert rows(incidents) == [{"status": "CLOSED"}]


class TestWithABroker:
    @pytest.fixture
    def broker(self, clock):
        with FlexSimulator() as simulator:
            simulator.statement = close(clock().date() - timedelta(days=1))
            yield simulator

    @pytest.fixture
    def config(self, broker):
        return [broker.settings()]

    def test_the_pull_asset_brings_a_fresh_book(self, materialize):
        result = materialize(*BOOK)
        assert result.success
        assert {key: check.passed for key, check in checks(result).items()} == {
            ("statement_versions", "nothing_is_refused"): True,
            ("statement_versions", "rows_landed"): True,
            ("statement_versions", "periods_leave_no_gap"): True,
            ("positions", "rows_landed"): True,
            ("positions", "book_is_fresh"): True,
            ("nav", "rows_landed"): True,
            ("nav", "nav_reconciles"): True,
        }

    def test_the_route_records_its_date_and_asks_once(self, gateway, broker, run, rows):
        as_sender = {"Authorization": "Bearer test-webhook-token"}
        assert gateway.post("/flex-pull", headers=as_sender).status_code == 401
        assert gateway.post("/flex-pull", content=b"[").status_code == 422
        answer = gateway.post("/webhook/flex-pull", json={"report_date": "2020-01-02"})
        assert (answer.status_code, broker.calls) == (202, [])
        broker.fail(Fault(refuse(1012)))
        assert run("apply_flex_pull").exit_code == 3
        assert [sorted(call.query) for call in broker.calls] == [["q", "t", "v"]]
        assert rows("select requested_date, status from trading.requested_pulls") == [
            {"requested_date": "2020-01-02", "status": "failed"}
        ]
