"""Research from any sender: attachments, named senders, forgeries and what is skipped."""

import base64
import contextlib
import json
from datetime import UTC, datetime
from importlib.resources import files

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.research_samples import make_mail
from viska_pipeline.fund.research import revising, store, upkeep
from viska_pipeline.fund.research.conformance import find_faults
from viska_pipeline.fund.research.mail import store as senders
from viska_pipeline.fund.research.mail.authentication import has_failed
from viska_pipeline.fund.research.mail.letter import read_letter
from viska_pipeline.fund.research.mail.sender import Sender
from viska_pipeline.fund.research.mail.text import mint_text, read_text
from viska_pipeline.fund.research.publisher import Publisher
from viska_pipeline.wiring.fund.research.feature import library

SENT = datetime(2026, 3, 4, 7, tzinfo=UTC)
DESK, COLLEAGUE = "Desk <desk@mail.fenwick.example>", "Pat <pat@fund.example>"
CALL = "We downgrade Wexcombe Pumps (WXCB US) to Sell, since orders have stalled."
PORTAL = '<p>A new report is available. <a href="https://portal.example/r/7">Log in</a></p>'
FORGED = {"Authentication_Results": "mx.fund.example; spf=fail; dmarc=fail"}
QUOTED = f"I doubt every word of it.\n\n--- Forwarded message ---\nFrom: {DESK}\nTo: Pat\n\n"
PDF, MESSAGE = "application/pdf", "message/rfc822"


def mail(text="Please see the attached.", attached=(), sender=DESK, subject="Pumps", **headers):
    return make_mail(sender, subject, SENT, text, attached, **headers)


def forward(content, sender=COLLEAGUE, **headers):
    return mail("FYI", [("a.eml", MESSAGE, content)], sender, "Fwd: Pumps", **headers)


@pytest.fixture
def take(app, tx):
    def name(sender, publisher=None):
        past = senders.add_sender(tx, sender, publisher, app.now())
        return [app.inbox.process(each).status for each in past]

    return name


@pytest.fixture
def sources(rows):
    return lambda: {r["title"]: r["source"] for r in rows("SELECT * FROM okf_parcels")}


def test_every_pdf_lands_whatever_it_is_called_and_a_bad_one_is_named(ingest, note, sources):
    attached = [
        ("one.pdf", PDF, note("First note")),
        ("copy.pdf", PDF, note("First note")),
        ("two.dat", "text/plain", note("Second note")),
        ("../Nomura/three.PDF", "application/octet-stream", note("Third note")),
        ("cut.pdf", PDF, note()[:-300]),
        ("logo.png", "image/png", b"png"),
    ]
    receipt = ingest("email", "a.eml", mail(attached=attached))
    assert (receipt.status, receipt.rows) == ("landed", {"pdfs": 3, "refused": 1})
    assert receipt.reason.startswith("cut.pdf: the PDF is truncated")
    assert list(sources().values()) == ["alder-finch"] * 3


def test_the_first_sender_names_an_unsigned_note(ingest, note, sources, app, tx):
    def pdf(title):
        return [("note.pdf", PDF, note(title, broker="Global"))]

    mails = [
        mail(attached=pdf("Direct")),
        forward(forward(mail(attached=pdf("Attached twice")))),
        mail(QUOTED + "See attached.", pdf("Quoted"), COLLEAGUE, "FW: Pumps"),
        mail(attached=pdf("Colleague"), sender=COLLEAGUE),
        mail(attached=pdf("Shared domain"), sender="Nomura <sam@gmail.com>"),
        forward(mail(attached=pdf("Forged")), **FORGED),
    ]
    assert {ingest("email", "a.eml", each).status for each in mails} == {"landed"}
    assert sources() == dict.fromkeys(["Direct", "Attached twice", "Quoted"], "fenwick") | (
        dict.fromkeys(["Colleague", "Shared domain", "Forged"], "unknown")
    )
    first = next(each for each in store.read_current(tx) if '"Direct"' in each.text)
    assert revising.revise(app.once(library), first.parcel_id).decision == "unchanged"


def test_a_sender_yields_to_a_signature_and_settles_a_tie():
    def confirm(signed):
        return Sender("desk@fenwick.example", "Nomura").confirm(signed, "", {}).name

    assert confirm(Publisher("Alder")) == "Alder"
    assert confirm(Publisher(None, ("mail:alder.example",))) is None
    assert confirm(Publisher(None, ("house:fenwick+mail:alder.example",))) == "Fenwick"


def test_a_pdf_that_came_by_mail_is_one_parcel_and_is_put_back(ingest, note, app, value):
    ingest("email", "a.eml", forward(mail(attached=[("a.pdf", PDF, note())])))
    again = mail(attached=[("a.pdf", PDF, note())], subject="Again")
    assert ingest("email", "a.eml", again).rows == {"repeats": 1}
    assert ingest("pdf", "a.pdf", note()).status == "duplicate"
    app.blobs.remove(value("SELECT source_sha256 FROM okf_parcels"))
    assert upkeep.recover(app.once(library), {}, None) == {"recovered": 1}


