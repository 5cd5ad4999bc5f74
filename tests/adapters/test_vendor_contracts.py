"""Where a vendor's own documents say more than the usual path shows."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from socketserver import StreamRequestHandler, TCPServer
from threading import Thread

import pytest

from viska_pipeline.adapters import captainverify
from viska_pipeline.adapters.batchdata import BatchData
from viska_pipeline.adapters.imap import ImapMailbox
from viska_pipeline.adapters.object_store import ObjectStore
from viska_pipeline.adapters.rentcast import RentCast
from viska_pipeline.adapters.slack import Slack
from viska_pipeline.adapters.twilio import Twilio
from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.core.outgoing import alerts
from viska_pipeline.core.settings import Cluster
from viska_pipeline.demo.simulators.base import Fault, Reply, Simulator
from viska_pipeline.demo.simulators.batchdata import BatchDataSimulator
from viska_pipeline.demo.simulators.captainverify import CaptainVerifySimulator
from viska_pipeline.demo.simulators.rentcast import RentCastSimulator
from viska_pipeline.demo.simulators.slack import SlackSimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator
from viska_pipeline.demo.simulators.twilio import TwilioSimulator
from viska_pipeline.fund.research.settings import ImapSettings
from viska_pipeline.realestate.enrichment import settings
from viska_pipeline.realestate.enrichment.vendors import ErrorInAnswer, LineFacts, Subject


def telegram_error(status, description):
    return Reply({"ok": False, "error_code": status, "description": description}, status)


@pytest.mark.parametrize(
    ("channel", "refusal", "remedy"),
    [
        ("telegram", telegram_error(401, "Unauthorized"), "telegram.token"),
        ("telegram", telegram_error(403, "Forbidden: bot was blocked by the user"), "unblock"),
        ("telegram", telegram_error(400, "Bad Request: chat not found"), "telegram.chat_id"),
        ("slack", Reply("channel_is_archived", 410), "slack.webhook_url"),
    ],
)
def test_an_alert_outlives_a_wrong_setting(make_app, clock, channel, refusal, remedy):
    with {"telegram": TelegramSimulator, "slack": SlackSimulator}[channel]() as vendor:
        app = make_app(vendor.settings())
        vendor.fail(Fault(refusal))
        with app.db.connection() as tx:
            alerts.alert(tx, channel, "Needs you", key="one", at=clock())
            app.deliver()
            assert remedy in tx.execute("SELECT message FROM obsidian_error_handler").fetchone()[0]
        clock.advance(minutes=6)
        app.deliver()
    assert vendor.texts == ["Needs you"]


def test_slack_does_not_fetch_a_leads_link():
    with SlackSimulator() as vendor:
        with closing(Slack(vendor.settings()["slack"]["webhook_url"])) as slack:
            slack.send("They wrote: https://example.com/a.png")
        sent = vendor.calls[0].json()
    assert (sent["unfurl_links"], sent["unfurl_media"]) == (False, False)


def test_an_alert_waits_as_long_as_slack_asks(make_app, clock):
    with SlackSimulator() as vendor:
        app, vendor.allowance = make_app(vendor.settings()), 1
        with app.db.connection() as tx:
            for text in "abc":
                alerts.alert(tx, "slack", text, key=text, at=clock())
        app.deliver()
        vendor.allowance = 3
        clock.advance(seconds=29)
        app.deliver()
        assert len(vendor.calls) == 2
        clock.advance(seconds=1)
        app.deliver()
    assert vendor.texts == ["a", "b", "c"]


def test_only_rentcasts_own_404_means_no_record():
    with RentCastSimulator() as vendor:
        url = f"{vendor.url}/v1"
        with closing(
            RentCast(settings.RentCastSettings(url=url, api_key=vendor.api_key))
        ) as rentcast:
            assert rentcast.get("/listings/sale", address="1 Oak St") is None
            vendor.fail(Fault(Reply("<html>Not Found</html>", 404)))
            with pytest.raises(Refused, match="404"):
                rentcast.get("/listings/sale", address="1 Oak St")


@pytest.mark.parametrize(
    ("answer", "fault"),
    [(b"NO [UNAVAILABLE] Later", Transient), (None, Transient), (b"NO Wrong", Refused)],
)
def test_a_mail_server_that_is_down_is_not_a_wrong_password(answer, fault):
    class Server(StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"* OK Ready\r\n")
            for line in self.rfile:
                tag, command = line.split()[:2]
                if command == b"LOGIN" and not answer:
                    return
                said = answer if command == b"LOGIN" else b"OK Done"
                self.wfile.write(b"* CAPABILITY IMAP4rev1\r\n%s %s\r\n" % (tag, said))

    with TCPServer(("127.0.0.1", 0), Server) as server:
        Thread(target=server.handle_request, daemon=True).start()
        with pytest.raises(fault, match=r"login|password"):
            host, port = server.server_address
            given = ImapSettings(host=host, port=port, username="a", password="b", security="none")
            ImapMailbox(given).read_after(None)


def test_a_number_that_twilio_has_nothing_on_is_no_fault():
    with TwilioSimulator() as vendor:
        vendor.lines = {"+15125550101": 60600, "+15125550102": 60608}
        login = {"account_sid": vendor.account_sid, "auth_token": vendor.auth_token}
        with closing(
            Twilio(settings.TwilioSettings(url=vendor.url, lookup_url=vendor.url, **login))
        ) as twilio:
            assert twilio.look_up("+15125550101") == LineFacts(valid=True)
            with pytest.raises(ErrorInAnswer):
                twilio.look_up("+15125550102")


def test_batchdata_is_sent_no_null():
    with BatchDataSimulator() as vendor:
        with closing(
            BatchData(settings.BatchDataSettings(url=f"{vendor.url}/api", token=vendor.token))
        ) as batchdata:
            batchdata.trace(Subject("1 Oak St", None, "TX", "78664", None, None))
        (request,) = vendor.calls[0].json()["requests"]
    assert request == {"propertyAddress": {"street": "1 Oak St", "state": "TX", "zip": "78664"}}


def test_captainverify_is_asked_within_its_rate(monkeypatch):
    monkeypatch.setattr(captainverify, "_CHECKS", 3)
    monkeypatch.setattr(captainverify, "_WINDOW_SECONDS", 0.4)
    with CaptainVerifySimulator() as vendor, ThreadPoolExecutor(4) as pool:
        with closing(
            captainverify.CaptainVerify(
                settings.CaptainVerifySettings(url=vendor.url, api_key=vendor.api_key)
            )
        ) as verifier:
            started = time.monotonic()
            list(pool.map(verifier.verify, ["a@example.com"] * 7))
        assert time.monotonic() - started >= 0.8


def test_a_compatible_file_store_is_sent_no_optional_checksum(tmp_path):
    class Bucket(Simulator):
        def answer(self, call):
            return Reply(headers={"ETag": '"1"'})

    (tmp_path / "file").write_text("words")
    with Bucket() as bucket:
        login = {"files_key": "key", "files_secret": "secret", "files_endpoint": bucket.url}
        ObjectStore(Cluster(**login), "s3://viska/files").upload("a1", tmp_path / "file")
    (put,) = bucket.calls
    assert put.body == b"words" and not [name for name in put.headers if "checksum" in name.lower()]
