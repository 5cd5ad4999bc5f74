import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.demo.buyer_samples import make_thread, say
from viska_pipeline.demo.simulators.base import Fault
from viska_pipeline.demo.simulators.geocoders import GoogleGeocodingSimulator, KnownPlace
from viska_pipeline.realestate.buyers import gates
from viska_pipeline.wiring.realestate.buyers import routes

DEAL = make_thread(1, "3/2 in 78664", {"Ann": "Interested", "Lou": "We lend, NMLS 76541"})
NOTHING_NEW = {"posts": 0, "posters": 0, "commenters": 0, "commenter_verdicts": 0}


@pytest.fixture
def capture(gateway):
    return lambda thread: gateway.post("/fb-capture", json=thread).json()


@pytest.fixture
def verdicts(tx):
    query = """
        SELECT name, verdict, interested_zips, interested_counties, judged_by
        FROM commenters JOIN commenter_verdicts USING (post_id, person_key)
    """
    return lambda: {name: tuple(rest) for name, *rest in tx.execute(query)}


def test_a_thread_becomes_four_kinds_of_row(capture, verdicts, counted):
    answer = capture(DEAL)
    assert (answer["ok"], answer["zip"], answer["resolver_source"]) == (
        True,
        "78664",
        "in_text_regex",
    )
    assert answer["rows"] == {"posts": 1, "posters": 1, "commenters": 2, "commenter_verdicts": 2}
    assert answer["summary"] == "Captured: 2 new commenters. ZIP 78664, Williamson County, TX."
    assert verdicts() == {
        "Ann": ("buyer", ["78664"], ["Williamson, TX"], "rules"),
        "Lou": ("lender", [], [], "rules"),
    }
    assert (counted("captures_received"), counted("rows_written")) == (1, 6)


def test_a_recapture_adds_only_its_new_people_and_words(capture, verdicts, value):
    capture(DEAL)
    assert capture(DEAL)["rows"] == NOTHING_NEW
    renamed = say("Ann", "I also buy in 76541") | {"author": "Ann B."}
    renamed["profile_url"] += "/?comment_id=7"
    again = DEAL | {
        "url": DEAL["url"] + "?ref=share",
        "comments": [renamed, say("Cy", "Following")],
    }
    assert capture(again)["rows"] == NOTHING_NEW | {"commenters": 1, "commenter_verdicts": 2}
    assert (value("SELECT count(*) FROM posts"), len(verdicts())) == (1, 3)
    assert verdicts()["Ann"] == ("buyer", ["76541"], ["Bell, TX"], "rules")


def test_simultaneous_presses_write_one_post(capture, value):
    with ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(capture, [DEAL] * 6))
    assert sorted(answer["rows"]["commenters"] for answer in answers) == [0, 0, 0, 0, 0, 2]
    assert value("SELECT count(*) FROM posts") == 1


def test_posts_of_one_feed_stay_apart_and_meet_their_permalinks(capture, tx):
    feed = {"url": "https://www.facebook.com/groups/sample-deals/"}
    capture(DEAL | feed)
    capture(make_thread(2, "Another in 76541", {}) | feed)
    assert capture(DEAL)["rows"] == NOTHING_NEW
    assert tx.execute("SELECT permalink_key FROM posts ORDER BY post_id").fetchall() == [
        ("facebook:1",),
        (None,),
    ]


def test_a_post_without_a_location_is_kept_until_a_reply_or_the_operator_places_it(
    capture, gateway, verdicts
):
    lost = make_thread(1, "Great flip, asking 78750", {"Ann": "Interested"})
    answer = capture(lost)
    assert (answer["ok"], answer["zip"], answer["resolver_source"]) == (True, None, "none")
    assert len(gateway.get("/post-review").json()["posts"]) == 1

    assert capture(lost | {"comments": [say("Wes Seller", "It is in 78640")]})["zip"] == "78640"
    assert verdicts()["Ann"][1:3] == (["78640"], ["Hays, TX"])
    assert gateway.get("/post-review").json()["posts"] == []

    gateway.post("/post-review", json={"post_id": answer["post_id"], "county": "bell county"})
    assert capture(lost)["resolver_source"] == "operator"
    assert verdicts()["Ann"][1:3] == ([], ["Bell, TX"])
    assert gateway.post("/post-review", json={"post_id": 99, "zip": 78664}).status_code == 422


def test_one_commenters_zip_is_not_lent_to_the_others(capture, verdicts):
    capture(make_thread(1, "Great flip", {"Ann": "I buy in 76541", "Ben": "Interested"}))
    assert (verdicts()["Ann"][2], verdicts()["Ben"][2]) == (["Bell, TX"], [])


