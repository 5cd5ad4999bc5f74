"""Reads a PDF, a scan or plain text into filings, with a second reading where one is worth it."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from viska_pipeline.core.faults import Refused, Transient, Waiting
from viska_pipeline.core.parsing.documents import Page, ScanReader
from viska_pipeline.core.vendors.llm import Image, Llm
from viska_pipeline.realestate.filings.reading import vision
from viska_pipeline.realestate.filings.reading.extraction import Paper, Types
from viska_pipeline.realestate.filings.reading.packets import split
from viska_pipeline.realestate.filings.reading.script import join, transcribe
from viska_pipeline.realestate.filings.records import Filing
from viska_pipeline.realestate.filings.sources.registry import Hint

FRONT_PAGES = 4
MAX_TEXT_BYTES = 5 * 2**20
"""Filings: a packet of plain text."""
_SIGNATURES = (b"II*\0", b"MM\0*", b"\x89PNG", b"\xff\xd8\xff")
# Long text is laid out a sheet at a time, each ending at a form feed or an empty line if it can.
_SHEET = re.compile(r"[^\f]{8000,16000}?\n\n|[^\f]{16000}[^\f\n]{0,4000}|[^\f]+")
_CHECKED = ("owner_name", "stated_address", "amount_cents")


def is_document(path: Path, name: str) -> bool:
    """A file that is named as one counts too, so that a damaged scan is recorded as an error."""
    with path.open("rb") as file:
        start = file.read(1024)
    named = name.lower().endswith((".pdf", ".tif", ".tiff", ".png", ".jpg", ".jpeg"))
    return named or b"%PDF-" in start or start.startswith(_SIGNATURES)


def extract(pages: Sequence[Page], types: Types, hint: Hint, today: date) -> Filing:
    """What the rules find in one document, at one reading."""
    return Paper([join(map(transcribe, pages))], types, hint, today).write()


def list_pages_to_check(paper: Paper) -> list[int]:
    """Of a scanner's text layer: the pages with a value that is said once, or all if one lacks."""
    pages = paper.readings[0].pages
    layered = [page.number for page in pages if page.is_scan and page.ocr_confidence is None]
    if not layered or paper.title.is_other:
        return []
    filing = paper.write()
    if filing.doubts or not _suffices(filing):
        return layered[:FRONT_PAGES]
    chosen = ((field, clue) for field in _CHECKED if (clue := paper.choices[field].clue))
    once = {
        clue.spots[0].page.number
        for field, clue in chosen
        if sum(other.value == clue.value for other in paper.clues[field]) < 2
    }
    return [number for number in layered if number in once]


def _is_typed(filing: Filing, hint: Hint) -> bool:
    """A notice of which little can be read waits for review, and is not refused as no notice."""
    return bool(filing.evidence) and filing.doc_type not in (None, hint.doc_type)


def _suffices(filing: Filing) -> bool:
    located = filing.stated_address or filing.legal_description or filing.parcel_id
    return bool(filing.release or (filing.doc_type and filing.owner_name and located))


@dataclass(frozen=True)
class DocumentFilings:
    reader: ScanReader
    llm: Llm
    draw: Callable[[Path, Sequence[int]], list[Image]]
    """Pictures of the pages with these numbers."""
    types: Types

    def read(self, path: Path, hint: Hint, today: date) -> tuple[list[Filing], int]:
        """The file's filings, and how many times the vision model answered."""
        try:
            pages = self.reader.read(path).pages
        except Refused as fault:
            return [Filing("text").set_aside("error", str(fault))], 0
        filings, calls = [], 0
        for paper in self._read_again(path, list(split(pages, self.types, hint, today))):
            filing = paper.write()
            settled = _suffices(filing) and not filing.doubts
            if self.llm.sees and filing.pages and (filing.is_scanned or not settled):
                try:
                    filing = self._look(path, paper, filing.pages)
                    calls += 1
                except (Transient, Waiting):
                    if not _suffices(filing):
                        raise
                except Refused as fault:
                    if not _suffices(filing):
                        filing.set_aside("error", f"the vision model: {fault}")
            filings.append(filing)
        return filings, calls

    def read_text(self, path: Path, hint: Hint, today: date) -> list[Filing]:
        """The notices in a text file. Any other file has none."""
        from bs4 import UnicodeDammit

        if path.stat().st_size > MAX_TEXT_BYTES:
            return []
        decoded = UnicodeDammit(path.read_bytes(), user_encodings=["utf-8", "windows-1252"])
        text = unicodedata.normalize("NFC", decoded.unicode_markup or "")
        pages = [Page(1, part, "") for part in _SHEET.findall(text.replace("\r\n", "\n"))]
        filings = [paper.write() for paper in split(pages, self.types, hint, today)]
        told = (
            f.parties or f.legal_description or f.stated_address or f.release or _is_typed(f, hint)
            for f in filings
        )
        return filings if any(told) else []

    def _read_again(self, path: Path, papers: list[Paper]) -> list[Paper]:
        wanted = list(map(list_pages_to_check, papers))
        numbers = sorted({number for each in wanted for number in each})
        again = {}
        # Without Tesseract, or where it fails, the text layer is the only reading.
        with suppress(Waiting, Refused):
            again = {page.number: page for page in self.reader.read_again(path, numbers).pages}
        # A page that several notices share cannot be dealt out to them a second time.
        homes = [page.number for paper in papers for page in paper.readings[0].pages]
        for at, (paper, own) in enumerate(zip(papers, wanted, strict=True)):
            if pages := [again[n] for n in own if n in again and homes.count(n) == 1]:
                papers[at] = replace(
                    paper, readings=[*paper.readings, join(map(transcribe, pages))]
                )
        return papers

    def _look(self, path: Path, paper: Paper, pages: list[int]) -> Filing:
        images = self.draw(path, pages[:FRONT_PAGES])
        question = {"types": list(self.types), "county": paper.hint.county}
        return vision.combine(
            self.llm.ask(vision.PROMPT, question, vision.Seen, images=images), paper
        )
