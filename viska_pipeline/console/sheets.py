"""Downloads: a spreadsheet, or a stored file."""

import mimetypes
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from viska_pipeline.adapters.sheets import write_sheet
from viska_pipeline.core.faults import NotFound
from viska_pipeline.core.storage.blobs import Blobs

# A browser shows these without running anything in them.
_SHOWN = ("application/pdf", "image/png", "image/jpeg")


def send_sheet(name: str, headers: Sequence[str], rows: Iterable[Sequence[Any]]) -> FileResponse:
    """Written whole before it is sent, so that a fault cannot pass for a short list."""
    folder = tempfile.TemporaryDirectory(prefix="viska-export-")
    write_sheet(path := Path(folder.name, name), headers, rows)
    return FileResponse(path, filename=name, background=BackgroundTask(folder.cleanup))


def send_stored(blobs: Blobs, name: str = "", digest: str = "") -> FileResponse:
    if not (digest and blobs.exists(digest)):
        raise NotFound("that document is not stored")
    kind = mimetypes.guess_type(name)[0]
    return FileResponse(
        blobs.path(digest),
        filename=name,
        media_type=kind if kind in _SHOWN else "application/octet-stream",
        content_disposition_type="inline" if kind in _SHOWN else "attachment",
        # The pages' policy would stop the browser's own PDF viewer.
        headers={"Content-Security-Policy": "script-src 'none'; frame-ancestors 'none'"},
    )
