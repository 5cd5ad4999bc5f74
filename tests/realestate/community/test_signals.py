import json

import dagster as dg
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assets.health.symptoms import list_watched
from tests.ticks import tick_resources
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.community import CommunitySimulator
from viska_pipeline.demo.simulators.openrouter import error
from viska_pipeline.realestate.community import rules

TIP = "Always ask the title company about heirs before you sign a probate contract."
LEAD = "I have cash buyers in Bell County, happy to JV."
VERDICTS = "SELECT author, verdict, judged_by FROM jv_signals ORDER BY signal_id"


@pytest.fixture
def site():
    with CommunitySimulator() as simulator:
        yield simulator


@pytest.fixture
def config(request):
    wanted = [name for name in ("site", "model") if name in request.fixturenames]
    return [request.getfixturevalue(name).settings() for name in wanted]


@pytest.fixture
def send(app, gateway):
    def post(body):
        arrival = gateway.post("/jv-signals", content=json.dumps(body)).json()["id"]
        app.apply_pending(["jv-signals"])
        return gateway.get(f"/inbox/{arrival}").json()

    return post


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (TIP, "tip"),
        ("Calling after 5pm works far better on the tax delinquent list.", "tip"),
        (LEAD, "lead"),
        ("We’ve got a duplex under contract in Waco. Need a dispo partner.", "lead"),
        ("I'm not looking for partners, only reading along.", "rejected"),
        ("Should I always ask the seller for the contract first?", "rejected"),
        ("I have buyers waiting, join my course to meet them", "rejected"),
        ("Great post, keep going everyone!", "rejected"),
    ],
)
def test_the_rules(text, verdict):
    assert rules.judge(rules.Comment(text)).verdict == verdict


@settings(max_examples=30)
@given(
    st.lists(
        st.recursive(
            st.none() | st.integers(-9, 9) | st.text(),
            lambda inner: (
                st.lists(inner) | st.dictionaries(st.sampled_from(["text", "name"]), inner)
            ),
        )
    )
)
def test_any_item_gets_a_verdict_with_a_reason(items):
    comments = rules.read_batch(json.dumps({"comments": items}).encode())
    assert len(comments) == len(items)
    assert all((rules.screen(each) or rules.judge(each)).reason for each in comments)


def test_each_item_ends_somewhere_and_a_repeat_adds_nothing(send, rows):
    sound = [{"author": "Ann", "text": TIP}, {"name": "Bo\x00\ud83d", "comment": LEAD}]
    batch = {"comments": [*sound, {"text": LEAD}, {"author": "Cy"}, 7, "Thanks!", sound[0]]}
    assert send(batch)["rows"] == {"tip": 1, "lead": 1, "rejected": 4, "repeated": 1}
    assert send(batch)["rows"] == {"repeated": 7}
    assert [row["reason"] for row in rows("SELECT reason FROM jv_rejected ORDER BY signal_id")] == [
        "a lead, but it names nobody to contact",
        "it has no text",
        "it has no text",
        "it is too short to say anything",
    ]
    assert send({"rows": []})["status"] == "parked"


def test_a_comment_that_the_model_refuses_costs_no_other_its_verdict(model, send, rows, value):
    def answer(data):
        if any(LEAD in each["text"] for each in data["comments"]):
            return error(403)
        entries = [{"number": n, "verdict": "tip", "reason": "useful"} for n in (1, 99)]
        return {"verdicts": entries}

    model.script("jv_gatekeeper", answer)
    send([{"author": "Ann", "text": "Only a model gets this"}, {"author": "Bo", "text": LEAD}])
    found = [tuple(row.values()) for row in rows(VERDICTS)]
    assert found == [("Ann", "tip", "model"), ("Bo", "lead", "rules")]
    assert value("SELECT node FROM sourcing_error") == "gatekeeper"


def test_an_outage_is_waited_out_and_then_left_to_the_rules(app, clock, model, send, rows):
    assert send({"author": "Ann", "text": TIP})["status"] == "pending"
    for _ in range(2):
        assert rows(VERDICTS) == []
        clock.advance(minutes=5)
        app.apply_pending(["jv-signals"])
    assert rows(VERDICTS) == [{"author": "Ann", "verdict": "tip", "judged_by": "rules"}]


def test_the_button_needs_a_feed(gateway):
    assert gateway.post("/community-comments").json()["reason"] == "set community.feeds"


def test_the_button_pulls_through_its_sensor(app, site, gateway, definitions, instance, run, rows):
    site.posts = {"one": [("Ann", TIP)], "broken": [], "two": [("Bo <b>", LEAD)]}
    site.fail(Fault(Reply("down", 500), "/broken"))
    presses = [gateway.post("/community-comments").json() for _ in range(2)]
    assert presses[0] == presses[1]
    repository = definitions.get_repository_def()
    sensor = repository.get_sensor_def("webhooks")
    context = dg.build_sensor_context(
        instance, resources=tick_resources(app), repository_def=repository
    )
    (request,) = sensor.evaluate_tick(context).run_requests
    assert run(request.job_name).ok
    assert rows("SELECT author, profile_url, url FROM jv_leads") == [
        {"author": "Bo <b>", "profile_url": f"{site.url}/@0", "url": f"{site.url}/two"}
    ]
    assert len(rows("TABLE jv_tips")) == 1
    assert "answered 500" in rows("TABLE sourcing_error")[0]["message"]


def test_a_pull_answers_every_press_that_joined_it(app, clock, site, gateway):
    site.posts = {"one": [("Ann", TIP)]}
    for _ in range(2):
        gateway.post("/community-comments")
        clock.advance(hours=1)
    check = next(each for _, each in list_watched(app) if each.name == "pulls_bring_signals")
    assert not check.judge(app).ok
    for kind in ("community-pull", "jv-signals"):
        app.apply_pending([kind])
    assert check.judge(app).ok


def test_a_lost_session_parks_the_pull(app, site, gateway):
    site.signed_in = False
    pull = gateway.post("/community-comments").json()["id"]
    app.apply_pending(["community-pull"])
    receipt = gateway.get(f"/inbox/{pull}").json()
    assert receipt["status"] == "parked" and "viska login" in receipt["reason"]
