"""What health watches, and when it speaks up."""

from datetime import date
from typing import Annotated

from pydantic import Field, SecretStr

from viska_pipeline.core.settings import Section
from viska_pipeline.health.metrics.rules import Metric

DOMAIN = "health"


class HealthSettings(Section):
    """Metrics, heartbeats, retention and the watchdog."""

    table = "health"
    metrics: dict[str, Metric] = Field({}, description="More metrics for section_health, by key.")
    outside_counters: dict[str, list[str]] = Field(
        {}, description="The categories that each outside workflow posts to /intake-event."
    )
    signed_in_pages: dict[str, str] = Field(
        {}, description="More pages, by name, that the browser must reach without a login."
    )
    probe_seconds: float = Field(45, gt=0, description="How long one heartbeat may take.")
    keep_days: int = Field(
        731, ge=31, le=36500, description="For events, closed incidents and other bookkeeping."
    )
    keep_run_days: int = Field(30, ge=1, le=36500, description="For Dagster's runs and their logs.")
    silence_seconds: float = Field(
        180, ge=45, description="The daemon or the worker has stopped after this long."
    )
    cooldown_minutes: float = Field(
        60, gt=0, le=720, description="The least time between two alerts about one thing."
    )
    ping_url: SecretStr | None = Field(
        None, description="An outside monitor, fetched every five minutes while the worker lives."
    )
    phrase_brief: bool = Field(
        True, description="Let the language model open the brief. It is sent no names or addresses."
    )


class FundingSettings(Section):
    """Vendors' balances. Twilio, CaptainVerify and Tracerfy use their own tables' credentials."""

    table = "funding"
    openrouter_key: SecretStr | None = Field(
        None, description="A management key: only that can read the account's total."
    )
    openrouter_url: str = Field("https://openrouter.ai/api/v1", description="OpenRouter's API.")
    openai_key: SecretStr | None = Field(None, description="An admin key, for OpenAI's costs.")
    openai_url: str = Field("https://api.openai.com/v1", description="OpenAI's API.")
    openai_credit: tuple[date, float] | None = Field(
        None, description="OpenAI reports no balance. Give one as [2026-01-05, 50]: a day, dollars."
    )
    low_usd: float = Field(10, ge=0, description="A balance in dollars is low below this.")
    low_credits: float = Field(200, ge=0, description="The same for a balance in credits.")
    low: dict[str, Annotated[float, Field(ge=0)]] = Field(
        {}, description="A threshold for one vendor, in its own unit."
    )
    high_daily_usd: float = Field(25, gt=0, description="Alert when one vendor's day costs this.")
