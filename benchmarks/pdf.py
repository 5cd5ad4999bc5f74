"""PDF to stored parcel, beside pymupdf4llm on the same files.

The peer is AGPL and no dependency of Viska: `uv pip install pymupdf4llm` to measure it.
"""

import importlib.util
import random
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path

import psutil

from benchmarks.harness import Figure, new_home, time_command
from viska_pipeline.core.database.db import value
from viska_pipeline.demo.research_samples import make_pdf

PUBLIC = Path(__file__).parent.parent.parent / "shared/data/pdf"
WORDS = """
    freight rates margin demand supply guidance quarter inventory pricing capacity volume
    we expect the of in to and a rose fell above below consensus growth cash flow utilities
    semiconductors refiners backlog orders dividend leverage spread yield estimate risk
""".split()  # noqa: SIM905
# Only its conversion is timed: not its start-up, and it stores nothing.
PEER = """
import sys, time, pymupdf4llm
pymupdf4llm.to_markdown(sys.argv[1], use_ocr=False)
wall, cpu = time.perf_counter(), time.process_time()
pages = sum(len(pymupdf4llm.to_markdown(f, use_ocr=False, page_chunks=True)) for f in sys.argv[1:])
print(pages / (time.perf_counter() - wall), pages / (time.process_time() - cpu))
"""


def invent_note(number):
    """Two to six pages of prose, with a table and a drawn chart."""
    chance = random.Random(number)

    def sentence():
        return " ".join(chance.choices(WORDS, k=chance.randint(8, 22))).capitalize() + "."

    paragraphs = [
        f"# {sentence()[:30]}" if at % 6 == 0 else " ".join(sentence() for _ in range(5))
        for at in range(1, chance.randint(10, 40))
    ]
    table = [["Year", "Sales", "Costs", "Profit"]]
    table += [[str(2018 + n), *(f"{chance.randint(90, 9000):,}" for _ in "abc")] for n in range(9)]
    chart = [chance.randint(20, 90) for _ in range(24)]
    day = date(2026, 1, 1) + timedelta(days=number % 365)
    return make_pdf("Alder & Finch", f"Note {number}", day, paragraphs, table, chart)


def copy_public(number):
    """A comment after the end makes each copy a document of its own."""
    samples = sorted(PUBLIC.glob("*.pdf"))
    return samples[number % len(samples)].read_bytes() + b"\n%% copy %d\n" % number


def postgres_cpu_seconds(app):
    with app.db.connection() as connection:
        server = psutil.Process(value(connection, "SELECT pg_backend_pid()")).parent()
    return sum(sum(process.cpu_times()[:4]) for process in (server, *server.children()))


def compare(work, make, count):
    with new_home() as app:
        (folder := app.home.parent / "pdfs").mkdir()
        files = [folder / f"{number}.pdf" for number in range(count)]
        for number, file in enumerate(files):
            file.write_bytes(make(number))
        before = postgres_cpu_seconds(app)
        timing = time_command(app, "ingest", "pdf", folder)
        cpu_seconds = timing.cpu_seconds + postgres_cpu_seconds(app) - before
        with app.db.connection() as connection:
            assert value(connection, "SELECT count(*) FROM okf_parcels") == count
            counted = (
                "SELECT sum(delta) FROM observability.intake_events WHERE sensor = 'pages_read'"
            )
            pages = int(value(connection, counted))
        rate, cpu_rate = pages / timing.seconds, pages / cpu_seconds
        measured = f"{rate:.0f} pages/s, {cpu_rate:.0f} per CPU second"
        work = f"{work}: {count:,} PDFs of {pages:,} pages to stored parcels"
        if importlib.util.find_spec("pymupdf4llm"):
            peer = subprocess.check_output([sys.executable, "-c", PEER, *files[:7]], text=True)
            peer_rate, peer_cpu_rate = map(float, peer.split()[-2:])
            measured += (
                f"; pymupdf4llm {peer_rate:.1f} and {peer_cpu_rate:.1f}:"
                f" {rate / peer_rate:.0f}x and {cpu_rate / peer_cpu_rate:.0f}x"
            )
            yield Figure(work, measured, "30x pymupdf4llm", rate >= 30 * peer_rate)
        else:
            yield Figure(work, f"{measured}; pymupdf4llm is not installed", "30x pymupdf4llm")
        search = time_command(app, "search", "the", "growth", "or", "state")
        yield Figure(f"`viska search` over those {count:,}", f"{search.seconds:.2f} s")


def measure():
    yield from compare("Invented notes", invent_note, 300)
    if PUBLIC.is_dir():
        yield from compare("Public samples", copy_public, 280)
