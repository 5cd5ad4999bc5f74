import json

import pytest
from typer.testing import CliRunner

from viska_pipeline.cli.main import cli
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.monitoring.errors import Incident
from viska_pipeline.health import incidents
from viska_pipeline.health.metrics import store


def call(*arguments):
    return CliRunner().invoke(cli, ["errors", *map(str, arguments)])


def listed(*options):
    return json.loads(call("--json", *options).stdout)


def test_outside_reports_fold_and_close_together_with_a_note(gateway, counted):
    for number in (17, 2041):
        body = {"workflow": "dialer", "message": f"row {number} failed", "domain": "Nimbus"}
        assert gateway.post("/report-error", json=body | {"severity": "HIGH"}).json()["ok"]
    crash = {"execution": {"error": {"message": "boom"}, "lastNodeExecuted": "Fetch"}}
    gateway.post("/webhook/report-error", json=crash | {"workflow": {"id": "1", "name": "Old"}})
    assert gateway.post("/report-error", json={"workflow": "dialer"}).status_code == 422
    assert gateway.post("/webhook/Count", json={"workflow": "dialer", "sensor": "dials"}).json()[
        "id"
    ]
    assert (counted("dials"), counted("errors_reported")) == (1, 3)

    assert [each["node"] for each in listed("--domain", "outside")] == ["Fetch"]
    (folded,) = listed("--domain", "Nimbus")
    assert "no domain is called 'nimbs'" in call("--domain", "nimbs").stderr
    assert folded["occurrences"] == 2 and "row 2041 failed" in call().stdout
    for arguments in ([], ["--note", " "], [999, "--note", "fixed"]):
        assert call("close", folded["id"], *arguments).exit_code != 0
    assert len(listed()) == 2
    assert call("close", folded["id"], "--note", "new password").exit_code == 0
    assert [each["resolution_notes"] for each in listed("--closed")] == ["new password"]


def test_each_incident_is_in_exactly_one_view(app, tx):
    homes = {
        ("realestate", "inbound-text"): "nimbus",
        ("realestate", "outbound"): "nimbus",
        ("realestate", "couriernet"): "couriernet",
        ("realestate", "emailverify"): "sourcing",
        ("fund", "apply_email"): "fund",
        ("health", "funding"): "platform",
    }
    for domain, workflow in homes:
        errors.report(tx, Incident(domain, workflow, "step", "failed"), app.now())
    found = [
        ((each["domain"], each["workflow"]), view)
        for view in incidents.VIEWS
        for each in incidents.read_incidents(tx, domain=view)
    ]
    assert sorted(found) == sorted(homes.items())


def test_retry_handles_what_the_incident_parked_and_leaves_it_open(app, tx, value):
    arrival = inbox.add(tx, inbox.envelope("jv-signals", app.now(), body=b"not json"))
    app.apply_pending(["jv-signals"])
    (incident,) = listed()
    assert incident["can_retry"] and call("retry", incident["id"]).exit_code == 1
    tx.execute("UPDATE inbox SET body = '[]' WHERE id = %s", [arrival])
    assert call("retry", incident["id"]).stdout == f"Arrival {arrival}: done.\n"
    assert "no parked arrival" in call("retry", incident["id"]).stderr
    assert [each["can_retry"] for each in listed()] == [False]


def test_an_error_kept_on_disk_is_listed(app):
    app.errors.keep(Incident("fund", "flex", "pull", "Postgres was down"))
    assert [each["message"] for each in listed()] == ["Postgres was down"]


@pytest.mark.parametrize(
    ("last_error", "events", "parked", "reaped"),
    [
        ("03-04 06:30", ["03-05 09:00"] * 3, False, True),
        ("03-04 06:31", ["03-05 09:00"] * 3, False, False),
        ("03-04 06:30", ["03-05 09:00"] * 2 + ["03-03 09:00", "03-09 09:00"], False, False),
        ("03-04 06:30", ["03-05 09:00"] * 3, True, False),
    ],
)
def test_the_reaper_needs_quiet_and_evidence(
    tx, at, emit, rows, last_error, events, parked, reaped
):
    arrival = inbox.add(tx, inbox.envelope("tps", at("03-01 05:30")))
    tx.execute("UPDATE inbox SET status = %s", ["parked" if parked else "done"])
    for number, moment in enumerate(["03-01 05:30", last_error]):
        failure = Incident("realestate", "tps", "trace", f"lead {number} failed", inbox_id=arrival)
        errors.report(tx, failure, at(moment))
    for moment in events:
        emit("tps", "leads_in", 1, at(moment))
        emit("another", "leads_in", 1)
    assert incidents.reap(tx, at("03-07 06:30")) == reaped
    (incident,) = rows("SELECT * FROM obsidian_error_handler")
    assert ("quiet for 3 days" in (incident["resolution_notes"] or "")) == reaped


def test_a_failed_job_closes_its_incident_by_succeeding(run, monkeypatch):
    with monkeypatch.context() as broken:
        broken.setattr(store, "read_counts", lambda *_: 1 / 0)
        assert not run("end_of_day").ok
    assert run("reap_errors").ok
    assert [each["node"] for each in listed()] == ["closed_days"]
    assert run("end_of_day").ok
    assert listed() == []


def test_an_incident_that_recurs_while_the_reaper_looks_stays_open(app, tx, at, monkeypatch):
    failure = Incident("fund", "signals", "report", "it failed")
    errors.report(tx, failure, at("03-01 05:30"))

    def read_events(*_):
        app.errors.report(failure)
        return {"signals": [(number, at("03-02 05:30")) for number in range(3)]}

    monkeypatch.setattr(incidents, "_read_newest_events", read_events)
    assert incidents.reap(tx, at("03-07 06:30")) == 0
