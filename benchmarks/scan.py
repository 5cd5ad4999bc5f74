"""A scanned page, beside one bare pass of Tesseract over the same pixels."""

import os
import subprocess
import tempfile
from datetime import date
from pathlib import Path

import pypdfium2

from benchmarks.harness import Figure, scaled
from viska_pipeline.adapters.documents.worker import read_file
from viska_pipeline.demo.filing_samples import notice_of_sale, typeset


def _cpu(do):
    before = sum(os.times()[:4])
    do()
    return sum(os.times()[:4]) - before


def measure():
    notice = notice_of_sale("Ann Lee", "Lot 4, Block B, Plum Creek", date(2026, 9, 1), "2026090501")
    full_page = pypdfium2.PdfDocument(typeset(notice * 3))[0]
    picture = full_page.render(scale=250 / 72).to_pil().convert("L")
    one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}
    with tempfile.TemporaryDirectory() as folder:
        bare, scanned = Path(folder, "page.pgm"), Path(folder, "page.pdf")
        picture.save(bare)
        picture.save(scanned, resolution=250)
        command = ["tesseract", bare, "stdout", "-l", "eng"]

        def read():
            assert "TRUSTEE" in read_file(scanned).pages[0].text

        def read_bare():
            subprocess.run(command, env=one_thread, capture_output=True, check=True)

        turns = [(_cpu(read), _cpu(read_bare)) for _ in range(scaled(3))]
    ours, peer = map(min, zip(*turns, strict=True))
    measured = f"{ours:.1f} CPU s ({ours / peer:.2f}×)"
    yield Figure("A scanned page", measured, "1.2×", ours <= 1.2 * peer, f"Tesseract: {peer:.1f}")
