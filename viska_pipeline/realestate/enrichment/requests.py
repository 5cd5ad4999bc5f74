"""What the operator asks of the prep queue and of a listing batch, and the leads that it names."""

import time
from datetime import timedelta
from typing import Annotated, Literal

from pydantic import ConfigDict, Field

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.parsing.bodies import Body
from viska_pipeline.realestate.leads.history import find_leads
from viska_pipeline.realestate.leads.records import LeadId

MAX_NAMED = 1000
"""Skip traces and listings: leads named in one request."""
TURN_SECONDS = 240
CONTINUES = "continues in the next run"

Miss = Literal[
    "error",
    "error_in_answer",
    "blocked",
    "no_match",
    "phone_invalid",
    "not_owner",
    "unusable",
    "sent",
]
FAULTS: tuple[Miss, ...] = ("error", "error_in_answer", "blocked")


class Selection(Body):
    """With no lead named, the best are taken first. A misspelt field must not spend on them all."""

    model_config = ConfigDict(extra="forbid")

    limit: int | None = Field(None, ge=1, le=10**7, description="The most leads to take.")
    lead_ids: list[LeadId] | None = Field(None, max_length=MAX_NAMED)
    addresses: list[Annotated[str, Field(max_length=300, pattern=r"^[^\x00]*$")]] | None = Field(
        None, max_length=MAX_NAMED
    )

    def find_named(self, tx: Tx) -> list[int] | None:
        if self.lead_ids is None and self.addresses is None:
            return None
        named = []
        for field, wanted in (("lead_ids", self.lead_ids), ("addresses", self.addresses)):
            for position, each in enumerate(wanted or (), 1):
                found = find_leads(tx, str(each))
                if len(found) != 1:
                    raise Refused(f"entry {position} of {field} matches {len(found)} leads, not 1")
                named += found
        return named


class PrepRequest(Selection):
    action: Literal["start", "stop", "retry", "backfill"] = "start"
    outcomes: list[Miss] = Field(list(FAULTS), description="Which misses a retry asks about again.")


class BatchRequest(Selection):
    """A named lead is checked whatever its door and however fresh its status."""


class Turn:
    """Long work gives way every few minutes, so that no run outlives its allowance."""

    def __init__(self, seconds: float | None = None) -> None:
        self._ends = time.monotonic() + (TURN_SECONDS if seconds is None else seconds)

    @property
    def is_over(self) -> bool:
        return time.monotonic() > self._ends

    def give_way(self) -> None:
        if self.is_over:
            raise Waiting(CONTINUES, timedelta(seconds=2))
