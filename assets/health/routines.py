"""Health's own tables."""

from datetime import timedelta

import dagster as dg

from assets.realestate.footprints import VERDICT_READS
from assets.tables import DAILY, MONDAY_TO_SATURDAY, Table, tables_of
from resources.app import list_resources
from resources.health.funding import VendorBilling
from resources.platform.llm import LanguageModel
from viska_pipeline.bootstrap.app import App
from viska_pipeline.health.incidents import VIEWS
from viska_pipeline.health.settings import DOMAIN
from viska_pipeline.wiring.health.funding.feature import track
from viska_pipeline.wiring.health.heartbeats.feature import take_heartbeats
from viska_pipeline.wiring.health.routines.feature import (
    build_brief,
    close_days,
    fill_section_health,
)

step = tables_of(DOMAIN, DOMAIN)
_EVENTS = "observability.counted_events"
_INCIDENTS = "obsidian_error_handler"
_BRIEF_READS = {
    "health": ["daily_rollups", _EVENTS, _INCIDENTS, "heartbeats", "funding", "funding_state"],
    "realestate": [
        *("leads", "lead_phones", "proposals", "proposer_runs"),
        *("call_outcomes", "crm_imports", "import_caps"),
        *("bookings", "deal_deadlines", *VERDICT_READS),
    ],
    "fund": [
        "trading.statements",
        "trading.pulls",
        "trading.accounts",
        "trading.statement_sections",
    ],
}

records = step(
    "health_records",
    Table(_EVENTS, "One row per event, with its amount.", ["observability.intake_events"]),
    *(Table(f"{name}_error", f"One row per {name} incident.", [_INCIDENTS]) for name in VIEWS),
    Table("pulses", "One row each for the worker and the daemon: its last sign of life."),
    Table("sql_audit", "One row per statement given to viska sql or the SQL endpoint."),
    Table("sql_roles", "One row per unprivileged role that runs those statements."),
)

gauges = step(
    "gauges",
    Table(
        "section_health",
        "One row per metric: today, 7 days and 30 days.",
        [_EVENTS],
        fresh=timedelta(hours=3),
    ),
    work=fill_section_health,
)

closed_days = step(
    "closed_days",
    Table(
        "daily_rollups",
        "One row per closed day, with each metric's value.",
        [_EVENTS],
        fresh=DAILY,
    ),
    work=close_days,
    own_schedule=True,
)

_PROBES = [
    Table("probe_results", "One row per credential or signed-in page: its last probe."),
    Table(
        "heartbeats",
        "One row per probe, shown as stale once old.",
        ["probe_results"],
        fresh=MONDAY_TO_SATURDAY,
    ),
]

balances = step(
    "balances",
    Table(
        "funding",
        "One snapshot per vendor and reading.",
        ["paid_calls"],
        fresh=timedelta(hours=12),
    ),
    Table("funding_state", "One row per vendor: ok, low or empty.", ["funding"]),
    work=track,
    own_schedule=True,
    uses=[VendorBilling],
)


def define(app: App) -> dg.Definitions:
    reads = sorted(
        {each for name in app.settings.businesses for each in _BRIEF_READS.get(name, ())}
    )
    brief = Table(
        "daily_intelligence",
        "One row per morning brief.",
        reads,
        fresh=MONDAY_TO_SATURDAY,
        writes=["daily_rollups"],
    )
    briefing = step("brief", brief, work=build_brief, own_schedule=True, uses=[LanguageModel])
    vendors = [each for each in list_resources(app) if each.probed]
    probes = step("probes", *_PROBES, work=take_heartbeats, uses=vendors, own_schedule=True)
    return dg.Definitions(assets=[briefing, probes])
