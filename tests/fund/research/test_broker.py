from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.documents import Document, Figure, Page
from viska_pipeline.fund.research.broker import mint_report
from viska_pipeline.fund.research.conformance import find_faults
from viska_pipeline.fund.research.parcel import find_figure_paths, identify

ID = identify(b"pdf")
RECEIVED = datetime(2026, 3, 9, tzinfo=UTC)


def mint(text="", markdown="Words.", origin="note.pdf", brokers=None, **facts):
    document = Document((Page(1, text, markdown),), **facts)
    return mint_report(document, ID, origin, RECEIVED, brokers=brokers)[0]


@pytest.mark.parametrize(
    ("text", "origin", "source"),
    [
        ("Alder & Finch | Equity Research  2 March 2026", "a.pdf", "alder-finch"),
        ("Nordvik Securities\nIdle ships", "a.pdf", "nordvik"),
        ("BofA GLOBAL RESEARCH", "a.pdf", "bank-of-america"),
        ("Idle ships\n© 2026 Morgan Stanley", "a.pdf", "morgan-stanley"),
        ("Idle ships", "/Current/JPM/a.pdf", "j-p-morgan"),
        ("Idle ships", "GS_freight_weekly.pdf", "goldman-sachs"),
        ("Idle ships", "/Current/A&F/a.pdf", "alder-finch"),
        ("Nordvik | Equity Research\nMorgan Stanley: a good year", "Morgan Stanley.pdf", "nordvik"),
        ("Goldman Sachs has a good year", "a.pdf", "unknown"),
        ("North America Equity Research", "/Current/March/msci.pdf", "unknown"),
    ],
)
def test_the_broker_is_whoever_signs(text, origin, source):
    assert mint(text, origin=origin, brokers={"Alder & Finch": ["A&F"]}).fields["source"] == source


@pytest.mark.parametrize(
    ("text", "origin", "published"),
    [
        ("2 March 2026", "a.pdf", "2026-03-02"),
        ("Alder  MARCH 2ND, 2026", "a.pdf", "2026-03-02"),
        ("Mon, Sept. 7, 2026 | 06:00", "a.pdf", "2026-09-07"),
        ("02-Mar-2026", "a.pdf", "2026-03-02"),
        ("2026-03-02", "a.pdf", "2026-03-02"),
        ("27.02.2026", "a.pdf", "2026-02-27"),
        ("2/27/2026", "a.pdf", "2026-02-27"),
        ("", "freight_20260302.pdf", "2026-03-02"),
        ("02/03/2026", "a.pdf", None),
        ("31 February 2026", "a.pdf", None),
        ("The company will report its full-year results on 14 May 2026", "a.pdf", None),
    ],
)
def test_the_date_is_read_but_never_guessed(text, origin, published):
    assert mint(text, origin=origin).fields.get("published") == published


def test_an_undated_note_has_the_day_on_which_the_pdf_was_made():
    parcel = mint(created_at=datetime(2026, 1, 5, tzinfo=UTC))
    assert date.fromisoformat(parcel.fields["published"]) == date(2026, 1, 5)


@pytest.mark.parametrize(
    ("markdown", "stated", "title"),
    [
        ("## Sector\n\n# Idle ships\n\nWords.", None, "Idle ships"),
        ("# Nordvik Securities\n\n## Idle ships\n\nWords.", None, "Idle ships"),
        ("# Idle ships\n\nWords.", "Microsoft Word - draft 3.docx", "Idle ships"),
        ("Words.", "Freight weekly", "Freight weekly"),
        ("## 5.1 Results\n\nWords.", None, "note"),
    ],
)
def test_the_title(markdown, stated, title):
    assert mint(markdown=markdown, title=stated).fields["title"] == title


def test_figures_are_tied_to_their_page_and_their_parcel():
    chart = Page(2, "", "![Chart](figures/p2-1.png)", (Figure("p2-1.png", b"png"),), 0.9)
    parcel, [(_, path, _)] = mint_report(Document((Page(1, "", ""), chart)), ID, "a.pdf", RECEIVED)
    assert find_figure_paths(parcel.body) == [path] == [f"figures/{ID[5:]}-p2-1.png"]
    assert parcel.fields["media"] == [{"url": path, "page": 2}]
    assert (parcel.meta["page_count"], parcel.meta["ocr_pages"]) == (2, [2])


def test_blank_pages_are_refused():
    with pytest.raises(Refused, match="empty"):
        mint(markdown="")


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")))
def test_any_text_gives_a_conformant_parcel(text):
    assert find_faults(mint(text, f"# {text}\n\n{text}").to_bytes()) == []
