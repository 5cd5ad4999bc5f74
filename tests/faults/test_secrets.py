"""Every vendor fails and repeats what it was sent. No secret may be written down anywhere."""

import base64
import itertools
import json
import re
import socketserver
import threading
from collections import defaultdict
from contextlib import suppress
from datetime import date
from pathlib import Path
from urllib.parse import urlencode

import pytest
from dagster import serialize_value

from viska_pipeline.bootstrap.app import features_of
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.outgoing import alerts, outbox
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.demo.research_samples import make_pdf, make_post_mail
from viska_pipeline.demo.simulators.base import Reply, Simulator
from viska_pipeline.demo.simulators.google import GoogleSimulator
from viska_pipeline.fund.research import watching
from viska_pipeline.wiring.fund.research.feature import library, mailbox
from viska_pipeline.wiring.realestate.filings.feature import pull_source
from viska_pipeline.wiring.realestate.geo.feature import geocoding

MARK = "Canary"
SECTIONS = [
    section
    for feature in features_of(["platform", "realestate", "fund", "health"])
    for section in feature.sections
]
# Without these their vendors would not be called.
ACCOUNTS = {
    "telegram": {"chat_id": 1},
    "highlevel": {"location_id": "location1"},
    "twilio": {"account_sid": "AC1"},
    "flex": {"query_id": "1"},
    "dropbox": {"app_key": "key1"},
    "calendar": {"id": "calendar1"},
    "filings": {"drive_folder": "folder1"},
    "outreach": {"sender_name": "Sam", "postal_address": "1 Example Way"},
}


class Echo(Simulator):
    """Any vendor, under /TABLE/. Each takes the statuses in turn."""

    def __init__(self, statuses):
        super().__init__()
        self._statuses = defaultdict(lambda: itertools.cycle(statuses))

    def settings(self):
        tables = defaultdict(dict)
        for section in SECTIONS:
            for name, field in section.model_fields.items():
                # As in real keys, some characters change when they are encoded.
                secret = f"7:k+{MARK}{section.table}{name}="
                hidden = "SecretStr" in str(field.annotation)
                if name.endswith("url"):
                    tail = f"/{MARK}{section.table}" if hidden else ""
                    tables[section.table][name] = f"{self.url}/{section.table}{tail}"
                elif hidden:
                    tables[section.table][name] = secret
        return tables

    def answer(self, call):
        if call.path == "/token":
            return Reply({"access_token": f"ya29.{MARK}google", "expires_in": 3599})
        given = [each for name, each in call.headers.items() if re.search("auth|key", name, re.I)]
        form = call.body.decode(errors="replace") if b"token=" in call.body else ""
        keys = urlencode({name: each for name, each in call.query.items() if MARK in each})
        said = " ".join(["refused", *given, keys, form, call.path])
        status = next(self._statuses[call.path.split("/")[1]])
        body = dict.fromkeys(["message", "description", "detail", "error_message", "reason"], said)
        return Reply({**body, "ok": False, "error": {"code": 400, "message": said}}, status)


class MailEcho(socketserver.StreamRequestHandler):
    """An IMAP server that refuses each command, and repeats it."""

    def handle(self):
        self.wfile.write(b"* OK [CAPABILITY IMAP4rev1] ready\r\n")
        for line in self.rfile:
            tag, _, command = line.partition(b" ")
            if command.startswith(b"CAPABILITY"):
                self.wfile.write(b"* CAPABILITY IMAP4rev1\r\n%s OK done\r\n" % tag)
            else:
                self.server.heard.append(command)
                self.wfile.write(b"%s %s refused %s" % (tag, next(self.server.verdicts), command))


@pytest.fixture
def mail():
    with socketserver.TCPServer(("127.0.0.1", 0), MailEcho) as server:
        server.heard, server.verdicts = [], itertools.cycle([b"NO", b"BAD", b"BAD"])
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def google_key(echo, tmp_path):
    """A service account whose token comes from `echo`."""
    with GoogleSimulator() as google:
        key = json.loads(Path(google.settings()["google"]["key_file"]).read_text())
    (tmp_path / "key.json").write_text(json.dumps(key | {"token_uri": f"{echo.url}/token"}))
    return tmp_path / "key.json"


