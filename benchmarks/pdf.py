"""PDF to stored parcel, beside pymupdf4llm on the same files, by CPU seconds.

BENCH_PDFS names a folder of real research. Without it, invented and public PDFs stand in.
The peer is AGPL and no dependency of Viska: install it in an environment of its own, and name that
environment's Python in BENCH_PEER_PYTHON.
"""

import json
import os
import random
import subprocess
import tempfile
from datetime import date, timedelta
from pathlib import Path

import psutil

from benchmarks.harness import Figure, new_home, time_command
from viska_pipeline.core.database.db import rows, value
from viska_pipeline.demo.research_samples import make_pdf
from viska_pipeline.fund.research.conformance import split_parcel
from viska_pipeline.fund.research.parcel import identify

PUBLIC = Path(__file__).parent.parent.parent / "shared/data/pdf"
WORDS = """
    freight rates margin demand supply guidance quarter inventory pricing capacity volume
    we expect the of in to and a rose fell above below consensus growth cash flow utilities
    semiconductors refiners backlog orders dividend leverage spread yield estimate risk
""".split()  # noqa: SIM905
PEER_PAGES = 100
# Only its conversion is timed: not its start-up, and it stores nothing and does no OCR.
PEER = """
import json, sys, time, pymupdf4llm
sample, spent = json.load(sys.stdin), {}
pymupdf4llm.to_markdown(next(iter(sample)), pages=[0], use_ocr=False)
for file, pages in sample.items():
    started = time.process_time()
    pymupdf4llm.to_markdown(file, pages=pages, use_ocr=False)
    spent[file] = time.process_time() - started
print(json.dumps(spent))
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


def ingest(files):
    """Pages per CPU second, with workers, OCR and Postgres, and each file's `source_meta`."""
    with new_home() as app:
        before = postgres_cpu_seconds(app)
        timing = time_command(app, "ingest", "pdf", *files)
        cpu_seconds = timing.cpu_seconds + postgres_cpu_seconds(app) - before
        with app.db.connection() as connection:
            stored = rows(connection, "SELECT parcel_id, frontmatter FROM okf_parcels")
    metas = {row["parcel_id"]: split_parcel(row["frontmatter"].encode()).meta for row in stored}
    read = {str(file): metas[identify(Path(file).read_bytes())] for file in files}
    return sum(meta["page_count"] for meta in metas.values()) / cpu_seconds, read


def time_peer(metas, count):
    """Each file's pages in a seeded sample, and the CPU seconds that they took."""
    if not (python := os.environ.get("BENCH_PEER_PYTHON")):
        return {}
    pages = [(file, at) for file, meta in metas.items() for at in range(meta["page_count"])]
    sample = {}
    for file, at in sorted(random.Random(1).sample(pages, min(count, len(pages)))):
        sample.setdefault(file, []).append(at)
    printed = subprocess.check_output([python, "-c", PEER], input=json.dumps(sample), text=True)
    spent = json.loads(printed.splitlines()[-1])
    return {file: (len(sample[file]), seconds) for file, seconds in spent.items()}


def compare(work, rate, metas, peer, goal):
    pages = sum(meta["page_count"] for meta in metas.values())
    scanned = sum(len(meta.get("ocr_pages", ())) for meta in metas.values())
    work = f"{work}: {len(metas):,} PDFs of {pages:,} pages, {scanned:,} by OCR, to stored parcels"
    measured, wanted = f"{rate:.0f} pages per CPU second", f"{goal}× pymupdf4llm"
    if not (timed := [peer[file] for file in metas if file in peer]):
        return Figure(work, f"{measured}; BENCH_PEER_PYTHON is not set", wanted)
    sampled, seconds = map(sum, zip(*timed, strict=True))
    ratio = rate * seconds / sampled
    measured += f", {ratio:.0f}× pymupdf4llm's {sampled / seconds:.2f} on {sampled} of them"
    return Figure(work, measured, wanted, ratio >= goal)


def measure_real(folder):
    files = sorted(file for file in folder.rglob("*") if file.suffix.lower() == ".pdf")
    assert files, f"{folder} holds no PDF"
    rate, metas = ingest(files)
    peer = time_peer(metas, PEER_PAGES)
    yield compare("Real research, every page", rate, metas, peer, 10)
    if typeset := [file for file, meta in metas.items() if "ocr_pages" not in meta]:
        yield compare("Real research, text pages", *ingest(typeset), peer, 30)


def measure_made(work, make, count):
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.pdf") for number in range(count)]
        for number, file in enumerate(files):
            file.write_bytes(make(number))
        rate, metas = ingest(files)
        return compare(work, rate, metas, time_peer(metas, PEER_PAGES // 4), 30)


def measure():
    if folder := os.environ.get("BENCH_PDFS"):
        yield from measure_real(Path(folder))
        return
    yield measure_made("Invented notes", invent_note, 300)
    if PUBLIC.is_dir():
        yield measure_made("Public samples", copy_public, 280)
