import pytest

from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.demo.simulators.captainverify import CaptainVerifySimulator
from viska_pipeline.realestate.enrichment import checks
from viska_pipeline.realestate.enrichment.emails import queue_repair
from viska_pipeline.realestate.leads.routing import suppress


@pytest.fixture
def captain(vendor):
    return vendor(CaptainVerifySimulator)


@pytest.fixture
def config(captain):
    return [captain.settings()]


def test_only_a_valid_address_is_a_repair(app, tx, captain, houses, gateway, rows, counters):
    cases = [
        ({"email": "Good@example.com"}, "verified", "good@example.com"),
        ({"email": "slip@gmial.com"}, "repaired", "slip@gmail.com"),
        ({"email": "told@exmple.com"}, "repaired", "told@example.com"),
        ({"email": "a..b@example.com"}, "repaired", "a.b@example.com"),
        (
            {"email": "old@example.com", "new_email": "New@example.com"},
            "repaired",
            "new@example.com",
        ),
        ({"email": "maybe@gmial.com"}, "invalid", None),
        ({"email": "shy@example.com"}, "unknown", "shy@example.com"),
        ({"email": "full@example.com", "bounced": True}, "invalid", None),
        ({"email": "back@gmial.com"}, "invalid", None),
    ]
    houses(*(f",{body['email']}" for body, _, _ in cases))
    valid = [best for _, _, best in cases[:5]] + ["full@example.com", "back@gmail.com"]
    captain.results = dict.fromkeys(valid, "valid")
    captain.results |= dict.fromkeys(("maybe@gmail.com", "shy@example.com"), "unknown")
    captain.suggestions["told@exmple.com"] = "told@example.com"
    suppress(tx, ["back@gmail.com"], "opt_out", "an email", app.now())
    for body, _, _ in cases:
        assert gateway.post("/emailverify", json=body).status_code == 202
    app.apply_pending(["emailverify"])
    found = rows("select outcome, l.email from email_repairs join leads as l using (lead_id)")
    assert [tuple(row.values()) for row in found] == [case[1:] for case in cases]
    emitted = counters("emailverify")
    assert (emitted["email_repair_requests"], emitted["emails_repaired"]) == (9, 4)
    assert audit(tx, checks.REPAIRS).ok
    assert gateway.post("/emailverify", json={"email": "nobody"}).status_code == 422


def test_a_bounce_is_barred_at_once_and_its_repair_waits_for_credits(
    app, tx, captain, houses, value
):
    houses(",slip@gmial.com")
    captain.credits, captain.results["slip@gmail.com"] = 0, "valid"
    inbox_id = queue_repair(tx, "slip@gmial.com", app.now())
    assert value("select email from leads") is None
    assert app.inbox.process(inbox_id).reason == "CaptainVerify has no credits left"
    captain.credits = 9
    assert app.inbox.process(inbox_id).rows == {"repaired": 1}


def test_an_opted_out_address_is_not_replaced(app, tx, captain, houses):
    houses(",stop@gmial.com")
    suppress(tx, ["stop@gmial.com"], "opt_out", "a text", app.now())
    assert app.inbox.process(queue_repair(tx, "stop@gmial.com", app.now())).status == "skipped"
    assert captain.calls == []


def test_repairs_that_bounce_fail_the_check(app, tx, houses):
    houses("")
    tx.execute(
        "insert into email_repairs (lead_id, email, outcome, new_email, checked_at, inbox_id)"
        " select 1, 'a@b.org', 'repaired', n || '@b.org', %s, 1 from generate_series(1, 5) as n",
        [app.now()],
    )
    assert checks.repairs_hold(tx, app.now()).ok
    suppress(tx, ["1@b.org", "2@b.org"], "bounce", "a bounce", app.now())
    assert not checks.repairs_hold(tx, app.now()).ok
