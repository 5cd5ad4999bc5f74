"""PDFs and mail through the inbox, and the commands that read what was stored."""

import base64
import hashlib
import json
import os
import re
from contextlib import closing
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.message import EmailMessage

import pytest

from viska_pipeline.adapters.docling import DoclingReader
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.ingest import ingest_file
from viska_pipeline.core.parsing.documents import Document, Page
from viska_pipeline.demo.research_samples import make_scan, write_pdf
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.docling import DoclingSimulator
from viska_pipeline.fund.research import broker, handlers, revising, store
from viska_pipeline.fund.research.export import check_file, export_all
from viska_pipeline.fund.research.history import tell
from viska_pipeline.fund.research.mail import handler
from viska_pipeline.wiring.fund.research.feature import library

EDITED = "<p>An edited post, which now says something quite different about the ships.</p>"


def test_a_pdf_has_the_owners_id_and_the_files_own_time(ingest, note, rows, tmp_path, clock, app):
    pdf = note(chart=[3, 9, 5])
    (path := tmp_path / "Nomura" / "note.pdf").parent.mkdir()
    path.write_bytes(pdf)
    os.utime(path, (0, datetime(2026, 3, 4, tzinfo=UTC).timestamp()))
    clock.set(datetime(2026, 5, 1, 23, tzinfo=UTC))
    assert ingest("pdf", path).rows == {"parcels": 1}
    assert ingest("pdf", "copy.pdf", pdf).status == "duplicate"
    columns = "parcel_id, source, source_tier, origin, report_date, published, batch_date, page"
    [row] = rows(f"SELECT {columns} FROM okf_parcels JOIN okf_figures USING (parcel_id)")
    assert list(map(str, row.values())) == [
        f"sha1:{hashlib.sha1(pdf).hexdigest()[:20]}",
        *("nomura", "conviction", "Nomura/note.pdf", "2026-03-04", "2026-03-02", "2026-05-01", "1"),
    ]
    assert app.deliver() == 0
    assert list(path.parent.iterdir()) == [path]


def test_bad_pdfs_are_parked_and_a_scan_goes_through(ingest, note, rows, value):
    bad = {"truncated": note()[:-300], "empty": write_pdf([""]), "not a PDF": b"<html>"}
    for reason, content in bad.items():
        receipt = ingest("pdf", f"{reason}.pdf", content)
        assert (receipt.status, reason in receipt.reason) == ("refused", True)
    assert ingest("pdf", "scan.pdf", make_scan(note())).status == "landed"
    assert "fell for a sixth week" in value("SELECT body FROM okf_bodies")
    assert len(rows("SELECT FROM obsidian_error_handler WHERE workflow = 'research-pdf'")) == 3


def test_a_post_is_shelved_then_projected_and_a_repeat_is_named(ingest, post, app, tx):
    assert ingest("email", "a.eml", post()).status == "landed"
    repeat = ingest("email", "b.eml", post(Message_ID="<again@mg.substack.com>"))
    [stored] = store.read_current(tx)
    assert (repeat.status, repeat.reason) == (
        "duplicate",
        f"already_delivered as {stored.parcel_id}",
    )
    [file] = app.home.glob("parcels/substack/*")
    assert file == app.home / stored.parcel.key
    assert (file.read_text(), check_file(file)) == (stored.text, [])
    assert check_file(file.rename(file.with_name("other.md")))[0].startswith("key: must be")


def test_a_short_post_is_refused_and_leaves_nothing(ingest, post, app, value):
    assert "at least 50 characters" in ingest("email", "a.eml", post(html="<p>Hi</p>")).reason
    assert value("SELECT count(*) FROM okf_parcels") == 0
    assert not (app.home / "parcels").exists()


def test_the_whole_post_replaces_its_preview_but_not_the_reverse(ingest, post, rows):
    ingest("email", "preview.eml", post(paywalled=True))
    assert ingest("email", "whole.eml", post(html=EDITED)).status == "landed"
    late = post(paywalled=True, html=EDITED[:70])
    assert ingest("email", "late.eml", late).status == "duplicate"
    assert rows("SELECT truncated, status FROM okf_parcels ORDER BY revision") == [
        {"truncated": True, "status": "deprecated"},
        {"truncated": False, "status": "stable"},
    ]


