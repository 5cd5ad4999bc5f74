"""What the bodies of several routes share."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator, Field

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.bodies import Body
from viska_pipeline.realestate.geo import zips


def _real_zip(typed: str) -> str:
    try:
        return zips.require_county_of(typed)[0]
    except Refused as fault:
        raise ValueError(str(fault)) from None


RealZip = Annotated[str, AfterValidator(_real_zip)]


class InCounty(Body):
    county: str = Field(min_length=1)
    state: str | None = None

    def find(self, home_states: Sequence[str]) -> zips.County:
        return zips.require_county(self.county, self.state, home_states)
