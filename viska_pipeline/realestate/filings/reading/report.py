"""What a scraper answers with, or posts to `/write`."""

from datetime import date
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError, field_validator
from pydantic_core.core_schema import ValidatorFunctionWrapHandler


class Report(BaseModel):
    source: str | None = Field(None, description="Such as travis-lis-pendens.")
    county: str | None = Field(None, description="For the rows that name none.")
    doc_type: str | None = Field(None, description="For the rows that name none.")
    rows: list[Any] | None = Field(None, description="Index rows, under the clerk's headers.")
    status: Literal["ok", "blocked", "failed"] = "ok"
    reason: str | None = Field(None, description="Why it was blocked, or failed.")
    first: date | None = Field(None, alias="from", description="The first day searched.")
    last: date | None = Field(None, alias="to", description="The last day searched.")
    total: int | None = Field(None, description="How many results the portal said there were.")
    capped: bool = Field(False, description="The portal cut the results short.")
    notice: str | None = Field(None, description="The portal's own words about its results.")

    @field_validator("first", "last", mode="wrap")
    @classmethod
    def _keep_only_a_day(cls, given: Any, read: ValidatorFunctionWrapHandler) -> Any:
        """A scraper may mean something else by these keys, and its rows still count."""
        try:
            return read(given) if isinstance(given, str) else None
        except ValidationError:
            return None