def test_a_forward_that_lost_the_post_id_is_still_a_repeat(ingest, post):
    ingest("email", "a.eml", post(References="<post-77@substack.com>"))
    bare = post(html=EDITED, X_Mailgun_Tag=None, List_Id=None, List_Post=None)
    assert ingest("email", "fwd.eml", bare).status == "duplicate"


def test_an_edited_post_is_drift_until_the_operator_revises_it(ingest, post, app, tx, value):
    ingest("email", "a.eml", post())
    ingest("email", "other.eml", post("Another post"))
    assert "extractor drift" in ingest("email", "b.eml", post(html=EDITED)).reason
    first = value("SELECT parcel_id FROM okf_parcels WHERE title = 'Idle ships'")
    with pytest.raises(Refused, match="another document"):
        revising.revise(app.once(library), first, arrival_id=2)
    revised = revising.revise(app.once(library), first, arrival_id=3)
    assert app.apply_pending(["email"]).arrivals == {"done": 2, "duplicate": 1}
    assert store.read_one(tx, revised.parcel_id).parcel.body.startswith("An edited post")
    [(_, steps)] = tell(tx, first)
    assert steps[-1].endswith(f"superseded by {revised.parcel_id}")


def test_an_mbox_accounts_for_every_message(ingest, post, value):
    mails = [
        post(html="<p>Rates fell, and here is why they will keep falling.\nFrom now on.</p>"),
        post("Second"),
        post("Second", Message_ID="<again@x>"),
        post(X_Mailgun_Tag="receipt"),
        post("Short", html="<p>Hi</p>"),
    ]
    start = b"From MAILER-DAEMON Mon Mar  2 09:00:00 2026\n"
    box = b"\n".join(start + mail.replace(b"\nFrom ", b"\n>From ") for mail in mails)
    receipt = ingest("email", "all.mbox", box)
    assert (receipt.status, receipt.rows_in) == ("landed", 5)
    assert receipt.rows == {"posts": 2, "repeats": 1, "skipped": 1, "refused": 1}
    assert receipt.reason.startswith("message 5: ")
    assert "falling. From now on" in value("SELECT string_agg(body, '') FROM okf_bodies")
    assert ingest("email", "less.mbox", b"\xef\xbb\xbf" + start + mails[1]).status == "duplicate"


def test_verify_names_a_converter_that_has_drifted(ingest, note, app, tx, monkeypatch):
    ingest("pdf", "a.pdf", note())
    [stored] = store.read_current(tx)
    assert revising.verify(app.once(library), stored) == []
    assert revising.revise(app.once(library), stored.parcel_id).decision == "unchanged"
    monkeypatch.setattr(broker, "mark_page", lambda number: f"Page {number}")
    assert "extractor drift" in revising.verify(app.once(library), stored)[0]


def test_docling_converts_when_it_is_set(make_app, note, tmp_path, clock):
    (path := tmp_path / "a.pdf").write_bytes(note())
    with DoclingSimulator() as docling:
        app = make_app(docling.settings())
        image = base64.b64encode(b"picture").decode()
        docling.pages = [f"## From Docling\n\n![Image](data:image/png;base64,{image})"]
        docling.fail(Fault(Reply({}, 404), "/status/poll"))
        assert "lost the task" in ingest_file(app.db, app.inbox, "pdf", path).reason
        clock.advance(minutes=1)
        assert app.apply_pending(["pdf"]).rows == {"parcels": 1}
        docling.ending = "failure"
        path.write_bytes(note("Other"))
        assert "could not convert" in ingest_file(app.db, app.inbox, "pdf", path).reason
    with app.db.connection() as tx:
        [stored] = store.read_current(tx)
        [figure] = store.read_figures(tx, stored.parcel_id)
    assert (stored.parcel.contract, app.blobs.read(figure.sha256)) == (
        "viska-docling/2",
        b"picture",
    )
    theirs, _, dropped = stored.parcel.body.partition(f"({figure.path})")
    assert theirs.endswith("## From Docling\n\n![Figure on page 1]")
    assert "fell for a sixth week" in dropped


