"""Draft a first message to each buyer of an approved county. Nothing here can send."""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database, Tx, lock
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Outcome
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.parsing.bodies import Body, Lowered, RowId
from viska_pipeline.core.vendors.llm import Llm, Malformed, Prompt
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.realestate.buyers.bodies import InCounty
from viska_pipeline.realestate.buyers.counties import rules, store
from viska_pipeline.realestate.buyers.counties.proposer import since
from viska_pipeline.realestate.buyers.kinds import MESSENGER
from viska_pipeline.realestate.buyers.ranking.handlers import serve_box
from viska_pipeline.realestate.buyers.settings import DOMAIN, BuyerSettings
from viska_pipeline.realestate.geo.names import place_key
from viska_pipeline.realestate.geo.zips import County

WORKFLOW = MESSENGER.name
PROMPT = Prompt("buyer_first_message", Payer(DOMAIN, WORKFLOW), max_tokens=600)
MAX_CHARACTERS = 2000
_CALLS_AT_ONCE = 4


class FirstMessage(BaseModel):
    message: str = Field(pattern=r"\S")


class DraftStatus(Body):
    draft_id: RowId
    status: Annotated[Literal["draft", "sent", "replied", "dropped"], Lowered]


def require_approval(tx: Tx, county: County) -> None:
    if store.get_status(tx, county) != "approved":
        raise Refused(f"{county} is not approved, so no message is drafted")


@dataclass(frozen=True)
class DraftMessages:
    settings: BuyerSettings
    db: Database
    llm: Llm
    clock: Clock

    def __call__(self, arrival: Arrival) -> Apply:
        county = InCounty.parse(arrival.read()).find(self.settings.home_states)
        with self.db.connection() as connection:
            require_approval(connection, county)
            buyers = store.list_buyers(connection, since(self.settings, self.clock()), county)
            drafted = store.list_drafted(connection)
            box = serve_box(connection, county)
        reachable = list(filter(rules.is_reachable, buyers))
        new = [buyer for buyer in reachable if buyer.person_key not in drafted]
        with ThreadPoolExecutor(_CALLS_AT_ONCE) as pool:
            failures = list(filter(None, pool.map(lambda b: self._draft(b, box, arrival), new)))

        def apply(tx: Tx) -> Outcome:
            ours = store.count_drafts(tx, arrival.id)
            counts = Counter(
                drafted=ours,
                already_drafted=len(reachable) - ours - len(failures),
                failed=len(failures),
                unreachable=len(buyers) - len(reachable),
            )
            counters = {"outreach_requested": 1, "messenger_errors": len(failures)}
            events.count(tx, WORKFLOW, counters, self.clock())
            for failure in failures:
                incident = errors.Incident(DOMAIN, WORKFLOW, "draft", failure, inbox_id=arrival.id)
                errors.report(tx, incident, self.clock())
            return Outcome(+counts, len(buyers))

        return apply

    def _draft(self, buyer: rules.Buyer, box: Mapping[str, Any], arrival: Arrival) -> str | None:
        """Gives the reason for a failure. Each draft is committed as soon as it is paid for."""
        facts = {
            "sender": self.settings.sender_name or None,
            "buyer": buyer.name,
            "comments": [comment[:1000] for comment in buyer.comments],
            "county": str(buyer.county),
            "usual_beds": None if box["status"] == "blocked" else box["beds"],
        }
        try:
            answer = self.llm.ask(PROMPT, facts, FirstMessage, variant=place_key(buyer.county.name))
            message, form = plain(answer.message).strip(), "structured"
        except Malformed as malformed:
            message, form = malformed.text, "prose"
        except Refused as fault:
            return str(fault)
        with self.db.transaction() as tx:
            # The county may have been declined while the model wrote.
            lock(tx, "proposals")
            written = store.add_draft(tx, buyer, message, form, self.clock(), arrival.id)
            store.drop_declined_drafts(tx)
            events.count(tx, WORKFLOW, {"drafts_written": written}, self.clock())
        return None


def mark_draft(tx: Tx, given: DraftStatus, arrival: Arrival) -> Outcome:
    lock(tx, "proposals")
    if not (county := store.get_draft_county(tx, given.draft_id)):
        raise Refused(f"there is no draft {given.draft_id}")
    if given.status == "draft" and store.get_status(tx, county) == "declined":
        raise Refused(f"{county} is declined; approve it under Proposals first")
    store.set_draft_status(tx, given.draft_id, given.status)
    return Outcome({"marked": 1}, answer={"summary": f"Draft {given.draft_id}: {given.status}."})


def reword_draft(tx: Tx, draft_id: int, message: str) -> None:
    message = message.replace("\r\n", "\n").strip()
    if not 0 < len(message) <= MAX_CHARACTERS:
        raise Refused(f"the message must have 1 to {MAX_CHARACTERS:,} characters")
    query = "UPDATE outreach SET message = %s WHERE draft_id = %s AND status = 'draft'"
    if not tx.execute(query, [message, draft_id]).rowcount:
        raise Refused(f"draft {draft_id} is no longer a draft")
