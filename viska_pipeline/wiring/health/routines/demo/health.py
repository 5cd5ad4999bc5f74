"""Health looks back over everything else, and writes the morning brief."""

from datetime import timedelta

from viska_pipeline.bootstrap.backups import rotation
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.demo.simulators.billing import BillingSimulator
from viska_pipeline.demo.simulators.openrouter import OpenRouterSimulator
from viska_pipeline.demo.simulators.telegram import TelegramSimulator
from viska_pipeline.demo.stage import Chapter, Stage
from viska_pipeline.health import incidents, readings
from viska_pipeline.wiring.health.funding.feature import track
from viska_pipeline.wiring.health.routines.feature import fill_section_health


def _spend(stage: Stage) -> None:
    billing, now = stage.vendor(BillingSimulator), stage.app.now()
    for days_ago, usage in zip(range(6, 0, -1), (74.9, 77.3, 81.0, 82.4, 85.2, 88.1), strict=True):
        stage.clock.set(now - timedelta(days=days_ago))
        billing.total_usage = usage
        track(stage.app)
    stage.clock.set(None)
    billing.total_usage = 91.6
    stage.run("funding")
    stage.say(f"Telegram: {stage.vendor(TelegramSimulator).texts[-1]}")


def _fail(stage: Stage) -> None:
    for batch in (17, 18, 19):
        message = f"the printer refused batch {batch}"
        stage.post("/report-error", {"workflow": "mail-house", "node": "print", "message": message})
    (incident,) = stage.app.db.call(incidents.read_incidents, domain="outside")
    stage.say(f"{incident['occurrences']} reports from an outside script fold into one incident.")


def _brief(stage: Stage) -> None:
    stage.vendor(OpenRouterSimulator).script(
        "morning_brief", lambda facts: f"First, funding: {facts['Funding'].partition(' (')[0]}."
    )
    stage.run("heartbeats")
    stage.run("morning_brief")
    fill_section_health(stage.app)
    with stage.app.db.connection() as connection:
        gauges = readings.read_gauges(connection, stage.app.now())
        brief = readings.read_brief(connection)
    moving = sum(bool(gauge["last_30_days"]) for gauge in gauges)
    stage.say(f"section_health holds {len(gauges)} metrics; {moving} have moved. See: viska health")
    for line in filter(None, brief["text"].splitlines() if brief else ()):
        stage.say(f"| {line}")


def _back_up(stage: Stage) -> None:
    _, saved = rotation.take(stage.app)
    if saved.faults:
        raise ViskaError(f"the demo's backup is not whole: {saved.faults[0]}")
    stage.say(
        f"The night's backup, with {len(saved.files)} stored files, is written and read back."
    )


def _look_back(stage: Stage) -> None:
    _spend(stage)
    _fail(stage)
    _brief(stage)
    _back_up(stage)


CHAPTER = Chapter(
    900,
    "health",
    "Health and the morning brief",
    (BillingSimulator, OpenRouterSimulator, TelegramSimulator),
    after=_look_back,
)
