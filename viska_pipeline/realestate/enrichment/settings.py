"""The prep queue, listing checks, and the vendors behind them."""

from typing import ClassVar, Literal

from pydantic import Field, SecretStr

from viska_pipeline.core.settings import Section
from viska_pipeline.core.vendors.paid import Budget

Provider = Literal["tracerfy", "batchdata", "trace_service", "csv"]

_CRON = r"^\S+( \S+){4}$"
_COST = "What your plan charges for one answer, in dollars."
_BUDGET = "The most to spend in a day, in dollars."
_URL = "The API's address."


class PrepSettings(Section):
    """The queue of leads that await a contact."""

    table = "prep"
    providers: list[Provider] = Field(
        ["tracerfy", "batchdata", "trace_service", "csv"],
        description="Tried in this order, skipping any that is not set up; csv is always last.",
    )
    schedule: str | None = Field(
        None, pattern=_CRON, description="A cron line, in Chicago time, that starts the queue."
    )
    ask_again_days: int = Field(
        90, ge=1, le=3650, description="How long a provider's answer about a lead stands."
    )
    csv_rows: int = Field(1000, ge=1, description="The most leads in one round-trip file.")


class ListingSettings(Section):
    """Checks of whether a house is on the MLS."""

    table = "listings"
    fresh_days: int = Field(30, ge=1, le=3650, description="A batch rechecks an older status.")
    intake_leads: int = Field(
        50, ge=0, description="The most new leads that one run checks, best first; 0 for none."
    )
    schedule: str | None = Field(
        None, pattern=_CRON, description="A cron line, in Chicago time, that starts a batch."
    )


class Metered(Section):
    """A vendor with a price and a daily budget."""

    needs: ClassVar[tuple[str, ...]]
    cost_usd: float = Field(0, ge=0, description=_COST)
    daily_budget_usd: float = Field(10, ge=0, description=_BUDGET)

    @property
    def budget(self) -> Budget:
        return Budget(self.table, self.daily_budget_usd, f"{self.table}.daily_budget_usd")

    @property
    def is_set(self) -> bool:
        return all(getattr(self, name) for name in self.needs)

    @classmethod
    def wanted(cls) -> str:
        return " and ".join(f"{cls.table}.{name}" for name in cls.needs)


class TracerfySettings(Metered):
    """Skip tracing by Tracerfy."""

    table = "tracerfy"
    needs = ("token",)
    token: SecretStr | None = Field(None, description="An API token.")
    cost_usd: float = Field(0.10, ge=0, description=_COST)
    url: str = Field("https://tracerfy.com", description=_URL)


class BatchDataSettings(Metered):
    """Skip tracing by BatchData."""

    table = "batchdata"
    needs = ("token",)
    token: SecretStr | None = Field(None, description="An API token.")
    cost_usd: float = Field(0.10, ge=0, description=_COST)
    url: str = Field("https://api.batchdata.com/api", description=_URL)


class _OwnService(Metered):
    needs = ("url",)
    url: str | None = Field(None, description="Where to post each house; see docs/vendors.md.")
    token: SecretStr | None = Field(None, description="Sent as a bearer token.")
    timeout_seconds: float = Field(90, gt=0, description="How long one answer may take.")


class TraceServiceSettings(_OwnService):
    """Skip tracing by a service of your own."""

    table = "trace_service"


class ListingServiceSettings(_OwnService):
    """Listing status from a service of your own. It is asked before RentCast."""

    table = "listing_service"


class RentCastSettings(Metered):
    """Listing status and comparables from RentCast."""

    table = "rentcast"
    needs = ("api_key",)
    api_key: SecretStr | None = Field(None, description="An API key.")
    cost_usd: float = Field(0.20, ge=0, description=_COST)
    daily_budget_usd: float = Field(5, ge=0, description=_BUDGET)
    url: str = Field("https://api.rentcast.io/v1", description=_URL)


class TwilioSettings(Metered):
    """Twilio, for the line type of a number."""

    table = "twilio"
    needs = ("account_sid", "auth_token")
    account_sid: str | None = Field(None, description="The account's SID.")
    auth_token: SecretStr | None = Field(None, description="The account's token.")
    cost_usd: float = Field(0.008, ge=0, description=_COST)
    daily_budget_usd: float = Field(2, ge=0, description=_BUDGET)
    url: str = Field("https://api.twilio.com", description="The account API's address.")
    lookup_url: str = Field("https://lookups.twilio.com", description="The Lookup API's address.")


class CaptainVerifySettings(Metered):
    """CaptainVerify, for whether an email address takes mail."""

    table = "captainverify"
    needs = ("api_key",)
    api_key: SecretStr | None = Field(None, description="An API key.")
    cost_usd: float = Field(0.007, ge=0, description=_COST)
    daily_budget_usd: float = Field(2, ge=0, description=_BUDGET)
    url: str = Field("https://api.captainverify.com", description=_URL)
