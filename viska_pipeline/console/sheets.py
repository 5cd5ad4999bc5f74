"""A spreadsheet as a download."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from viska_pipeline.adapters.sheets import write_sheet


def send_sheet(name: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> FileResponse:
    """Written whole before it is sent, so that a fault cannot pass for a short list."""
    folder = tempfile.TemporaryDirectory(prefix="viska-export-")
    write_sheet(path := Path(folder.name, name), headers, rows)
    return FileResponse(path, filename=name, background=BackgroundTask(folder.cleanup))
