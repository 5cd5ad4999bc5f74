"""What the handlers of calls work with."""

from collections.abc import Callable
from dataclasses import dataclass

from viska_pipeline.realestate.calls.reports import CallReport
from viska_pipeline.realestate.calls.settings import CallSettings
from viska_pipeline.realestate.outreach.services import Services


@dataclass(frozen=True)
class CallServices:
    outreach: Services
    """The database, the clock, the CRM, the language model and the operator's channel."""
    settings: CallSettings
    read_report: Callable[[bytes], CallReport | None]
    fetch_transcript: Callable[[str], str]
    """By the CRM's id for the call."""