@pytest.mark.parametrize("body", [b"", b"{}", b'{"post": {"text": " "}, "comments": []}'])
def test_an_empty_capture_is_refused(gateway, value, counted, body):
    response = gateway.post("/fb-capture", content=body)
    assert (response.status_code, response.json()["ok"]) == (422, False)
    assert "the capture is empty" in response.json()["summary"]
    assert (value("SELECT count(*) FROM posts"), counted("capture_errors")) == (0, 1)


def test_odd_text_is_stored_as_text(capture, value):
    text = "'); DROP TABLE posts; -- 🏠 %s {a,b} \\"
    assert capture(make_thread(1, text + "\0", {"Ann": text}) | {"zip": 99999})["ok"]
    assert value("SELECT text FROM posts") == value("SELECT comments[1] FROM commenters") == text


@pytest.mark.parametrize(
    ("table", "silently"), [("posters", False), ("posts", True), ("commenter_verdicts", True)]
)
def test_a_missed_write_is_named_and_made_good(
    app, capture, spoil, value, counted, table, silently
):
    mend = spoil(table, silently)
    answer = capture(DEAL)
    assert (answer["ok"], answer["rows"], value("SELECT count(*) FROM posts")) == (False, {}, 0)
    assert f"the write to {table} missed" in answer["summary"]
    assert counted("capture_errors") == 1
    mend()
    assert app.inbox.process(answer["id"]).status == "done"
    assert value("SELECT count(*) FROM commenter_verdicts") == 2


@pytest.mark.parametrize("table", ["inbox", "posts"])
def test_a_stuck_database_does_not_hold_the_answer(capture, tx, patient, table):
    patient.setattr(routes, "_CAPTURE_SECONDS", 0.8)
    with tx.transaction():
        tx.execute(f"LOCK {table}")
        started = time.monotonic()
        assert capture(DEAL)["ok"] is False
        # The inbox's own wait is 20 seconds.
        assert time.monotonic() - started < 15


def test_the_checks_notice_a_lost_row(capture, tx):
    capture(DEAL)
    assert audit(tx, gates.COMMENTERS).ok and gates.every_commenter_is_judged(tx).ok
    tx.execute("DELETE FROM commenter_verdicts")
    assert not gates.every_commenter_is_judged(tx).ok
    tx.execute("DELETE FROM commenters")
    assert audit(tx, gates.POSTS).ok and not audit(tx, gates.COMMENTERS).ok


class TestWithAGeocoder:
    UNKNOWN_TOWN = make_thread(1, "Flip in Brushy Hollow, TX", {})

    @pytest.fixture
    def google(self):
        with GoogleGeocodingSimulator() as simulator:
            simulator.places.append(KnownPlace("Brushy Hollow", "Williamson", zip="78681"))
            yield simulator

    @pytest.fixture
    def config(self, google):
        return [google.settings()]

    def test_it_is_asked_last_and_never_pins_a_zip(self, capture, google):
        assert capture(make_thread(2, "Flip in Hutto, TX", {}))["resolver_source"] == "known_city"
        assert google.calls == []
        answer = capture(self.UNKNOWN_TOWN)
        assert (answer["county"], answer["zip"]) == ("Williamson", None)
        assert answer["resolver_source"] == "google_geocoding"

    def test_its_failure_is_reported_and_the_post_is_kept(self, capture, google, incidents):
        google.fail(Fault())
        answer = capture(self.UNKNOWN_TOWN)
        assert (answer["ok"], answer["resolver_source"]) == (True, "none")
        assert "did not answer" in incidents()[0]


class TestWithALanguageModel:
    THREAD = make_thread(1, "3/2 in 78664", {"Ann": "76541 is my patch, not 78640", "Bo": "Nice"})

    @pytest.fixture
    def config(self, router):
        return [router.settings()]

    def test_it_refines_later_and_cannot_invent(self, app, capture, router, verdicts):
        opinion = {
            "verdict": "buyer",
            "reason": "buys there",
            "interested_zips": ["76541", "78701"],
        }
        router.script(
            "commenter_verdicts", {"commenters": [opinion | {"number": n} for n in (1, 9)]}
        )
        capture(self.THREAD)
        assert (router.calls, verdicts()["Ann"][0]) == ([], "noise")
        assert app.apply_pending(["verdicts"]).rows == {"refined": 1, "kept": 1}
        assert verdicts() == {
            "Ann": ("buyer", ["76541"], ["Bell, TX"], "llm"),
            "Bo": ("noise", [], [], "rules"),
        }
        capture(self.THREAD)
        assert verdicts()["Ann"][3] == "llm"

    def test_an_invalid_answer_leaves_the_rules_verdict(
        self, app, capture, router, verdicts, incidents
    ):
        router.script("commenter_verdicts", {"commenters": [{"number": 1, "verdict": "whale"}]})
        capture(self.THREAD)
        assert app.apply_pending(["verdicts"]).arrivals == {"parked": 1}
        assert verdicts()["Ann"][3] == "rules"
        assert "not a valid Opinions" in incidents()[0]
