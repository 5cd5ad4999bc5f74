"""Browsing with the operator's own sessions: its settings, and how it ends at a closed door."""

import re
from pathlib import Path

from pydantic import Field

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.settings import Section

CHALLENGE_WORDS = re.compile(
    r"verify(?:ing)? (?:that )?you(?: are|'re) (?:a )?human|human verification|not a robot"
    r"|checking your browser|just a moment|unusual traffic|access denied|press (?:&|and) hold",
    re.IGNORECASE,
)
LOGIN_WORDS = re.compile(
    r"(?:sign|log) ?in to (?:continue|search|view)|(?:must|please) (?:sign|log) ?in"
    r"|session has (?:expired|timed out)",
    re.IGNORECASE,
)
# A wall says little. A long page that uses the same words is someone's content.
WALL_CHARACTERS = 1500


class BrowserSettings(Section):
    """The browser that `viska login` signs in to, and that scheduled pulls then use."""

    table = "browser"
    chromium: Path | None = Field(None, description="The program. Unset, it is found on PATH.")
    profile: Path = Field(Path("browser"), description="Its profile folder; relative to the home.")
    headless: bool = Field(True, description="Show no window during scheduled work.")
    timeout_seconds: float = Field(30, gt=0, description="How long a page or a click may take.")


class Blocked(Refused):
    """A login page or a bot challenge stood where the content should be. Only a person can help."""