def test_taking_a_sender_in_reads_its_past_mail_but_no_forgery(ingest, take, sources, app, tx):
    mails = [
        mail(CALL),
        mail(CALL, Message_ID="<copy@fenwick.example>"),
        mail(CALL, subject="Forged", **FORGED),
        mail(PORTAL),
        mail(CALL, sender="desk@notfenwick.example"),
        mail(attached=[("model.xlsx", "application/zip", b"PK %PDF-")]),
    ]
    assert {ingest("email", "a.eml", each).status for each in mails} == {"skipped"}
    assert take("Fenwick.example") == ["done", "duplicate"]
    assert ingest("email", "a.eml", mail("Cut to Sell", subject="Later")).status == "landed"
    assert sources() == {"Pumps": "fenwick", "Later": "fenwick"}
    assert {e["sender"]: (e["is_named"], e["reasons"]) for e in senders.count_skipped(tx)} == {
        "desk@mail.fenwick.example": (True, {"failed": 1, "portal": 1, "unread": 1}),
        "desk@notfenwick.example": (False, {"unnamed": 1}),
    }
    assert revising.list_due(app.once(library)) == []
    for stored in store.read_current(tx):
        assert revising.verify(app.once(library), stored) == []
        assert revising.revise(app.once(library), stored.parcel_id).decision == "unchanged"
    senders.remove_sender(tx, "@fenwick.example")
    assert ingest("email", "a.eml", mail(CALL, subject="Dropped")).status == "skipped"


def test_the_text_beside_a_pdf_waits_for_its_sender_to_be_named(ingest, note, take, sources):
    both = mail(CALL, [("a.pdf", PDF, note(broker="Global"))])
    assert ingest("email", "a.eml", both).rows == {"pdfs": 1, "skipped": 1}
    assert take(DESK) == ["done"]
    assert sources() == {"Idle ships": "fenwick", "Pumps": "fenwick"}


@pytest.mark.parametrize("config", [[{"imap": {"username": "pm@fund.example"}}]])
def test_a_forward_of_a_named_sender_counts_only_from_the_firm(ingest, take, rows):
    take(DESK, "Fenwick & Vane")
    stranger = "Sam <sam@elsewhere.example>"
    for content in (
        forward(mail(CALL), stranger),
        forward(mail(CALL), **FORGED),
        mail(QUOTED + CALL, sender=stranger, subject="Fwd: Pumps"),
    ):
        assert ingest("email", "a.eml", content).status == "skipped"
    quoted = mail(QUOTED + CALL, sender=COLLEAGUE, subject="Fwd: Pumps")
    assert ingest("email", "a.eml", quoted).status == "landed"
    assert ingest("email", "a.eml", forward(mail(CALL))).status == "duplicate"
    assert rows("SELECT source, body FROM okf_parcels JOIN okf_bodies USING (parcel_id)") == [
        {"source": "fenwick-vane", "body": f"# Pumps\n\n{CALL}\n"}
    ]


def test_mail_that_an_earlier_release_skipped_is_read_again(app, tx, note, ingest, take, sources):
    kept = [app.blobs.put(each) for each in (mail(CALL), mail(attached=[("a.pdf", PDF, note())]))]
    for blob in (*kept, "0" * 64):
        tx.execute(
            """INSERT INTO inbox (kind, source, event_id, blob, received_at, due_at, status, rows)
            VALUES ('email', 'email', %s, %s, %s, %s, 'skipped', '{"not_a_post": 1}')""",
            [blob, blob, SENT, SENT],
        )
    tx.execute("DROP TABLE research_senders; DROP INDEX inbox_skipped_mail, inbox_research_files")
    tx.execute((files("viska_pipeline") / "migrations/760_research_senders.sql").read_text())
    assert app.apply_pending(["email"]).arrivals == {"done": 1, "skipped": 2}
    assert take(DESK) == ["done"]
    assert sources() == {"Idle ships": "alder-finch", "Pumps": "fenwick"}


def test_the_commands_list_and_take(ingest, viska):
    ingest("email", "a.eml", mail(CALL))
    assert "1 from a sender not named" in viska("mail", "skipped").stdout
    assert json.loads(viska("mail", "take", DESK, "--json").stdout)["parcels"] == 1


@pytest.mark.parametrize("typed", ["", "fenwick", "a b@c.example", "gmail.com", "@substack.com"])
def test_what_is_no_sender_is_refused(take, typed):
    with pytest.raises(Refused, match="address"):
        take(typed)


