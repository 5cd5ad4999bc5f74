import threading

import pytest

from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.batchdata import BatchDataSimulator
from viska_pipeline.demo.simulators.community import CommunitySimulator
from viska_pipeline.demo.simulators.dropbox import DropboxSimulator
from viska_pipeline.demo.simulators.flex import FlexSimulator
from viska_pipeline.demo.simulators.highlevel import HighLevelSimulator
from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator
from viska_pipeline.demo.simulators.slack import SlackSimulator
from viska_pipeline.demo.simulators.twilio import TwilioSimulator
from viska_pipeline.health.heartbeats import Probe, take
from viska_pipeline.health.readings import read_heartbeats
from viska_pipeline.wiring.health.heartbeats.feature import take_heartbeats


def probe(app):
    take_heartbeats(app)
    return statuses(app)


def statuses(app):
    with app.db.connection() as connection:
        return {b["script_name"]: b["status"] for b in read_heartbeats(connection, app.now())}


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("slack", SlackSimulator),
        ("llm", OpenRouterSimulator),
        ("twilio", TwilioSimulator),
        ("batchdata", BatchDataSimulator),
        ("highlevel", HighLevelSimulator),
        ("dropbox", DropboxSimulator),
    ],
)
def test_a_credential_passes_until_its_vendor_refuses_it(make_app, name, kind):
    with kind() as vendor:
        app = make_app(vendor.settings())
        assert probe(app) == {name: "ok"}
        vendor.fail(Fault(Reply({"error": "no"}, 401)), times=3)
        assert take_heartbeats(app) == {"detail": "1 of 1 probes failed"}
        assert statuses(app) == {name: "failed"}


def test_an_old_result_is_stale_but_sunday_is_no_miss(make_app, telegram, at):
    app = make_app(telegram.settings(), {"rentcast": {"api_key": "never-called"}})
    at("03-09 04:15")
    assert probe(app) == {"telegram": "ok", "rentcast": "unknown"}
    at("03-11 04:20")
    assert statuses(app)["telegram"] == "ok"
    # The brief is built now, and must not show Saturday's result as today's.
    at("03-11 04:30")
    assert statuses(app)["telegram"] == "stale"


def test_a_redirect_to_a_login_page_is_a_failure(make_app):
    with CommunitySimulator() as site:
        app = make_app(site.settings())
        assert probe(app) == {"community:1": "ok"}
        site.signed_in = False
        assert probe(app) == {"community:1": "blocked"}
    with app.db.connection() as connection:
        assert connection.execute("SELECT node FROM platform_error").fetchall() == [
            ("community:1",)
        ]


def test_a_probe_that_hangs_fails():
    release = threading.Event()
    beat = take(Probe("slow", release.wait), 0.05)
    release.set()
    assert (beat.result, beat.detail) == ("failed", "no answer within 0.05 seconds")


def test_a_statement_from_a_file_says_nothing_of_the_brokers_token(make_app):
    with FlexSimulator() as broker:
        app = make_app(broker.settings())
    pull = (
        "INSERT INTO trading.pulls (trigger, started_at, finished_at, status, last_node)"
        " VALUES (%s, now(), clock_timestamp(), %s, '')"
    )
    with app.db.connection() as connection:
        connection.execute(pull, ["schedule", "failed"])
        connection.execute(pull, ["file", "success"])
        assert probe(app) == {"flex": "failed"}
        connection.execute(pull, ["on_demand", "success"])
    assert probe(app) == {"flex": "ok"}
