"""Verifies an email address, and repairs it in place. The lead keeps the rest of its record."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from email_validator import EmailNotValidError, validate_email
from pydantic import ConfigDict, Field

from viska_pipeline.core.database.db import Tx, rows
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.incoming import inbox
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.outgoing import outbox
from viska_pipeline.core.parsing.bodies import Body
from viska_pipeline.core.vendors.paid import Bought, Payer
from viska_pipeline.realestate.enrichment.providers import Services
from viska_pipeline.realestate.enrichment.rules import suggest_email
from viska_pipeline.realestate.enrichment.settings import CaptainVerifySettings
from viska_pipeline.realestate.enrichment.vendors import EmailVerdict, EmailVerifier
from viska_pipeline.realestate.leads import routing, store
from viska_pipeline.realestate.leads.contacts import Email, read_emails
from viska_pipeline.realestate.leads.intake import add_records
from viska_pipeline.realestate.leads.records import LeadRecord, Source

KIND = WORKFLOW = "emailverify"
_ANSWER_STANDS, _CHANGE_LASTS = timedelta(days=1), timedelta(days=30)
# What each outcome makes of the address that was asked about.
_STATUS: dict[str, Literal["valid", "risky", "invalid"] | None] = {
    "verified": "valid",
    "risky": "risky",
    "repaired": "invalid",
    "invalid": "invalid",
    "unknown": None,
}


class EmailRequest(Body):
    model_config = ConfigDict(str_to_lower=True, str_max_length=320)

    email: str = Field(pattern=r"^[^\x00]+@[^\x00]+$", description="An address that a lead has.")
    bounced: bool = Field(False, description="Mail to it has bounced: never use it again.")
    new_email: str | None = Field(None, description="A correction, which is verified first.")


def queue_repair(tx: Tx, email: str, now: datetime, event_id: str | None = None) -> int:
    """Queue an address that has bounced for repair, and give the inbox id."""
    return queue_request(tx, EmailRequest(email=email, bounced=True), now, event_id)


def queue_request(tx: Tx, request: EmailRequest, now: datetime, event_id: str | None = None) -> int:
    """A bounce is suppressed at once, however long its repair has to wait."""
    with tx.transaction():
        if request.bounced:
            routing.suppress(tx, [request.email], "bounce", "a bounce", now)
        events.count(tx, WORKFLOW, {"email_repair_requests": 1}, now)
        body = request.model_dump_json().encode()
        return inbox.add(tx, inbox.envelope(KIND, now, body=body, event_id=event_id, name=KIND))


def is_well_formed(email: str) -> bool:
    try:
        validate_email(email, check_deliverability=False)
    except EmailNotValidError:
        return False
    return read_emails(email) == [email]


@dataclass(frozen=True)
class EmailRepair:
    services: Services
    settings: CaptainVerifySettings
    verifier: EmailVerifier | None

    def handle(self, arrival: Arrival) -> Apply:
        request = EmailRequest.parse(arrival.read())
        email, now = request.email, self.services.clock()
        with self.services.db.connection() as tx:
            holders = rows(tx, "select * from lead_emails where email = %s", [email])
            if not holders:
                return lambda tx: Outcome(status="skipped", reason="no lead has that address")
            if store.load_suppressions(tx, [email])[email] - {"bounce"}:
                reason = "that address is suppressed, so no other is sought"
                return lambda tx: Outcome(status="skipped", reason=reason)
            if not is_well_formed(email):
                # This much is known without a vendor, so it does not wait for one.
                with tx.transaction():
                    routing.suppress(tx, [email], "bounce", "a malformed address", now)
            outcome, new_email = self._judge(tx, request)

        def apply(tx: Tx) -> Outcome:
            self._write(tx, holders, outcome, new_email, arrival.id)
            return Outcome({outcome: len(holders)})

        return apply

    def _judge(self, tx: Tx, request: EmailRequest) -> tuple[str, str | None]:
        """The outcome, and the address that takes this one's place. Only `valid` is a repair."""
        email = request.email
        verdict = self._verify(email)
        is_bad = verdict.result == "invalid" or bool(store.load_suppressions(tx, [email])[email])
        guesses = (verdict.did_you_mean, suggest_email(email)) if is_bad else ()
        for guess in dict.fromkeys(each.lower() for each in (request.new_email, *guesses) if each):
            if guess == email or not is_well_formed(guess) or store.load_suppressions(tx, [guess]):
                continue
            if self._verify(guess).result == "valid":
                return "repaired", guess
        if is_bad:
            return "invalid", None
        return "verified" if verdict.result == "valid" else verdict.result, None

    def _verify(self, email: str) -> EmailVerdict:
        if not is_well_formed(email):
            return EmailVerdict(result="invalid")
        if not (verifier := self.verifier):
            raise Waiting(f"set {self.settings.wanted()}", timedelta(hours=6))
        cost = self.settings.cost_usd
        answer = self.services.paid.call(
            self.settings.budget,
            Payer("realestate", WORKFLOW),
            email,
            lambda: Bought(verifier.verify(email).model_dump(), cost),
            estimate_usd=cost,
            max_age=_ANSWER_STANDS,
        )
        return EmailVerdict(**answer)

    def _write(
        self, tx: Tx, holders: list[dict[str, Any]], outcome: str, new: str | None, inbox_id: int
    ) -> None:
        now, records = self.services.clock(), []
        for holder in holders:
            whose = holder["person"], holder["relation"]
            emails = [Email(holder["email"], *whose, _STATUS[outcome])]
            emails += [Email(new, *whose, "valid")] if new else []
            records.append(LeadRecord(lead_id=holder["lead_id"], emails=emails))
            tx.execute(
                "insert into email_repairs"
                " (lead_id, email, outcome, new_email, checked_at, inbox_id)"
                " values (%s, %s, %s, %s, %s, %s)",
                [holder["lead_id"], holder["email"], outcome, new, now, inbox_id],
            )
        if outcome != "unknown":
            add_records(tx, records, Source("/emailverify", inbox_id), now)
        if new:
            _tell_crm(tx, holders[0]["email"], new, now)
        events.count(tx, WORKFLOW, {"emails_repaired": int(outcome == "repaired")}, now)


def _tell_crm(tx: Tx, old: str, new: str, now: datetime) -> None:
    query = "SELECT contact_id, crm_id FROM contacts WHERE email = %s AND crm_id IS NOT NULL"
    change = {"old": old, "new": new}
    changes = [
        (f"readdress:{c['contact_id']}:{now.isoformat()}", f"contact:{c['contact_id']}", c | change)
        for c in rows(tx, query, [old])
    ]
    outbox.add_many(tx, "crm-email", changes, now, now + _CHANGE_LASTS)
