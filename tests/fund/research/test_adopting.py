"""Parcels from another producer keep their ids, and their documents are not minted again."""

import json
from datetime import UTC, date, datetime

import pytest

from viska_pipeline.core.monitoring.gates import audit
from viska_pipeline.fund.research import gates, revising, store
from viska_pipeline.fund.research.handlers import Library
from viska_pipeline.fund.research.parcel import identify
from viska_pipeline.fund.research.search import Query
from viska_pipeline.fund.research.substack.post import mint_post
from viska_pipeline.fund.signals.store import find_first_due
from viska_pipeline.wiring.fund.research import feature as research
from viska_pipeline.wiring.fund.research.searching import search_parcels

BODY = "# Idle ships\n\nAnother converter read this note, and laid its words out in its own way.\n"
THEIR_POST = "sha1:" + "ab" * 10


def foreign(parcel_id, body=BODY, **changes):
    fields = {
        "parcel_id": parcel_id,
        "type": "source-document",
        "title": "Idle ships",
        "source": "Alder & Finch",
        "source_kind": "broker",
        "source_tier": "conviction",
        "origin": "/Current/idle.pdf",
        "report_date": "2026-03-02",
        "generated": {"by": "process:other/6", "at": "2026-03-02T08:00:00Z"},
        "their_own": [1],
    } | changes
    lines = "".join(f"{name}: {json.dumps(value)}\n" for name, value in fields.items())
    return f"---\n{lines}---\n{body}"


def test_a_pdf_whose_parcel_was_adopted_is_not_read(ingest, note, rows, tx, value, monkeypatch):
    pdf = note()
    receipt = ingest("parcels", "idle.okf.md", foreign(identify(pdf)))
    assert receipt.status == "landed" and "description" in receipt.reason
    monkeypatch.setattr(Library, "mint_pdf", lambda *_: pytest.fail("it was minted again"))
    assert ingest("pdf", "idle.pdf", pdf).reason == f"already_delivered as {identify(pdf)}"
    (stored,) = rows("SELECT * FROM okf_parcels JOIN okf_bodies USING (parcel_id)")
    assert (stored["parcel_id"], stored["body"]) == (identify(pdf), BODY)
    assert (stored["source"], stored["batch_date"]) == ("alder-finch", date(2026, 3, 2))
    assert stored["source_sha256"] and "their_own: [1]" in stored["frontmatter"]
    assert value("SELECT count(*) FROM outbox") == 0
    assert find_first_due(tx) is None
    assert gates.parcels_conform(tx).ok and audit(tx, gates.LEDGER).ok


def test_a_parcel_that_comes_after_its_pdf_adds_nothing(ingest, note, value):
    pdf = note()
    assert ingest("pdf", "idle.pdf", pdf).status == "landed"
    assert ingest("parcels", "idle.okf.md", foreign(identify(pdf))).status == "duplicate"
    assert value("SELECT array_agg(parcel_id) FROM okf_parcels") == [identify(pdf)]


@pytest.mark.parametrize("theirs_first", [True, False])
def test_a_post_stands_once_though_the_ids_differ(ingest, post, rows, theirs_first):
    mail = post()
    origin = mint_post(mail, datetime.now(UTC)).fields["origin"]
    theirs = foreign(
        THEIR_POST, source_kind="substack", source_tier="opinion", origin=f"<{origin}>"
    )
    files = [("parcels", "post.md", theirs), ("email", "post.eml", mail)]
    for file in files if theirs_first else files[::-1]:
        assert ingest(*file).status != "refused"
    stored = {row["parcel_id"]: row["status"] for row in rows("TABLE okf_parcels")}
    assert stored[THEIR_POST] == ("stable" if theirs_first else "deprecated")
    assert list(stored.values()).count("stable") == 1


def test_a_parcel_in_viskas_profile_keeps_its_bytes(ingest, post, value):
    data = mint_post(post(), datetime.now(UTC)).to_bytes()
    assert ingest("parcels", "a.okf.md", data).reason is None
    stored = value("SELECT frontmatter || body FROM okf_parcels JOIN okf_bodies USING (parcel_id)")
    assert stored.encode() == data


def test_a_retired_revision_is_skipped_and_a_second_body_refused(ingest):
    retired = foreign(THEIR_POST, "Old.\n", status="deprecated", superseded_by="b.md")
    assert ingest("parcels", "a.md", retired).status == "skipped"
    assert ingest("parcels", "b.md", foreign(THEIR_POST)).status == "landed"
    assert "extractor drift" in ingest("parcels", "c.md", foreign(THEIR_POST, "Other.\n")).reason


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("# Notes\n", "frontmatter"),
        (foreign("42"), "parcel_id"),
        (foreign(THEIR_POST, ""), "body"),
        (foreign(THEIR_POST, report_date="soon"), "report_date"),
    ],
)
def test_what_is_no_parcel_is_refused_by_its_fault(ingest, text, cause):
    receipt = ingest("parcels", "a.okf.md", text)
    assert receipt.status == "refused" and cause in receipt.reason


@pytest.mark.parametrize("spelling", ["jpm", "jp_morgan"])
def test_a_broker_is_one_source_however_it_is_spelled(app, ingest, note, rows, spelling):
    ingest("parcels", "a.okf.md", foreign(THEIR_POST, source=spelling))
    ingest("pdf", "b.pdf", note(broker="J.P. Morgan"))
    assert rows("SELECT DISTINCT source FROM okf_parcels") == [{"source": "j-p-morgan"}]
    assert len(search_parcels(app, Query("idle", ["JPMorgan"]))[0]) == 2


def test_an_exported_parcel_gets_its_figures_from_its_pdf(app, ingest, note, tx):
    pdf, library, now = note(chart=[3, 9, 5]), app.once(research.library), app.now()
    minted = library.mint_pdf(app.blobs.put(pdf), "a.pdf", now, now)
    ingest("parcels", "a.okf.md", minted.parcel.to_bytes())
    assert revising.verify(library, store.read_one(tx, identify(pdf))) == []
    assert ingest("pdf", "a.pdf", pdf).status == "duplicate"
    assert store.read_figures(tx, identify(pdf)) == minted.figures != []