def leaks(text):
    """Each secret in the text, whether plain, URL-encoded or in a Basic header."""
    for encoded in re.findall(r"Basic ([\w+/]{8,})", text):
        text += base64.b64decode(encoded[: len(encoded) // 4 * 4]).decode("latin-1")
    return set(re.findall(rf".{{0,80}}{MARK}\w*", text))


@pytest.fixture(
    params=[(400, 200, 500), pytest.param((200, 500, 401), marks=pytest.mark.slow)], ids=str
)
def echo(request):
    with Echo(request.param) as simulator:
        yield simulator


@pytest.fixture
def config(echo, mail, google_key):
    host, port = mail.server_address
    imap = {"host": host, "port": port, "security": "none", "username": "reader"}
    return [echo.settings(), ACCOUNTS, {"imap": imap, "google": {"key_file": str(google_key)}}]


def give_every_vendor_work(app, gateway, ingest):
    houses = (f"{n} Oak St,78664,Dana Reed,512-555-010{n},o{n}@example.com" for n in range(1, 4))
    bare = (f"{n} Elm St,78664,Ann Lee,," for n in range(1, 4))
    ingest("leads", "leads.csv", "\n".join(["Address,Zip,Owner,Phone,Email", *houses, *bare]))
    ingest("pdf", "note.pdf", make_pdf("Alder", "Ships", date(2026, 8, 14), ["Rates fell. " * 40]))
    prose = f"<p>{'Forty-one ships lie at anchor. ' * 20}</p>"
    ingest("email", "post.eml", make_post_mail("tide", "Ships", app.now(), prose))
    answers = []
    for turn in range(3):
        for path, body in {
            "/inbound-text": {"contact_id": f"c{turn}", "message": {"type": 2, "body": "Hello"}},
            "/outbound": {"contact_id": f"c{turn}"},
            "/jv-signals": {"comments": [{"author": "Ike", "text": f"I have {turn} buyers to JV"}]},
            "/cipher": {},
            "/scheduling/delete-event": {"event_id": "event1"},
            "/tps": {},
            "/zillow-batch": {},
            "/emailverify": {"email": f"o{turn + 1}@example.com"},
        }.items():
            answers.append(gateway.post(path, json=body).text)
        with app.db.transaction() as tx:
            for channel in ("telegram", "slack"):
                alerts.alert(tx, channel, "Hello", key=f"{channel}{turn}", at=app.now())
            outbox.arm(tx, "email", app.now())
        app.deliver()
    return answers


def fail_to_read_mail_and_to_geocode(app):
    """Each fault as its sensor or handler would record it."""
    for work in 3 * [
        lambda: watching.poll(app.once(library), app.once(mailbox), 1),
        lambda: app.once(geocoding).find_address("1 Oak St, Hutto", Payer("realestate", "geo")),
    ]:
        try:
            work()
        except ViskaError as fault:
            app.errors.caught("platform", "sensor", "work", fault)


def test_no_secret_is_logged_stored_or_shown(
    app,
    echo,
    mail,
    google_key,
    gateway,
    ingest,
    run,
    materialize,
    instance,
    rows,
    value,
    capfd,
    caplog,
):
    shown = give_every_vendor_work(app, gateway, ingest)
    fail_to_read_mail_and_to_geocode(app)
    for job in ("daily", "crm_sweep", "funding", "heartbeats"):
        shown.append(repr(run(job)))
    # A PDF that fails may have kept the daily run from getting this far.
    materialize("okf_chunks")
    for source in ("drive", "travis-probate"):
        shown += [repr(pull_source(app, source)), repr(run("pull_filings", partition=source))]
    for feature in app.features:
        for chore in (each for each in feature.chores(app) if each.name == "ping"):
            try:
                chore.do()
            except ViskaError as fault:
                app.errors.caught("platform", "worker", chore.name, fault)
        with suppress(ViskaError):
            shown += map(repr, feature.doctor(app))

    called = {call.path.split("/")[1] for call in echo.calls}
    assert called >= {"telegram", "slack", "llm", "highlevel", "flex", "dropbox", "twilio"}
    assert called >= {"captainverify", "embeddings", "docling", "funding", "tracerfy", "rentcast"}
    assert called >= {"google", "geocoding", "filings"} and MARK.encode() in mail.heard[0]
    assert {"/google/calendar/v3/freeBusy", "/google/drive/v3/files/folder1"} <= {
        call.path for call in echo.calls
    }
    tables = "SELECT oid::regclass::text AS name FROM pg_class WHERE relkind = 'r' AND oid > 16383"
    stored = "\n".join(
        value(f"SELECT coalesce(string_agg(t::text, E'\\n'), '') FROM {table['name']} AS t")
        for table in rows(tables)
    )
    events = (entry for each in instance.get_runs() for entry in instance.all_logs(each.run_id))
    files = (path for path in app.home.rglob("*") if path.is_file() and path != app.settings.file)
    places = {
        "answers": "\n".join(shown),
        "logs": "\n".join([*capfd.readouterr(), caplog.text]),
        "tables": stored,
        "dagster": "\n".join(map(serialize_value, events)),
        "files": "\n".join(path.read_text(errors="replace") for path in files),
    }
    assert "refused Bearer [secret]" in stored
    found = [f"{name}: {each}" for name, text in places.items() for each in sorted(leaks(text))]
    private_key = json.loads(google_key.read_text())["private_key"].splitlines()[1]
    found += [f"{name}: Google's key" for name, text in places.items() if private_key in text]
    assert not found, "\n".join(found)
