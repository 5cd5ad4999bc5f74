"""Builds the day's brief, queues it for 05:20, and reads the operator's answer to it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import partial

from viska_pipeline.core.clock import day_of
from viska_pipeline.core.database.db import Database, DatabaseDown, Tx, jsonb, lock
from viska_pipeline.core.faults import Refused, ViskaError
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import describe, plain
from viska_pipeline.core.outgoing import alerts, outbox
from viska_pipeline.core.vendors.llm import Llm, Prompt
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.health import readings
from viska_pipeline.health.brief import facts, rules
from viska_pipeline.health.brief.rules import Section
from viska_pipeline.health.incidents import WORKFLOW
from viska_pipeline.health.settings import DOMAIN
from viska_pipeline.health.timetable import DELIVERY, at

Reader = Callable[[Tx, datetime], Sequence[str]]

_PROMPT = Prompt("morning_brief", Payer(DOMAIN, WORKFLOW), max_tokens=300)
_HEALTH: dict[str, Reader] = {
    "Open errors": facts.read_errors,
    "Heartbeats": facts.read_heartbeats,
    "Funding": facts.read_funding,
}
_REALESTATE: dict[str, Reader] = {
    "Funnel": facts.read_funnel,
    "County proposals": facts.read_proposals,
}


@dataclass(frozen=True)
class Composer:
    db: Database
    llm: Llm | None
    channel: str | None
    realestate: bool
    agenda: Reader
    more: Mapping[str, Reader]
    """Sections that only a business's own rules can write."""

    def build(self, now: datetime) -> str:
        """Build today's brief, or rebuild it while it is unsent, and say which."""
        suggested: list[int] = []
        readers = {**self.more, **_HEALTH}
        if self.realestate:
            propose = partial(_propose_cap, suggested, self.channel == "telegram")
            # The cap comes first: it is the one thing that needs an answer.
            readers = {"Import cap": propose, "Agenda": self.agenda, **_REALESTATE, **readers}
        with self.db.connection() as connection:
            sections = [_read(connection, title, read, now) for title, read in readers.items()]
        opening = self._phrase(sections, now)
        day = day_of(now)
        text = rules.render(day, opening, sections)
        with self.db.transaction() as tx:
            lock(tx, "brief")
            earlier = readings.read_brief(tx, day)
            outbox_id = earlier["outbox_id"] if earlier else None
            # A yes agrees to what the operator has read, so that must not change.
            status = outbox.reword(tx, outbox_id, {"text": text}) if outbox_id else "queued"
            if not status:
                return "today's brief has gone out, and stands as it was"
            if outbox_id and outbox.retry(tx, [outbox_id], now):
                status = "queued"
            if self.channel and not outbox_id:
                due = at(day, DELIVERY.times[0])
                lasts = at(day + timedelta(days=1)) - due
                outbox_id = alerts.alert(
                    tx, self.channel, text, key=f"brief:{day}", at=due, lasts=lasts
                )
            tx.execute("DELETE FROM daily_intelligence WHERE brief_date = %s", [day])
            tx.execute(
                "INSERT INTO daily_intelligence VALUES (%s, %s, %s, %s, %s, %s, %s, %s)",
                [
                    *(day, now, jsonb(list(map(asdict, sections))), text, bool(opening)),
                    *(suggested or (None, None)),
                    outbox_id,
                ],
            )
            counts = {
                "briefs_built": 1,
                "brief_errors": sum(section.failed for section in sections),
                "caps_suggested": int(bool(suggested)),
            }
            events.count(tx, WORKFLOW, counts, now)
        if not outbox_id:
            return "built, but no chat is set up to deliver it"
        return "queued for 05:20" if status == "queued" else f"built, but its message is {status}"

    def _phrase(self, sections: Sequence[Section], now: datetime) -> str | None:
        """The brief is whole without this, so a model's failure only costs the opening."""
        if not (self.llm and self.llm.configured):
            return None
        summaries = {each.title: each.lines[0] for each in sections if not each.failed}
        try:
            opening = plain(" ".join(self.llm.write(_PROMPT, summaries).split()))
            if rules.is_faithful(opening, list(summaries.values())):
                return opening
            reason = "the model's opening ran long or made up a figure, and was left out"
        except ViskaError as fault:
            reason = f"the brief has no opening: {fault}"
        incident = errors.Incident(DOMAIN, WORKFLOW, "opening", reason, "warning")
        self.db.call(errors.report, incident, now)
        return None


def _read(connection: Tx, title: str, read: Reader, now: datetime) -> Section:
    try:
        return Section(title, read(connection, now))
    except DatabaseDown:
        raise
    except Exception as fault:
        return Section(title, [f"could not be read ({describe(fault)})"], failed=True)


def _propose_cap(suggested: list[int], can_reply: bool, tx: Tx, now: datetime) -> list[str]:
    if agreed := facts.read_agreed_cap(tx, now):
        return ["agreed already, at {} textable and {} landline".format(*agreed)]
    suggestion = rules.suggest_cap(facts.read_workload(tx, now))
    summary, how = "no suggestion", "Send /cap TEXTABLE LANDLINE"
    if suggestion.numbers:
        suggested += suggestion.numbers
        summary = "{} textable and {} landline suggested".format(*suggested)
        how = "Reply yes to agree, or send /cap with your own two numbers"
    how = how if can_reply else "Agree a cap on the console's Today page (`viska cap`)"
    return [f"{summary}, as {suggestion.reason}", f"{how}. Nothing is imported until you do."]


def read_suggestion(tx: Tx, said_at: datetime, replies_to: int | None) -> tuple[int, int]:
    """The numbers that a yes agrees to: those of today's brief, once the operator has it."""
    brief = readings.read_brief(tx, day_of(said_at))
    own_numbers = "send /cap with two numbers, textable then landline"
    if not brief or brief["delivery"] not in ("sent", "sending", "unknown"):
        raise Refused(f"no brief has been sent today; {own_numbers}")
    if replies_to is not None and replies_to != brief["receipt"].get("message_id"):
        raise Refused("that answers something other than today's brief, so nothing was agreed")
    if brief["suggested_textable"] is None:
        raise Refused(f"today's brief suggests no cap; {own_numbers}")
    return brief["suggested_textable"], brief["suggested_landline"]
