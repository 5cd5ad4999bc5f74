import pytest

from viska_pipeline.core.faults import Transient
from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.demo.buyer_samples import make_thread, say
from viska_pipeline.demo.simulators.openrouter import error
from viska_pipeline.realestate.buyers import gates
from viska_pipeline.wiring.realestate.buyers.feature import submit

BELL = {"county": "Bell", "state": "TX"}
THREE = {"Ann": "Interested", "Ben": "I buy in Killeen", "Cy": "Cash buyer, 76542"}


@pytest.fixture
def config(router):
    return [router.settings(), {"buyers": {"covered_counties": ["travis county"]}}]


@pytest.fixture
def capture(app):
    return lambda *thread, **more: submit(app, "capture", **make_thread(*thread) | more)


@pytest.fixture
def propose(gateway):
    return lambda **body: gateway.post("/buyer-intel-propose", json=body)


def test_a_county_is_proposed_once_enough_distinct_buyers_want_it(capture, propose, rows, counted):
    for number in (1, 2, 3):
        capture(number, "3/2 in 76541", {"Ann": "Interested", "Lou": "We lend in 76541"})
    assert (
        propose().json()["summary"] == "Nothing qualified: Bell, TX has 1 of the 3 buyers needed."
    )
    capture(4, "3/2 in 76541", THREE)
    assert propose().json()["proposed"] == [BELL | {"buyers": 3, "zips": ["76541", "76542"]}]
    assert propose().json()["proposed"] == []
    assert rows("SELECT status FROM proposals") == [{"status": "proposed"}]
    assert [run["proposed"] for run in rows("SELECT * FROM proposer_runs ORDER BY 1")] == [0, 1, 0]
    assert rows("SELECT FROM outbox") == rows("SELECT FROM outreach") == []
    assert (counted("proposals_received"), counted("proposals_written")) == (3, 1)


def test_covered_declined_old_and_traders_interest_proposes_nothing(app, capture, propose, clock):
    everyone = dict.fromkeys(THREE, "Interested")
    capture(1, "3/2 in 78640", everyone)
    clock.advance(days=181)
    assert capture(2, "3/2 in 78701", everyone).rows["posts"] == 1
    capture(3, "3/2 in 76541", everyone)
    submit(app, "county-decision", **BELL, action="decline")
    capture(4, "3/2 in 78664", {"Ann": "Interested", "Ben": "Interested", "Jo": "Interested"})
    for number in (5, 6):
        capture(number, "Another", {"Jo": "Want to JV?"})
    assert "Williamson, TX has 2 of the 3" in propose().json()["summary"]


@pytest.mark.parametrize(
    ("body", "named"),
    [
        ({"buyer_count": 4}, "needs a county"),
        ({"county": " ", "buyers": 4}, "needs a county"),
        ({"zips": ["76541"]}, "needs a county"),
        ({"cuonty": "Bell"}, "needs a county"),
        (BELL, "at least one buyer"),
        (BELL | {"buyer_count": 0}, "at least one buyer"),
        ({"county": "Atlantis", "buyers": 4}, "not a county of TX"),
    ],
)
def test_a_malformed_proposal_fails_loudly(propose, value, incidents, counted, body, named):
    response = propose(**body)
    assert response.status_code == 422 and named in response.json()["reason"]
    assert named in incidents()[0]
    assert (value("SELECT count(*) FROM proposals"), counted("proposal_errors")) == (0, 1)


def test_a_proposal_made_elsewhere_is_taken_once(propose, gateway, tx):
    for name in ("BELL COUNTY", "Bell"):
        assert propose(county=name, buyer_count=4).status_code == 200
    (listed,) = gateway.get("/proposals").json()["proposals"]
    assert (listed["county"], listed["buyers"], audit(tx, gates.PROPOSALS).ok) == ("Bell", 4, True)


def test_messages_are_drafted_only_after_approval_and_only_once(
    app, capture, gateway, router, counted, tx, value
):
    router.script("buyer_first_message", lambda data: {"message": f"Hi {data['buyer']}"})
    unreachable = {"author": "No Link", "text": "Interested"}
    others = [say("Lou", "We lend"), say("Di", "I buy in 78664"), unreachable]
    capture(1, "3/2 in 76541", THREE)
    capture(2, "4/2 in 76542", {}, comments=[say("Ann", "Interested, ann@example.com"), *others])
    submit(app, "proposal")
    refused = gateway.post("/buyer-intel-message", json=BELL)
    assert refused.status_code == 422 and "not approved" in refused.json()["reason"]

    gateway.post("/proposals", json=BELL | {"action": "approve"})
    for _ in range(2):
        assert gateway.post("/buyer-intel-message", json=BELL).status_code == 202
    tally = app.apply_pending(["buyer-drafts"])
    assert tally.rows == {"drafted": 3, "already_drafted": 3, "unreachable": 2}
    drafts = {draft["message"]: draft for draft in gateway.get("/buyer-drafts").json()["drafts"]}
    assert {message: draft["status"] for message, draft in drafts.items()} == dict.fromkeys(
        ["Hi Ann", "Hi Ben", "Hi Cy"], "draft"
    )
    assert drafts["Hi Ann"]["contacts"] == ["ann@example.com"]
    assert (len(router.calls), value("SELECT count(*) FROM outbox")) == (3, 0)
    assert [*map(counted, ("outreach_requested", "drafts_written", "messenger_errors"))] == [
        2,
        3,
        1,
    ]

    gateway.post("/buyer-drafts", json={"draft_id": drafts["Hi Cy"]["draft_id"], "status": "Sent"})
    assert value("SELECT name FROM outreach WHERE status = 'sent'") == "Cy"
    assert audit(tx, gates.DRAFTS).ok


def test_malformed_output_is_kept_and_one_failure_spares_the_rest(
    app, capture, router, tx, incidents
):
    answers = {"Ann": "Hey Ann! {oops", "Ben": error(403), "Cy": error(502, status=200)}
    router.script("buyer_first_message", lambda data: answers[data["buyer"]])
    capture(1, "3/2 in 76541", THREE)
    submit(app, "county-decision", **BELL, action="approve")
    with pytest.raises(Transient, match="502"):
        submit(app, "buyer-drafts", **BELL)
    answers["Cy"] = {"message": "Hi Cy"}
    (waiting,) = tx.execute("SELECT id FROM inbox WHERE kind = 'buyer-drafts'").fetchone()
    assert app.inbox.process(waiting).rows == {"drafted": 2, "failed": 1}
    assert tx.execute("SELECT message, format FROM outreach ORDER BY 1").fetchall() == [
        ("Hey Ann! {oops", "prose"),
        ("Hi Cy", "structured"),
    ]
    assert "403" in incidents()[-1]


def test_without_a_model_drafts_wait_and_say_why(make_app):
    app = make_app()
    submit(app, "capture", **make_thread(1, "3/2 in 76541", THREE))
    submit(app, "county-decision", **BELL, action="approve")
    with pytest.raises(Transient, match=r"set llm\.api_key"):
        submit(app, "buyer-drafts", **BELL)


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("POST", "/proposals"),
        ("POST", "/buyer-intel-message"),
        ("POST", "/operator-score"),
        ("POST", "/deed-pulls"),
        ("GET", "/buyer-drafts"),
        ("GET", "/post-review"),
    ],
)
def test_the_webhook_token_cannot_approve_spend_or_read_people(gateway, method, path):
    sender = {"Authorization": "Bearer test-webhook-token"}
    assert gateway.request(method, path, headers=sender).status_code == 401
