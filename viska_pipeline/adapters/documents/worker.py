"""The worker process: a path comes in on standard input, and a document or a fault goes out."""

import contextlib
import gc
import os
import pickle
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from viska_pipeline.adapters.documents.ocr import read_image_file
from viska_pipeline.adapters.documents.pdf import read_pdf
from viska_pipeline.adapters.documents.scans import read_again
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.parsing.documents import Document

MAX_FILE_BYTES = 300 * 2**20


def read_file(path: Path, again: Sequence[int] = (), for_markdown: bool = False) -> Document:
    """With `again`, only those pages of a PDF, by OCR."""
    size = path.stat().st_size
    if not size:
        raise Refused("the file is empty")
    if size > MAX_FILE_BYTES:
        raise Refused(f"the file is larger than {MAX_FILE_BYTES // 2**20} MB")
    content = path.read_bytes()
    if again:
        return read_again(content, again)
    is_pdf = b"%PDF-" in content[:1024]
    return read_pdf(content, for_markdown) if is_pdf else read_image_file(content)


def serve() -> None:
    # A page is thousands of short-lived objects with no cycles, which the collector would rescan.
    gc.freeze()
    gc.set_threshold(100_000)
    # Whatever a native library prints must stay out of the answers.
    with os.fdopen(os.dup(1), "wb") as answers:
        os.dup2(2, 1)
        while True:
            arguments, max_seconds = pickle.load(sys.stdin.buffer)
            # The alarm ends the process even inside native code, and even with its parent gone.
            signal.setitimer(signal.ITIMER_REAL, max_seconds, max_seconds)
            answer: Document | ViskaError
            try:
                answer = read_file(*arguments)
            except ViskaError as fault:
                answer = fault
            except FileNotFoundError:
                answer = Refused("its stored bytes have vanished: bring the file in again")
            signal.setitimer(signal.ITIMER_REAL, 0)
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    with contextlib.suppress(EOFError, BrokenPipeError):
        serve()
