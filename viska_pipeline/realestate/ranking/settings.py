"""The weights of the two scores."""

from typing import Annotated

from pydantic import BaseModel, Field, field_validator

from viska_pipeline.core.settings import Section

WORKFLOW = "ranking"

Points = Annotated[int, Field(ge=0, le=100)]

_SIGNALS = {
    "foreclosure": 50,
    "lis_pendens": 45,
    "probate": 40,
    "tax_delinquent": 35,
    "divorce": 30,
    "federal_tax_lien": 25,
    "inherited": 25,
    "state_tax_lien": 20,
    "abstract_of_judgment": 20,
    "code_case": 20,
    "mechanics_lien": 15,
    "lien": 15,
    "vacant": 15,
    "fsbo": 15,
    "absentee": 5,
}


class Weights(BaseModel):
    signals: dict[str, Points] = Field(
        _SIGNALS,
        description="Motivation for each kind of filing or list. Those you leave out keep these "
        "points. A new name matches the filing type, and any list, of that name.",
    )
    other_filing: Points = Field(15, description="Motivation for a filing type not named above.")
    stacking: Points = Field(10, description="The most that each further signal adds.")
    stacking_limit: Points = Field(20, description="The most that further signals add together.")
    recency: Points = Field(15, description="For a filing within 30 days; half within 90.")
    auction: Points = Field(20, description="For an auction within 30 days; half within 60.")
    equity: Points = Field(15, description="For equity of 50% or more; half from 20%.")
    tier_a: Points = Field(55, description="The least motivation of A1-LP and A2.")
    tier_b: Points = Field(35, description="The least motivation of B.")
    tier_c: Points = Field(15, description="The least motivation of C.")

    beds: Points = Field(30, description="The weight of bedrooms in the fit.")
    baths: Points = Field(25, description="The weight of bathrooms.")
    sqft: Points = Field(15, description="The weight of living area.")
    year_built: Points = Field(10, description="The weight of the year built.")
    lot_sqft: Points = Field(5, description="The weight of the lot.")
    price: Points = Field(15, description="The weight of the price.")
    least_known: int = Field(
        40, ge=1, description="With less weight than this to judge by, the fit is UNKNOWN."
    )
    strong_fit: Points = Field(80, description="The least fit that is STRONG.")
    fair_fit: Points = Field(50, description="Below this, a miss on beds or baths is WEAK.")

    @field_validator("signals")
    @classmethod
    def _keep_the_rest(cls, given: dict[str, int]) -> dict[str, int]:
        return _SIGNALS | {"_".join(name.lower().split()): each for name, each in given.items()}


class ScoringSettings(Section, Weights):
    """How leads are scored. A change rescores every lead in the next run."""

    table = "scoring"
