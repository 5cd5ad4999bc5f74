import pytest

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.platform.queues import replay_spools, spools_are_empty
from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.core.monitoring.redact import describe, redact


def test_repeats_fold_until_the_incident_is_closed(app, tx, rows):
    for n in (1, 22):
        app.errors.report(Incident("fund", "flex", "pull", f"timed out after {n} s"))
    tx.execute("UPDATE obsidian_error_handler SET status = 'CLOSED', resolution_notes = 'fixed'")
    app.errors.report(Incident("fund", "flex", "pull", "timed out after 3 s"))
    assert rows("SELECT status, occurrences FROM obsidian_error_handler ORDER BY id") == [
        {"status": "CLOSED", "occurrences": 2},
        {"status": "OPEN", "occurrences": 1},
    ]


def test_an_error_raised_while_postgres_is_down_is_kept(app, value, monkeypatch):
    monkeypatch.setenv("VISKA_DATABASE_URL", f"postgresql://127.0.0.1:{free_port()}/down")
    with App(app.home) as cut_off:
        cut_off.errors.report(Incident("fund", "flex", "pull", "kept"))
    assert not spools_are_empty(app).ok
    assert replay_spools(app) == 1
    assert value("SELECT message FROM obsidian_error_handler") == "kept"
    assert spools_are_empty(app).ok


def test_a_damaged_spool_file_blocks_nothing_and_stays_visible(app):
    app.errors.keep(Incident("fund", "flex", "pull", "kept"))
    (app.errors.spool.folder / "0-damaged.json").write_text("{")
    assert replay_spools(app) == 1
    assert not spools_are_empty(app).ok


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("call (512) 555-0142 or +15125550142", "call [phone] or [phone]"),
        ("mail ann.lee+x@example.com", "mail [email]"),
        ("postgresql://ann:hunter2@db/x", "postgresql://[secret]@db/x"),
        ("refused Basic QUMxOm5vdC1hLXJlYWwta2V5", "refused Basic [secret]"),
        ("row 1200 of 2026-08-14, 78664", "row 1200 of 2026-08-14, 78664"),
    ],
)
def test_redaction(text, shown):
    assert redact(text) == shown


def test_a_driver_s_detail_line_is_dropped():
    assert describe(ValueError("duplicate key\nDETAIL: (Ann Lee)")) == "ValueError: duplicate key"
