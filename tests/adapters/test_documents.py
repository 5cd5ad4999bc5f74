import io
import re
import textwrap
from datetime import date
from pathlib import Path

import psutil
import pytest
from PIL import Image

from viska_pipeline.adapters.documents.reader import LocalReader
from viska_pipeline.adapters.documents.worker import read_file
from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.parsing.conservation import conserve
from viska_pipeline.demo.research_samples import draw_text, make_pdf, make_scan, write_pdf

PROSE = "Freight rates fell for a sixth week, and the carriers have begun to idle their ships."
TABLE = [["Year", "Sales", "Margin"], ["2025", "1,200", "11.5%"], ["2026", "1,340", "12.0%"]]
DAY = date(2026, 3, 2)
NOTE = make_pdf("Alder & Finch", "Idle ships", DAY, [PROSE, "# Outlook", PROSE * 3], TABLE)
CORPUS = Path("../shared/data/pdf")


@pytest.fixture
def save(tmp_path):
    def save(content):
        path = tmp_path / f"{len(content)}.bin"
        path.write_bytes(content)
        return path

    return save


def test_headings_and_tables_survive(save):
    [page] = read_file(save(NOTE)).pages
    assert "# Idle ships\n" in page.markdown
    assert "# Outlook\n" in page.markdown
    assert "| 2026 | 1,340 | 12.0% |" in page.markdown
    assert page.text.startswith("Alder & Finch | Equity Research  2 March 2026\n")
    assert (page.ocr_confidence, page.figures) == (None, ())


def test_a_drawn_chart_becomes_a_figure_on_its_page(save):
    pdf = make_pdf("Alder", "Idle ships", DAY, [PROSE * 4] * 12, chart=[30, 50, 40, 90])
    first, second = read_file(save(pdf)).pages
    [figure] = second.figures
    assert first.figures == ()
    assert second.markdown.endswith("![Chart: 90 60 30 0](figures/p2-1.png)")
    assert Image.open(io.BytesIO(figure.image)).convert("L").getextrema()[0] < 100


def test_bars_are_a_chart_but_a_shaded_table_is_not(save):
    labels = "".join(draw_text(75, 400 + 30 * n, str(10 * n), 7) for n in range(4))
    bars = "".join(f"{100 + 40 * n} 400 20 {h} re f\n" for n, h in enumerate([40, 90, 60, 75]))
    rows = "".join(
        f"0.9 g 70 {396 + 20 * n} 300 16 re f 0 g\n"
        + "".join(draw_text(75 + 100 * c, 400 + 20 * n, str(n * 7 + c)) for c in range(3))
        for n in range(5)
    )
    chart, table = read_file(save(write_pdf([labels + bars, rows]))).pages
    assert (len(chart.figures), len(table.figures)) == (1, 0)


def test_a_pie_is_a_chart(save):
    slices = (
        "0.3 g 300 400 m 360 400 l 360 433 333 460 300 460 c f\n"
        "0.6 g 300 400 m 300 460 l 267 460 240 433 240 400 c 240 367 267 340 300 340 c f\n"
        "0.8 g 300 400 m 300 340 l 333 340 360 367 360 400 c f 0 g\n"
    )
    shares = [(355, 450, "25%"), (215, 400, "50%"), (355, 345, "25%")]
    [page] = read_file(save(write_pdf([slices + "".join(draw_text(*s) for s in shares)]))).pages
    assert page.markdown == "![Chart: 25% 50% 25%](figures/p1-1.png)"


def test_row_labels_stay_with_their_numbers_across_a_wide_gap(save):
    prose = "".join(draw_text(40, 740 - 13 * n, PROSE[:44], 9) for n in range(14))
    side = "".join(draw_text(330, 740 - 13 * n, PROSE[40:], 9) for n in range(14))
    labels = ["USD m", "Revenue", "EBITDA", "Free cash flow", "Capital spending"]
    table = "".join(
        draw_text(x, 500 - 14 * n, text, 8)
        for n, label in enumerate(labels)
        for x, text in [(40, label), *((340 + 70 * c, f"{n + 2}0{c}5") for c in range(3))]
    )
    [page] = read_file(save(write_pdf([prose + side + table]))).pages
    assert "| Free cash flow | 5005 | 5015 | 5025 |" in page.markdown


def draw_lines(x, y, lines, step=13, **style):
    return "".join(draw_text(x, y - step * n, line, **style) for n, line in enumerate(lines))


def read_markdown(save, *drawings):
    return [page.markdown for page in read_file(save(write_pdf(drawings))).pages]


LONG = " ".join([PROSE] * 4)
LINES = textwrap.wrap(LONG, 62)


