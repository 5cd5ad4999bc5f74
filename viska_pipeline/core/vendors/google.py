"""The Google service account that Drive and Calendar share."""

from pathlib import Path

from pydantic import Field

from viska_pipeline.core.settings import Section


class GoogleSettings(Section):
    """A Google service account. Share folders and calendars with its address."""

    table = "google"
    key_file: Path | None = Field(None, description="Its JSON key; relative to the home.")
    subject: str | None = Field(None, description="A user to act as, by domain-wide delegation.")
    url: str = Field("https://www.googleapis.com", description="The APIs' base address.")
