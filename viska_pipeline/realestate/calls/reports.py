"""What the CRM says of a call, and what its handlers work with."""

from collections.abc import Callable
from dataclasses import dataclass, field

from viska_pipeline.realestate.calls.settings import CallSettings
from viska_pipeline.realestate.outreach.crm import Called
from viska_pipeline.realestate.outreach.services import Services


@dataclass(frozen=True)
class CallReport:
    call: Called
    ended: bool
    is_voicemail: bool
    """One that they left."""
    name: str
    transcript: str = field(repr=False)


@dataclass(frozen=True)
class CallServices(Services):
    calls: CallSettings
    read_report: Callable[[bytes], CallReport | None]
    fetch_transcript: Callable[[str], str]
    """By the CRM's id for the call."""
