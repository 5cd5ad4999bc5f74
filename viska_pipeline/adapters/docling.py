"""A Docling server as the converter: submit, poll, fetch the result."""

import base64
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from viska_pipeline.adapters.http import Vendor, reading
from viska_pipeline.core.faults import Refused, Transient, Waiting
from viska_pipeline.core.parsing.conservation import count_owed, count_words
from viska_pipeline.core.parsing.documents import Document, Figure, Page, escape_markup

_PAGE_BREAK = "<!-- viska page break -->"
_IMAGE = re.compile(r"!\[[^\]\n]*\]\(data:image/(png|jpeg);base64,([A-Za-z0-9+/=]+)\)")
_WORD = re.compile(r"\w+")
_OPTIONS = {
    "to_formats": "md",
    # A server with artifact storage would otherwise answer with download links.
    "target_type": "inbody",
    "image_export_mode": "embedded",
    "md_page_break_placeholder": _PAGE_BREAK,
}


class DoclingReader(Vendor):
    """The local reader still goes first: it names a bad file's fault, and reads the masthead."""

    def __init__(
        self, url: str, api_key: str | None, local: Callable[[Path], Document], max_seconds: float
    ) -> None:
        super().__init__("Docling", url, 60, headers={"X-Api-Key": api_key} if api_key else {})
        self._local = local
        self._max_seconds = max_seconds

    def __call__(self, path: Path) -> Document:
        document = self._local(path)
        with reading("Docling"):
            parts = self._convert(path).replace("\0", "").split(_PAGE_BREAK)
        if len(parts) > len(document.pages):
            raise Refused(f"Docling gave {len(parts)} pages for a PDF of {len(document.pages)}")
        written = _place(parts, document.pages)
        pages = [_fill(page, written.get(page.number, "")) for page in document.pages]
        return replace(document, pages=tuple(_add_dropped(pages)))

    def _convert(self, path: Path) -> str:
        files = {"files": ("document.pdf", path.read_bytes(), "application/pdf")}
        response = self.send("POST", "/v1/convert/file/async", data=_OPTIONS, files=files)
        if response.status_code in (401, 403):
            raise Waiting("the Docling server refuses the API key")
        task = self.decode(self.check(response))
        deadline, pause = time.monotonic() + self._max_seconds, 0.05
        while task["task_status"] in ("pending", "started"):
            if time.monotonic() > deadline:
                raise Transient(f"Docling did not finish in {self._max_seconds:g} seconds")
            time.sleep(pause)
            pause = min(2 * pause, 3)
            response = self.send("GET", f"/v1/status/poll/{task['task_id']}")
            if response.status_code == 404:
                raise Transient("the Docling server lost the task, as it does when it restarts")
            task = self.decode(self.check(response))
        if task["task_status"] != "success":
            raise Refused("Docling could not convert it")
        result = self.json("GET", f"/v1/result/{task['task_id']}")
        if result["status"] != "success":
            raise Refused(f"Docling's conversion ended as {result['status']}")
        return str(result["document"]["md_content"] or "")


def _place(parts: list[str], pages: Sequence[Page]) -> dict[int, str]:
    """Docling marks no break for a page on which no item starts, and numbers none."""
    placed, at, spare = {}, 0, len(pages) - len(parts)
    for part in parts:
        opening = set(_WORD.findall(_IMAGE.sub("", part)[:1000]))
        fits = [
            (len(opening.intersection(_WORD.findall(page.text))), bool(page.markdown))
            for page in pages[at : at + spare + 1]
        ]
        skipped = fits.index(max(fits))
        placed[pages[at + skipped].number] = part
        at, spare = at + skipped + 1, spare - skipped
    return placed


def _fill(page: Page, markdown: str) -> Page:
    figures: list[Figure] = []

    def keep(image: re.Match[str]) -> str:
        name = f"p{page.number}-{len(figures) + 1}.{image[1]}"
        figures.append(Figure(name, base64.b64decode(image[2])))
        return f"![Figure on page {page.number}](figures/{name})"

    written = _IMAGE.sub(keep, markdown).strip()
    return replace(page, markdown=written, figures=tuple(figures))


def _add_dropped(pages: list[Page]) -> Iterator[Page]:
    """Docling leaves out margins and a chart's labels. Such lines follow its text."""
    spare: Counter[str] = Counter()
    for page in pages:
        owed, written = count_owed(page), count_words(page.markdown)
        # It puts the whole of a paragraph on the page where that starts.
        carried = (owed - written) & spare
        lost, spare = owed - written - carried, written - owed
        lines = []
        for line in page.text.split("\n"):
            if (words := count_words(line)) & lost:
                lines.append(escape_markup(line))
                lost -= words
        yield replace(
            page,
            markdown="\n\n".join([page.markdown, *lines]).strip(),
            left_out=" ".join([page.left_out, *carried.elements()]),
        )
