"""Against a real Dovecot, over TLS on loopback."""

import grp
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from datetime import UTC, date, datetime
from pathlib import Path

import pytest
from imapclient import IMAPClient

from viska_pipeline.adapters import imap
from viska_pipeline.core.database.postgres import free_port
from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement
from viska_pipeline.demo.research_samples import make_mail
from viska_pipeline.fund.research import upkeep, watching
from viska_pipeline.fund.research.settings import ImapSettings
from viska_pipeline.wiring.fund.research.feature import library, mailbox

CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
listen = 127.0.0.1
protocols = imap
ssl_cert = <{root}/cert.pem
ssl_key = <{root}/key.pem
auth_failure_delay = 0
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
mail_location = maildir:{root}/mail/%u
passdb {{
  driver = static
  args = password=app-password
}}
userdb {{
  driver = static
  args = uid={user} gid={group}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


@pytest.fixture(scope="module")
def dovecot():
    program = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("dovecot is not installed")
    # Dovecot refuses to touch mail as root, and pytest's own folders are closed to other users.
    account = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        root, ports = Path(name), {"port": free_port(), "tls_port": free_port()}
        root.chmod(0o755)
        (root / "mail").mkdir()
        os.chown(root / "mail", account.pw_uid, account.pw_gid)
        certify = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
            " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        )
        subprocess.run(certify.split(), cwd=root, check=True, capture_output=True)
        group = grp.getgrgid(account.pw_gid).gr_name
        (root / "conf").write_text(
            CONFIG.format(root=root, user=account.pw_name, group=group, **ports)
        )
        with subprocess.Popen([program, "-F", "-c", root / "conf"]) as server:
            try:
                while not is_listening(ports["tls_port"]):
                    assert server.poll() is None
                    time.sleep(0.02)
                yield ports | {"ca_file": str(root / "cert.pem")}
            finally:
                server.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.fixture
def account(dovecot, tmp_path):
    return {
        "host": "127.0.0.1",
        "port": dovecot["tls_port"],
        "username": tmp_path.name,
        "password": "app-password",
        "ca_file": dovecot["ca_file"],
    }


@pytest.fixture
def owner(account):
    """The owner's own mail program."""
    trust = ssl.create_default_context(cafile=account["ca_file"])
    with IMAPClient(account["host"], account["port"], ssl_context=trust) as client:
        client.login(account["username"], account["password"])
        client.create_folder("Substack")
        yield client


@pytest.fixture
def config(account, owner):
    return [{"imap": account}]


@pytest.fixture
def poll(app, clock):
    def go():
        clock.advance(minutes=2)
        return watching.poll(app.once(library), app.once(mailbox), 60)

    return go


def test_mail_becomes_a_parcel_through_the_sensor_and_stays_unread(owner, post, tick, run, rows):
    owner.append("Substack", post("From before activation"))
    owner.append("Substack", post(X_Mailgun_Tag="post-comment-reaction"))
    tick("mailbox")
    [job] = tick("landing")
    assert run(job).ok
    assert rows("SELECT title FROM okf_parcels") == [{"title": "From before activation"}]
    assert [row["status"] for row in rows("SELECT status FROM inbox ORDER BY id")] == [
        "done",
        "skipped",
    ]
    owner.select_folder("Substack", readonly=True)
    assert list(owner.get_flags([1, 2]).values()) == [(b"\\Recent",)] * 2


def test_reading_goes_on_from_its_position_page_by_page(owner, post, poll, app, monkeypatch):
    monkeypatch.setattr(imap, "_PAGE_MESSAGES", 2)
    assert poll() == 0
    for number in range(5):
        owner.append("Substack", post(f"Post {number}"), flags=["\\Seen"])
    assert [poll(), poll()] == [5, 0]
    assert app.apply_pending(["email"]).rows == {"parcels": 5}


def test_a_renumbered_mailbox_is_read_again_without_duplicates(owner, post, poll, app):
    for title in ("One", "Two"):
        owner.append("Substack", post(title))
    poll()
    owner.delete_folder("Substack")
    owner.create_folder("Substack")
    for title in ("New", "Two"):
        owner.append("Substack", post(title))
    assert poll() == 2
    assert app.apply_pending(["email"]).rows == {"parcels": 3}


def test_a_message_that_the_server_withholds_is_not_passed_over(owner, post, poll, monkeypatch):
    for title in ("One", "Two"):
        owner.append("Substack", post(title))
    fetch = IMAPClient.fetch
    with monkeypatch.context() as patch, pytest.raises(Transient, match="did not give"):
        patch.setattr(IMAPClient, "fetch", lambda self, uids, parts: fetch(self, uids[1:], parts))
        poll()
    assert poll() == 2


def open_mailbox(**settings):
    return imap.ImapMailbox(ImapSettings(**settings))


def test_another_account_is_read_from_its_start(account, owner, post, monkeypatch):
    select = IMAPClient.select_folder
    monkeypatch.setattr(
        IMAPClient, "select_folder", lambda *a, **k: select(*a, **k) | {b"UIDVALIDITY": 1}
    )
    owner.append("Substack", post())
    other = account | {"username": "other", "mailbox": "INBOX"}
    position = open_mailbox(**other).read_after(None).position.replace(":0", ":9")
    assert len(open_mailbox(**account, mailbox="Substack").read_after(position).letters) == 1


def test_a_vanished_original_is_fetched_again(owner, post, poll, app):
    owner.append("Substack", post())
    poll()
    app.apply_pending(["email"])
    shutil.rmtree(app.home / "files")
    recovered = upkeep.recover(app.once(library), {}, app.once(mailbox))
    assert recovered == {"recovered": 1}


def test_starttls_works_too(account, owner, dovecot, post):
    owner.append("Substack", post())
    given = account | {"port": dovecot["port"], "security": "starttls", "mailbox": "Substack"}
    assert len(open_mailbox(**given).read_after(None).letters) == 1


@pytest.mark.parametrize(
    ("change", "fault", "reason"),
    [
        ({"password": "wrong"}, Refused, "user name or password"),
        ({"mailbox": "Missing"}, Refused, "no mailbox Missing"),
        ({"ca_file": None}, Refused, "certificate"),
        ({"security": "starttls"}, Transient, "did not answer"),
    ],
)
def test_a_fault_is_named(account, change, fault, reason, monkeypatch):
    monkeypatch.setattr(imap, "_TIMEOUT_SECONDS", 0.3 if fault is Transient else 20)
    with pytest.raises(fault, match=reason):
        open_mailbox(**account | {"mailbox": "INBOX"} | change).read_after(None)


def test_a_password_is_never_sent_in_the_clear_to_another_machine():
    with pytest.raises(ValueError, match="in the clear"):
        ImapSettings(security="none")


def test_a_mail_with_a_pdf_is_in_the_next_report(owner, note, clock, ingest, poll, app, run, value):
    day = date(2026, 9, 8)
    clock.set(datetime(2026, 9, 8, 7, tzinfo=UTC))
    pdf = note("Chips", "We downgrade Nvidia to Sell from Hold.", day=day)
    attached = [("note.pdf", "application/pdf", pdf)]
    owner.append("Substack", make_mail("desk@fenwick.example", "Chips", clock(), attached=attached))
    poll()
    assert app.apply_pending(["email"]).rows == {"pdfs": 1}
    shutil.rmtree(app.home / "files")
    assert upkeep.recover(app.once(library), {}, app.once(mailbox)) == {"recovered": 1}
    clock.advance(days=1)
    balances = write_balances(day, [Holding("NVDA", "NVIDIA CORP", 100, "100")], 90_000)
    ingest("flex", "book.xml", write_file(write_statement(*balances, day=day)))
    assert run("signals", (day, day)).ok
    assert value("SELECT array_agg(subject || ' ' || rating) FROM signal_views") == ["NVDA Sell"]
