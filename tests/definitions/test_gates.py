"""Every gate has a failing twin, and a failing gate stops what it should and nothing else."""

from contextlib import nullcontext
from datetime import UTC, date, datetime, time

import dagster as dg
import pytest
from typer.testing import CliRunner

from assets.tables import key
from viska_pipeline.core.incoming import inbox, landing
from viska_pipeline.definitions.gates import list_gates
from viska_pipeline.definitions.jobs import day_range
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.fund.book import sections
from viska_pipeline.fund.research import loader
from viska_pipeline.fund.research.parcel import compose, identify
from viska_pipeline.fund.research.store import StoredFigure
from viska_pipeline.fund.signals import regression, store
from viska_pipeline.realestate.outreach import caps

LIST = "Address,Zip,Phone,Email\n615 CR 110,78626,5125550101,a@example.com\n9 Elm Dr #2,78641,,\n"
FRIDAY = date(2026, 8, 14)
LOSS = "DELETE FROM lead_rows WHERE line = 2"
PULL = """INSERT INTO deed_pulls (zip, county, state, status, deeds, started_at, last_chunk_at)
    VALUES ('78664', 'Williamson', 'TX', 'current', 3, now(), now())"""


def promise(kind, outcome):
    """A receipt whose row is not in its table."""
    return f"""INSERT INTO inbox
        (kind, source, event_id, received_at, due_at, finished_at, status, rows)
        VALUES ('{kind}', 'twin', 'twin', now(), now(), now(), 'done', '{{"{outcome}": 1}}')"""


def overstate(section):
    """A statement whose ledger counts a row that is not in its table."""
    return f"""INSERT INTO trading.statement_sections AS s
        (statement_id, section, account_id, detail_rank, columns, rows_in, rows_written)
        SELECT statement_id, '{section}', 'U1', 0, '{{}}', 1, 1 FROM trading.statement_versions
        ON CONFLICT (statement_id, section) DO UPDATE
        SET rows_in = s.rows_in + 1, rows_written = s.rows_written + 1"""


SECTIONS = [each.table for each in vars(sections).values() if isinstance(each, sections.Section)]
LANDED = {
    "lead_imports": LOSS,
    "lead_rows": LOSS,
    "leads": "DELETE FROM leads WHERE state = 'prep'",
    "lead_phones": "DELETE FROM lead_phones",
    "lead_emails": "DELETE FROM lead_emails",
    "lead_scores": "DELETE FROM score_backlog; DELETE FROM lead_scores",
    "suppressions": "INSERT INTO suppressions VALUES ('+15125550101', 'opt_out', 'test')",
    "zip_buyers": PULL,
    "trading/statement_versions": promise("flex", "statements"),
    "trading/requested_pulls": promise("flex_pull", "success"),
    **{f"trading/{section}": overstate(section) for section in SECTIONS},
    "posts": promise("capture", "posts"),
    "commenters": promise("capture", "commenters"),
    "proposals": promise("proposal", "proposed"),
    "outreach": promise("buyer-drafts", "drafted"),
    "jv_signals": promise("jv-signals", "tip"),
    "cutover_rows": promise("cutover", "added"),
    "zip_county_shares": promise("geo", "shares"),
    "filing_rows": promise("filings", "needs_address"),
    "lis_pendens": promise("filings", "needs_address"),
    "wrong_numbers": promise("wrong-number", "trips"),
    "email_repairs": promise("emailverify", "verified"),
    "listing_checks": promise("zillow-batch", "listed"),
    "imports_logbook": promise("tps", "matched"),
    "call_alerts": promise("inbound-call-notify", "rings"),
    "call_transcripts": promise("ghl-call-ext", "transcripts"),
    "call_findings": promise("call-reading", "findings"),
    "okf_parcels": promise("pdf", "parcels"),
}
NO_ZIP = "zip_ranking AS SELECT unnest(ARRAY['78664', '78664', NULL]) AS zip"
DBT_TWINS = {
    "zip_ranking:not_null_zip_ranking_zip": NO_ZIP,
    "zip_ranking:unique_zip_ranking_zip": NO_ZIP,
    "zip_buyer_roll:not_null_zip_buyer_roll_zip": "zip_buyer_roll AS SELECT NULL::text AS zip",
    "county_buy_box:not_null_county_buy_box_status": "county_buy_box AS SELECT NULL::text status",
    "observability/intake_slots_daily:not_null_intake_slots_daily_total": (
        "observability.intake_slots_daily AS SELECT NULL::int AS total"
    ),
}
REWRITE = "UPDATE okf_bodies SET body = replace(body, 'Sell', 'Buy')"
TWINS = {
    **{f"{table}:rows_landed": damage for table, damage in LANDED.items()},
    "master:leads_are_workable": "UPDATE leads SET listed = true",
    "wrong_numbers:poison_holds": """INSERT INTO wrong_numbers (lead_id, phone, source, reported_at)
        SELECT lead_id, phone, 'twin', now() FROM lead_phones""",
    "zip_buyer_roll:roll_is_as_new_as_its_deeds": PULL,
    **{gate: f"CREATE TABLE {damage}" for gate, damage in DBT_TWINS.items()},
    "okf_parcels:parcels_conform": REWRITE,
    "okf_bodies:words_are_conserved": """UPDATE okf_parcels SET extraction_contract = 'viska-1',
        frontmatter = E'---\\nsource_meta: {"page_letters": [9999]}\\n---\\n'""",
}