def test_a_rating_box_and_contacts_stay_apart_from_the_prose(save):
    contacts = draw_lines(20, 700, ["Ida Venn", "+1 555 0100", "Otto Brandt"], size=8)
    labels = draw_lines(430, 700, ["Stock Rating", "Industry View", "Target price"], size=8)
    values = draw_lines(530, 700, ["Underweight", "Cautious", "US$40.00"], size=8)
    caption = draw_text(430, 640, "Rating", 8) + draw_text(430, 622, "Sell", 18)
    [page] = read_markdown(save, labels + contacts + draw_lines(100, 700, LINES) + values + caption)
    rows = ["| Stock Rating | Underweight |", "| Target price | US$40.00 |", "| Rating | Sell |"]
    assert {LONG, "Otto Brandt", *rows} <= set(page.split("\n"))


def test_a_tight_table_keeps_its_figures_apart_and_its_long_label_whole(save):
    def draw_row(y, *cells):
        return "".join(draw_text(260 + 47 * n, y, cell) for n, cell in enumerate(cells))

    labels = ["Total assets", "Proceeds from disposals of plant and", "other equipment", "Debt"]
    figures = ["1,780,995", "2,038,986", "2,346,251"]
    rows = "".join(draw_row(y, *figures) for y in (700, 674, 661))
    [page] = read_markdown(save, draw_lines(72, 700, labels) + rows)
    whole = [labels[0], " ".join(labels[1:3]), labels[3]]
    assert re.findall(r"^\| (.*) \|$", page, re.M) == [" | ".join([x, *figures]) for x in whole]


def test_short_columns_are_read_in_turn(save):
    left, right = LINES[:2], LINES[2:4]
    drawing = "".join(
        draw_text(30, 700 - 12 * n, left[n], 9) + draw_text(320, 700 - 12 * n, right[n], 9)
        for n in range(2)
    )
    assert read_markdown(save, drawing) == [f"{' '.join(left)}\n\n{' '.join(right)}"]


def test_a_bold_lead_in_does_not_cut_its_sentence(save):
    drawing = draw_lines(72, 700, LINES[:2], bold=True) + draw_lines(72, 674, LINES[2:])
    assert read_markdown(save, drawing) == [LONG]


def test_wide_spaces_in_justified_prose_make_no_table(save):
    stretched = f"14 Tw {draw_text(72, 674, 'and so were 40 more of them')} 0 Tw "
    [page] = read_markdown(
        save, draw_lines(72, 700, LINES[:2]) + stretched + draw_lines(72, 661, LINES[2:])
    )
    assert page == " ".join([*LINES[:2], "and so were 40 more of them", *LINES[2:]])


def test_a_running_header_is_kept_once_and_nothing_else_is_dropped(save):
    def draw(number, top):
        margins = draw_text(72, 770, top) + draw_text(72, 20, f"Page {number} of 3")
        return margins + draw_text(72, 400, PROSE)

    drawings = [draw(1, "Alder"), draw(2, "Alder"), draw(3, "Sales rose 3%")]
    pages = read_file(save(write_pdf(drawings))).pages
    assert [page.markdown for page in pages] == [
        f"Alder\n\n{PROSE}\n\nPage 1 of 3",
        PROSE,
        f"Sales rose 3%\n\n{PROSE}",
    ]
    assert "Alder" in pages[1].text
    assert not any(conserve(page).plainly for page in pages)


def test_a_page_printed_sideways_is_read_level(save):
    assert read_markdown(save, f"0 1 -1 0 612 0 cm {draw_lines(72, 400, LINES)}") == [LONG]


@pytest.mark.corpus
@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ("p01", r"\| Target price \| US\$40.00 \|"),
        ("p02", r"\| Stock Rating \| Underweight \|"),
        ("p05", r"The quarter does not .* harder to tell\. Orders .* autumn\."),
        ("p07", r"The trustees .* accounts and\n\nagreed .* months\."),
        ("p08", r"Otto Brandt\n[\s\d+]+\nWexcombe sold [^|\n]{900,} fixed costs\."),
        ("p09", r"We expect the fourth .{300,} to \$52 from \$44\."),
    ],
)
def test_each_known_fault_of_layout_is_mended(shared, case, expected):
    [path] = (shared / "cases/research").glob(f"{case}-*.pdf")
    [page] = read_file(path).pages
    assert re.search(f"^{expected}$", page.markdown, re.MULTILINE)
    assert not conserve(page).plainly


def test_printed_markup_stays_text(save):
    pdf = write_pdf([draw_text(72, 500, "See <script>x</script> ![a](figures/b.png) now")])
    [page] = read_file(save(pdf)).pages
    assert not re.search(r"(?<!\\)<|\]\(", page.markdown)


def test_a_long_file_keeps_every_page(save):
    words = [f"{'abcdefghij'[n % 10] * (n // 10 + 2)} ships" for n in range(230)]
    pages = read_file(save(write_pdf([draw_text(72, 400, word) for word in words]))).pages
    assert [(page.number, page.text) for page in pages] == list(enumerate(words, start=1))