def test_doclings_parts_find_their_pages_when_one_page_starts_no_item(tmp_path):
    texts = ["Rates fell and", "ships idled.", "Fuel is dearer.", "", "Risks remain."]
    pages = tuple(Page(number, text, text) for number, text in enumerate(texts, 1))
    (path := tmp_path / "a.pdf").write_bytes(b"%PDF-")
    with DoclingSimulator() as docling:
        docling.pages = ["Rates fell and ships idled.", "Fuel is dearer.", "Risks remain."]
        given = docling.settings()["docling"]
        local = {path: Document(pages)}.get
        with closing(DoclingReader(given["url"], given["api_key"], local, 10)) as reader:
            written = {page.number: page.markdown for page in reader(path).pages}
    assert written == {1: docling.pages[0], 2: "", 3: texts[2], 4: "", 5: texts[4]}


def test_an_arrival_does_not_look_over_the_whole_library(app, ingest, post, run, tx):
    ingest("email", "a.eml", post())
    tx.execute("UPDATE okf_parcels SET stored_at = now() - interval '2 days'")
    [shelved] = app.home.glob("parcels/substack/*")
    shelved.unlink()
    assert (run("apply_email").ok, shelved.exists()) == (True, False)
    assert (run("research").ok, shelved.exists()) == (True, True)


def test_an_oversized_message_is_refused_unread(ingest, post, monkeypatch):
    monkeypatch.setattr(handler, "MAX_MESSAGE_BYTES", 100)
    monkeypatch.setattr(handlers.Library, "read", lambda *_: pytest.fail("it was read"))
    assert "larger than the limit" in ingest("email", "a.eml", post()).reason


def test_every_post_attached_to_one_mail_is_stored(ingest, post, value):
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "analyst@fund.example", "Worth reading"
    mail.set_content("See these.")
    for title in ("One", "Two", "Three"):
        mail.add_attachment(message_from_bytes(post(title), policy=policy.default))
    assert ingest("email", "forward.eml", mail.as_bytes()).rows == {"posts": 3}
    assert value("SELECT array_agg(title ORDER BY title) FROM okf_parcels") == [
        "One",
        "Three",
        "Two",
    ]


def test_the_commands_export_check_search_and_explain(ingest, note, viska, tmp_path):
    ingest("pdf", "note.pdf", note(chart=[3, 9, 5]))
    out = tmp_path / "out"
    assert viska("parcel", "export", out, "--figures").returncode == 0
    [file] = out.glob("alder-finch-2026-03-02-*.okf.md")
    assert (out / re.search(r"\((figures/.*)\)", file.read_text())[1]).is_file()
    assert viska("parcel", "check", out).returncode == 0
    file.write_text(file.read_text().replace("source-document", "memo"))
    checked = viska("parcel", "check", file, tmp_path / "absent.md")
    assert checked.returncode == 1
    assert re.search(r"type: must be.*\n.*cannot be read", checked.stdout)
    [hit] = json.loads(viska("search", "carrier", "--from", "2026-03-02", "--json").stdout)
    assert "arrived as note.pdf" in viska("why", hit["parcel_id"]).stdout


@pytest.mark.corpus
def test_two_homes_make_the_same_bytes_from_the_public_samples(make_app, shared, tmp_path, clock):
    samples = [("pdf", path) for path in sorted(shared.glob("data/pdf/*.pdf"))]
    samples += [("email", path) for path in sorted(shared.glob("data/substack/*"))]
    exports = []
    for order in (samples, samples[::-1]):
        app, folder = make_app(), tmp_path / f"export{len(exports)}"
        results = {p.stem: ingest_file(app.db, app.inbox, kind, p).status for kind, p in order}
        assert {name: status for name, status in results.items() if status != "landed"} == {
            "2021-welcome-not-a-post": "skipped",
            "2023-minimal-post": "refused",
        }
        with app.db.connection() as tx:
            export_all(tx, folder)
        assert [check_file(file) for file in folder.iterdir()] == [[]] * 11
        exports.append({file.name: file.read_text() for file in folder.iterdir()})
        clock.advance(days=400)
    assert exports[0] == exports[1]
    private = r"reader(@|%40)example|token=|eyJ|utm_|/redirect/|substack\.com/[co]/|Unsubscribe"
    assert not [name for name, text in exports[0].items() if re.search(private, text)]
    previews = [name for name, text in exports[0].items() if '"truncated": true' in text]
    assert [name.partition("-")[0] for name in previews] == ["lenny"]