def pin_other_bytes(app, tx):
    shipped = regression.read_shipped()
    store.save_pin(
        tx,
        FRIDAY,
        shipped.frozen,
        shipped.files | {"report.md": ""},
        regression.read_edition(),
        app.now(),
    )


def misquote(app, tx):
    from viska_pipeline.fund.signals import legs
    from viska_pipeline.wiring.fund.signals.feature import open_run

    legs.write_leg(open_run(app, FRIDAY, FRIDAY), "signal_views")
    tx.execute("UPDATE signal_views SET quote_offset = quote_offset + 1")


def block_reports(app, tx):
    (app.home / "reports").rename(app.home / "elsewhere")
    (app.home / "reports").write_text("in the way")


# These read through their own transactions, so their damage stays. The last gate comes first,
# and the exit code shows that each failed for its own reason.
LASTING_TWINS = {
    "signal_reports:signal_regression_gate": (10, pin_other_bytes),
    "signal_flags:quotes_are_verbatim": (9, misquote),
    "signal_figures:figures_are_present": (8, lambda _, tx: tx.execute("DELETE FROM okf_figures")),
    "signal_batches:batch_conforms": (7, lambda _, tx: tx.execute(REWRITE)),
    "trading/positions:book_is_fresh": (2, lambda app, _: app.clock.advance(days=4)),
    "signal_batches:signal_book_preflight": (2, lambda *_: None),
    "signal_batches:signal_batch_preflight": (
        6,
        lambda _, tx: tx.execute("DELETE FROM okf_bodies"),
    ),
    "signal_batches:signal_store_preflight": (5, block_reports),
}


@pytest.fixture
def leads(ingest):
    ingest("leads", "a.csv", LIST)


@pytest.fixture
def fund(app, ingest, tx, clock):
    clock.set(datetime(2026, 8, 15, 13, 30, tzinfo=UTC))
    balances = write_balances(FRIDAY, [Holding("NVDA", "NVIDIA CORP", 100, "100")], 90_000)
    ingest("flex", "a.xml", write_file(write_statement(*balances, day=FRIDAY)))
    digest = app.blobs.put(b"a chart")
    path = f"figures/{digest}.png"
    body = f"Orders are slowing. We downgrade Nvidia to Sell from Hold.\n\n![Orders]({path})"
    parcel = compose(
        parcel_id=identify(body.encode()),
        title="Morning note",
        description="A note.",
        resource="urn:note",
        source="north",
        source_kind="broker",
        origin="/Current/note.pdf",
        received_at=datetime.combine(FRIDAY, time(7), UTC),
        contract="test-1",
        body=body,
    )
    loader.load(tx, parcel, batch_date=FRIDAY, figures=[StoredFigure(1, path, digest)])


def command(*words):
    from viska_pipeline.cli.commands import gates  # noqa: F401
    from viska_pipeline.cli.main import cli

    return CliRunner().invoke(cli, words)


def test_every_gate_has_a_failing_twin(app, fund, leads, tx, monkeypatch):
    gates = {str(gate): gate for gate in list_gates(app)}
    assert sorted(gates) == sorted([*TWINS, *LASTING_TWINS])
    assert [name for name, gate in gates.items() if not gate.judge(app).ok] == []
    # Parcels refuse to be changed.
    tx.execute("SET session_replication_role = replica")
    passed = []
    with monkeypatch.context() as patch:
        patch.setattr(app.db, "connection", lambda: nullcontext(tx))
        for name, damage in TWINS.items():
            with tx.transaction(force_rollback=True):
                tx.execute(damage)
                passed += [name] * gates[name].judge(app).ok
    assert passed == []
    for name, (code, damage) in LASTING_TWINS.items():
        damage(app, tx)
        assert (name, gates[name].judge(app).facts.get("exit_code")) == (name, code)


def test_lost_rows_stop_the_day_and_the_crm_but_no_do_not_call_file(
    app, leads, tx, run, instance, gateway, value, monkeypatch
):
    monkeypatch.setattr(landing, "SETTLE_SECONDS", 0)
    tx.execute(LOSS)
    folder = app.home / "landing" / "dnc"
    folder.mkdir(parents=True)
    (folder / "internal.csv").write_text("phone\n5125550101\n")
    report = run("daily_realestate")
    outcomes = {step.name: step.outcome for step in report.steps}
    assert (report.exit_code, outcomes["lead_rows:rows_landed"]) == (1, "check failed")
    assert "master" not in outcomes
    assert value("SELECT unusable FROM lead_phones")

    (failed,) = (step for step in run("crm_import").steps if step.outcome == "failed")
    assert "lead_imports:rows_landed is failing: 1 batches lack rows" in failed.detail
    check = dg.AssetCheckKey(key("lead_imports"), "rows_landed")
    assert not instance.get_latest_asset_check_evaluation_record(check).evaluation.passed
    assert gateway.post("/calling_all_leads").status_code == 503
    app.clock.set(datetime(2027, 6, 9, 15, tzinfo=UTC))
    caps.agree_cap(tx, 1, 1, "test", app.now())
    release = value("SELECT id FROM inbox WHERE kind = 'crm-import'")
    assert "is failing" in app.inbox.process(release).reason
    assert value("SELECT count(*) FROM import_runs") == 0