@pytest.mark.parametrize(("file_format", "degrees"), [("PDF", 4), ("TIFF", 180)])
def test_a_crooked_scan_is_read_by_ocr(save, file_format, degrees):
    note = make_pdf("Alder", "Idle ships", DAY, [PROSE])
    [page] = read_file(save(make_scan(note, file_format, degrees))).pages
    assert "fell for a sixth week" in page.text
    assert page.ocr_confidence > 0.7


def test_a_scanned_form_keeps_each_label_with_its_value(save):
    pairs = [
        ("Borrower:", "Ada Quill"),
        ("Lender:", "First Harbor Bank"),
        ("Trustee:", "Omar Reed"),
    ]
    form = "".join(
        draw_text(72, 600 - 30 * n, label, 12) + draw_text(330, 600 - 30 * n, name, 12)
        for n, (label, name) in enumerate(pairs)
    )
    [page] = read_file(save(make_scan(write_pdf([form]), degrees=2))).pages
    assert [line.split() for line in page.text.split("\n")] == [" ".join(p).split() for p in pairs]


def test_a_pasted_exhibit_in_typeset_research_is_a_figure_and_needs_no_ocr(save, monkeypatch):
    monkeypatch.setenv("PATH", "")
    picture = "q 520 0 0 680 40 40 cm BI /W 2 /H 1 /BPC 8 /CS /G ID az EI Q "
    path = save(write_pdf([draw_text(72, 400, PROSE), draw_text(72, 740, "Our model") + picture]))
    _, page = read_file(path, for_markdown=True).pages
    assert (page.markdown, page.sheet) == (
        "Our model\n\n![Figure on page 2](figures/p2-1.jpg)",
        None,
    )
    with pytest.raises(Waiting):
        read_file(path)


def test_a_scan_waits_for_tesseract(save, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Waiting, match="install Tesseract"):
        read_file(save(make_scan(NOTE)))


LOCK = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{'ab' * 32}>/U<{'cd' * 32}>>>/ID[<01><01>]"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (b"", "empty"),
        (NOTE[:-400], "truncated"),
        (NOTE + b"9 0 obj\n<</Length", "truncated"),
        (write_pdf([""], trailer=LOCK), "encrypted"),
        (b"%PDF-1.4\nnonsense\n%%EOF", "damaged"),
        (b"<html>Sign in</html>", "not a PDF"),
        (write_pdf([""] * 3001), "3,001 pages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_refused_with_its_reason(save, content, reason):
    with pytest.raises(Refused, match=reason):
        read_file(save(content))


@pytest.mark.parametrize(
    ("limit", "reason"), [({"max_seconds": 0.05}, "0.05 seconds"), ({"max_megabytes": 5}, "5 MB")]
)
def test_a_file_past_a_cap_is_refused(save, limit, reason):
    slow = make_pdf("Alder", "Long", DAY, [PROSE * 5] * 3000)
    with pytest.raises(Refused, match=reason):
        LocalReader(**limit).read(save(slow))


def test_one_worker_serves_good_and_bad_files_and_then_ends(save):
    before = set(psutil.Process().children())
    reader = LocalReader()
    with pytest.raises(Refused, match="empty"):
        reader.read(save(b""))
    assert reader.read(save(NOTE)) == read_file(save(NOTE))
    [worker] = set(psutil.Process().children()) - before
    reader.close()
    assert not worker.is_running()


@pytest.mark.corpus
def test_chart_labels_stay_out_of_the_table_beside_them():
    [page] = read_file(CORPUS / "ag-energy-round-up-2017-02-24.pdf").pages
    assert len(page.figures) == 3
    assert "| Minnesota | 1.38 - 1.48 | 1.40 - 1.49 | 1.28 - 1.35 |" in page.markdown
    assert "| Chicago | unq | 34.50 | 30.50 |" in page.markdown
    assert not re.search(r"^\|.* 2\.40 ", page.markdown, re.MULTILINE)


@pytest.mark.corpus
def test_each_printed_row_is_a_row_with_its_total_last():
    [page] = read_file(CORPUS / "background-checks.pdf").pages
    rows = [line.strip("|").split("|") for line in page.markdown.split("\n") if line[:2] == "| "]
    numbers = [[int(re.sub(r"\D", "", cell) or 0) for cell in row[1:]] for row in rows[1:]]
    assert len(numbers) == 56  # the last is the totals
    assert all(len(row) == 24 and sum(row[:-1]) == row[-1] for row in numbers)


@pytest.mark.corpus
def test_a_spread_is_read_one_side_at_a_time():
    [page] = read_file(CORPUS / "table_mislabeled_as_picture.pdf").pages
    assert re.findall(r"^(2\d)\. ", page.markdown, re.MULTILINE) == list(map(str, range(23, 29)))
