"""No word of a PDF is lost, and parcels of an older contract are made again."""

from dataclasses import replace

import pytest

from viska_pipeline.core.parsing.conservation import Conserved, conserve, weigh
from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.fund.research import broker, gates, revising, store
from viska_pipeline.wiring.fund.research.feature import FEATURE, library

PLAIN = "Alder & Finch\r\nRates fell by 12% in the year-\r\nend week.\r\n# 40 30 <b>"
WHOLE = "Rates fell by 12% in the year-end week.\n\n![Chart: 40 30 b](figures/p2-1.png)"
PAGE = Page(2, "", WHOLE, plain=PLAIN, left_out="Alder & Finch")


@pytest.mark.parametrize("markdown", [WHOLE, WHOLE.replace("fell by", "fe llby")])
def test_a_page_may_omit_its_running_header_and_move_labels_to_a_figure(markdown):
    page = replace(PAGE, markdown=markdown)
    assert conserve(page) == (page, False, weigh(markdown))


@pytest.mark.parametrize(
    "fault",
    [{"markdown": WHOLE.replace(word, "")} for word in ("fell", "12", "30")]
    + [{"markdown": WHOLE.replace("12", "13")}, {"left_out": ""}],
)
def test_a_page_that_lost_a_word_is_converted_the_plain_way(fault):
    page, plainly, letters = conserve(replace(PAGE, **fault))
    assert plainly
    assert page.markdown == (
        "Alder & Finch\nRates fell by 12% in the year-\nend week.\n\\# 40 30 \\<b>"
        "\n\n![Figure on page 2](figures/p2-1.png)"
    )
    assert weigh(page.markdown) >= letters


def test_the_parcel_names_its_plain_pages(ingest, note, tx, monkeypatch):
    monkeypatch.setattr(broker, "conserve", lambda page: conserve(replace(page, markdown="Idle")))
    ingest("pdf", "a.pdf", note())
    [stored] = store.read_current(tx)
    assert stored.parcel.meta["plain_pages"] == [1]
    assert "carriers have begun" in stored.parcel.body
    verdict = gates.words_are_conserved(tx)
    assert (verdict.ok, "1 were converted the plain way" in verdict.reason) == (True, True)


def test_a_stored_page_that_lacks_words_blocks_until_it_is_revised(
    ingest, note, app, tx, run, monkeypatch
):
    def lose(page):
        cut = replace(page, markdown=page.markdown.replace("sixth", "", 1))
        return Conserved(cut, False, conserve(page).letters)

    with monkeypatch.context() as patch:
        patch.setattr(broker, "conserve", lose)
        ingest("pdf", "a.pdf", note())
    [stored] = store.read_current(tx)
    assert f"{stored.parcel_id}: page 1 lost words" in gates.words_are_conserved(tx).reason
    assert not run("apply_pdf").ok
    revising.revise(app.once(library), stored.parcel_id)
    assert gates.words_are_conserved(tx).ok


def test_one_command_revises_what_an_older_converter_made(ingest, note, post, app, viska, tx):
    def ask_doctor():
        return next(finding for finding in FEATURE.doctor(app) if finding.name == "parcels")

    shelf = app.once(library)
    object.__setattr__(shelf, "pdf_contract", "viska-pdf/1")
    for title in ("One", "Two", "Gone"):
        ingest("pdf", f"{title}.pdf", note(f"Note {title}"))
    object.__setattr__(shelf, "pdf_contract", broker.CONTRACT)
    ingest("pdf", "new.pdf", note("Already new"))
    ingest("email", "a.eml", post())
    before = {each.parcel.fields["title"]: each for each in store.read_current(tx)}
    gone = app.blobs.path(before["Note Gone"].source_sha256)
    original = gone.read_bytes()
    gone.unlink()
    assert "made 3 of them: run `viska parcel revise --all`" in ask_doctor().detail

    done = viska("parcel", "revise", "--all")
    assert (done.returncode, "2 of 3 parcels" in done.stdout) == (1, True)
    assert f"{before['Note Gone'].parcel_id}: its stored bytes have vanished" in done.stdout
    app.blobs.put(original)
    steps = []
    revising.revise_due(shelf, 2, lambda *step: steps.append(step))
    assert steps == [(0, 1), (1, 1)]
    assert ask_doctor().state == "ok"

    for title, old in before.items():
        first, *later = store.read_revisions(tx, old.document_id)
        assert (first.parcel_id, first.text) == (old.parcel_id, old.text)
        expected = [broker.CONTRACT] if title.startswith("Note") else []
        assert [each.parcel.contract for each in later] == expected