def test_a_failing_dbt_test_stops_its_run_and_the_next(tx, definitions, instance, materialize):
    twins = {
        gate: damage for gate, damage in DBT_TWINS.items() if gate.startswith(("zip_ra", "co"))
    }
    for damage in {*twins.values()}:
        tx.execute(f"CREATE TABLE {damage}")
    tests = [dg.AssetCheckKey(key(table), name) for table, name in (g.split(":") for g in twins)]
    selection = dg.AssetSelection.checks(*tests) | dg.AssetSelection.assets("scoring_boxes")
    job = dg.define_asset_job("twins", selection)
    job = dg.Definitions.merge(definitions, dg.Definitions(jobs=[job])).resolve_job_def("twins")
    result = job.execute_in_process(instance=instance, raise_on_error=False)
    found = {each.asset_check_key: each for each in result.get_asset_check_evaluations()}
    assert [found[test].passed for test in tests] == [False] * 3
    assert all("1 result" in found[test].description for test in tests)
    assert not (result.success or result.get_asset_materialization_events())

    assert not materialize("scoring_boxes").success
    asked = instance.get_latest_asset_check_evaluation_record(tests[-1]).evaluation
    assert asked.description == "1 rows of county_buy_box fail this test"


def test_steps_that_apply_opt_outs_or_watch_ask_no_gate(app):
    for table in ("opt_outs", "crm_sweeps", "dnc_registry", "wrong_numbers", "daily_intelligence"):
        assert list_gates(app, above=table) == [], table
    assert "wrong_numbers:poison_holds" in map(str, list_gates(app, above="import_runs"))


def test_an_accepted_loss_opens_the_gate_until_more_is_lost(leads, tx, materialize):
    tx.execute(LOSS)
    asked = command("gates")
    assert (asked.exit_code, "lead_rows:rows_landed" in asked.output) == (1, True)
    assert command("gates", "accept", "suppressions", "--note", "no").exit_code == 1
    tables = ("lead_imports", "lead_rows", "leads")
    assert command("gates", "accept", *tables, "--note", "deleted by hand").exit_code == 0
    tx.execute("DELETE FROM score_backlog; DELETE FROM lead_scores")
    assert materialize("lead_scores", "master").success
    tx.execute("DELETE FROM lead_rows")
    assert not materialize("master").success


def test_a_refused_file_is_named_until_it_is_mended_and_holds_up_no_other(
    app, materialize, rows, value, tx, monkeypatch
):
    monkeypatch.setattr(landing, "SETTLE_SECONDS", 0)
    folder = app.home / "landing" / "leads"
    folder.mkdir(parents=True)
    (folder / "good.csv").write_text(LIST)
    (folder / "march.csv").write_text("colour,size\nred,9\n")
    (folder / "may.csv").write_text("colour,size\nblue,8\n")
    (folder.parent / "stray.csv").write_text(LIST)

    def apply(*tables):
        result = materialize(*tables)
        assert result.success
        checks = result.get_asset_check_evaluations()
        return " ".join(check.description for check in checks if not check.passed)

    def incidents():
        query = (
            "SELECT message FROM obsidian_error_handler WHERE status = 'OPEN' AND node = 'parked'"
        )
        return [row["message"].partition(":")[0] for row in rows(query)]

    failed = apply("lead_imports", "inbox")
    assert all(name in failed for name in ("march.csv", "may.csv", "landing/stray.csv"))
    assert ("good.csv" in failed, value("SELECT count(*) FROM leads")) == (False, 2)
    assert incidents() == ["may.csv"]
    (folder / "may.csv").write_text(LIST.replace("615", "617"))
    assert "may.csv" not in apply("lead_imports")
    assert incidents() == ["march.csv"]
    inbox.dismiss(tx, [value("SELECT id FROM inbox WHERE name = 'march.csv'")])
    assert (apply("lead_imports"), incidents()) == ("", [])


def test_days_older_than_any_data_are_not_marked_materialised(fund, materialize):
    days = day_range(date(2024, 3, 1), date(2024, 3, 5), current=False)
    result = materialize("signal_batches", "signal_mentions", tags=days)
    assert result.success and not result.get_asset_materialization_events()
    assert len(result.get_asset_observation_events()) == 2


def test_a_wide_selection_does_not_start_the_import(materialize, value):
    assert materialize("import_caps", "import_runs").success
    assert value("SELECT count(*) FROM import_runs") == 0
    assert materialize("import_runs").success
    assert value("SELECT count(*) FROM import_runs") == 1
