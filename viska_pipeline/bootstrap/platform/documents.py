"""The one reader of PDFs and scans, which both businesses share."""

import shutil
from typing import TYPE_CHECKING

from pydantic import Field

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.settings import Section

if TYPE_CHECKING:
    from viska_pipeline.adapters.documents.reader import LocalReader


class DocumentSettings(Section):
    """Reading PDFs and scans."""

    table = "documents"
    workers: int | None = Field(None, ge=1, description="Files read at once. Unset, one per core.")
    max_seconds: float = Field(
        600,
        gt=0,
        description="A file that takes longer is refused. Each scanned page starts the time anew.",
    )
    max_megabytes: int = Field(2048, gt=0, description="So is one that takes more memory.")


def local_reader(app: App) -> "LocalReader":
    from viska_pipeline.adapters.documents.reader import LocalReader

    limits = app.section(DocumentSettings)
    return LocalReader(limits.workers, limits.max_seconds, limits.max_megabytes)


def _doctor(app: App) -> list[Finding]:
    if shutil.which("tesseract"):
        return [Finding("ocr", "ok", "scanned pages are read with Tesseract")]
    return [Finding("ocr", "missing", "install Tesseract to read scanned pages")]


FEATURE = Feature(sections=(DocumentSettings,), doctor=_doctor)