@pytest.mark.parametrize(
    ("results", "spf", "failed"),
    [
        ([], [], False),
        (["mx; spf=none; dkim=none"], [], False),
        (["mx; DMARC=Fail (p=none)", "mx; dmarc=pass"], [], True),
        (["mx; spf=softfail", "mx; dkim=pass header.d=fenwick.example"], [], True),
        (["mx; spf=fail; dkim=pass header.i=@fenwick.example"], ["Fail (mx)"], False),
        (["mx; spf=fail; dkim=pass header.d=notfenwick.example"], [], True),
        (["mx; dkim=fail; spf=pass smtp.mailfrom=a@bounce.fenwick.example"], [], False),
        (['mx; spf=fail (a; dmarc=pass) smtp.mailfrom="b; dmarc=pass"@x.example'], [], True),
        (["mx; arc=pass (i=1; dmarc=fail); dmarc=pass"], [], False),
        (["mx; dmarc=pass"], ["fail (mx)"], True),
    ],
)
def test_a_failure_is_excused_only_by_the_server_that_found_it(results, spf, failed):
    assert has_failed(results, spf, "fenwick.example") == failed


def test_a_message_is_found_however_it_is_attached():
    inner = mail(CALL)
    head = b"From: a@b.example\nContent-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n"
    for outer in (
        head + base64.encodebytes(inner),
        mail(attached=[("a.EML", "application/octet-stream", inner)]),
    ):
        assert read_letter(outer).messages == [inner]


def test_a_pdf_sent_without_an_encoding_keeps_its_bytes():
    pdf = b"%PDF-1.4\r\n\xff\r= \n%%EOF"
    head = b"From: a@b.example\r\nContent-Transfer-Encoding: binary\r\n\r\n"
    assert list(read_letter(head + pdf).pdfs) == [pdf]


@pytest.mark.parametrize(
    ("header", "address"),
    [
        ("Vane, Ida (Fenwick) <Ida@Fenwick.example>", "ida@fenwick.example"),
        ('"desk@fenwick.example" <sam@elsewhere.example>', "sam@elsewhere.example"),
        ("desk@fenwick.example\nFrom: sam@elsewhere.example", ""),
        ("desk@fenwick.example, sam@elsewhere.example", ""),
    ],
)
def test_a_mail_has_one_sender_or_none(header, address):
    assert read_letter(f"From: {header}\n\nHello".encode()).sender.address == address


def test_limits_are_named(ingest):
    level = "Content-Type: multipart/mixed; boundary=b{0}x\n\n--b{0}x\n"
    nested = mail(CALL)
    for _ in range(11):
        nested = mail("FYI", [("a.eml", "application/octet-stream", nested)])
    for content, reason in [
        ("".join(map(level.format, range(900))).encode(), "more than 40 deep"),
        ((level.format(0) + "\na\n--b0x\n" * 2001).encode(), "more than 2,000 parts"),
        (nested, "more than 10 messages deep"),
    ]:
        assert reason in ingest("email", "a.eml", content).reason


def test_a_text_keeps_its_table_and_nothing_that_tracks_its_reader():
    html = f"""<table class="header"><tr><th>Rating<th>Target<tr><td>Sell<td>40</table>
        <p>{CALL} <a href="https://t.example/u/7">More</a> at https://t.example/u/7</p>
        <img src="https://t.example/7.png"><p>Sent to desk@fund.example</p>"""
    assert read_text(read_letter(mail(html))).markdown == (
        "| Rating | Target |\n| --- | --- |\n| Sell | 40 |\n\n"
        f"{CALL} More at (link)\n\nSent to (the reader)"
    )


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("Cut WXCB to Sell\n\nIda\nhttps://fenwick.example", True),
        ("We downgrade Wexcombe, as the attached explains.", True),
        ("We view the stock as cheap after the fall.", True),
        ('<h1><a href="https://portal.example/7">We cut Wexcombe to Sell.</a></h1>', False),
        ("Please find our weekly note attached.\n\nKind regards,\nIda", False),
        ("This email is no offer to buy or sell. Click here to unsubscribe.", False),
    ],
)
def test_research_is_told_from_a_pointer_to_it(text, says):
    assert read_text(read_letter(mail(text))).says_something == says


SOUND = forward(mail(QUOTED + CALL, [("ä.pdf", PDF, b"%PDF-1")], subject="Fwd: Café"))
DAMAGE = [b"\0", b"\xff", b"\n", b"\n\n", b"=?x?b?a?=", b"=?utf-16?q?=00=D8?=", b"*=a''%ff", b"<"]


@settings(max_examples=150)
@given(st.lists(st.tuples(st.integers(0, len(SOUND)), st.sampled_from(DAMAGE)), max_size=6))
def test_a_damaged_message_is_refused_or_conforms(damage):
    waiting = [SOUND]
    for at, piece in damage:
        waiting[0] = waiting[0][:at] + piece + waiting[0][at:]
    with contextlib.suppress(Refused):
        while waiting:
            letter = read_letter(waiting.pop())
            waiting += letter.messages
            parcel = mint_text(letter, read_text(letter), Sender("a@b.example"), SENT, {})
            assert find_faults(parcel.to_bytes()) == []


@pytest.mark.corpus
def test_the_shared_brokers_mail_lands(ingest, shared, sources):
    assert ingest("email", shared / "cases/research/m01-broker-mail-with-pdf.eml").rows["pdfs"] == 1
    assert list(sources().values()) == ["fenwick"]
