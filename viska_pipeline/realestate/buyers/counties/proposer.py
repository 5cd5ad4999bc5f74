"""Propose counties. A proposal starts nothing: only the operator approves one."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AliasChoices, ConfigDict, Field, model_validator

from viska_pipeline.core.database.db import Tx, lock
from viska_pipeline.core.incoming.arrivals import Arrival, Outcome
from viska_pipeline.core.monitoring import events
from viska_pipeline.core.parsing.bodies import Body, Lowered, Note
from viska_pipeline.realestate.buyers.bodies import InCounty, RealZip
from viska_pipeline.realestate.buyers.counties import rules, store
from viska_pipeline.realestate.buyers.counties.rules import Interest
from viska_pipeline.realestate.buyers.kinds import PROPOSER
from viska_pipeline.realestate.buyers.settings import BuyerSettings
from viska_pipeline.realestate.geo import zips

WORKFLOW = PROPOSER.name


class Proposal(Body):
    """An empty body asks Viska to look for counties; any other is a proposal made elsewhere."""

    model_config = ConfigDict(extra="allow")
    county: str | None = None
    state: str | None = None
    buyers: Annotated[int, Field(lt=1_000_000)] | list[Any] | None = Field(
        None, validation_alias=AliasChoices("buyers", "buyer_count")
    )
    zips: list[RealZip] = Field([], max_length=1000)
    note: Note = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.model_fields_set and not self.county:
            raise ValueError("a proposal needs a county")
        if self.model_fields_set and self.buyer_count < 1:
            raise ValueError("a proposal needs at least one buyer")
        return self

    @property
    def buyer_count(self) -> int:
        return len(self.buyers) if isinstance(self.buyers, list) else self.buyers or 0


class CountyDecision(InCounty):
    action: Annotated[Literal["approve", "decline"], Lowered]


def since(settings: BuyerSettings, now: datetime) -> datetime:
    return now - timedelta(days=settings.interest_days)


def propose(settings: BuyerSettings, tx: Tx, given: Proposal, arrival: Arrival) -> Outcome:
    lock(tx, "proposals")
    covered = {
        zips.require_county(c, None, settings.home_states) for c in settings.covered_counties
    }
    known = store.list_known_counties(tx) | covered
    if given.county:
        county = zips.require_county(given.county, given.state, settings.home_states)
        chosen, summary = rules.choose([Interest(county, given.buyer_count, given.zips)], known, 1)
        summary = summary if chosen else f"{county} is already proposed or covered."
    else:
        interests = rules.cluster(store.list_buyers(tx, since(settings, arrival.received_at)))
        chosen, summary = rules.choose(interests, known, settings.proposal_buyers)
    written = sum(store.add_proposal(tx, interest, given.note, arrival) for interest in chosen)
    store.add_run(tx, written, summary, arrival)
    counters = {"proposals_received": 1, "proposals_written": written}
    events.count(tx, WORKFLOW, counters, arrival.received_at)
    proposed = [
        {"county": county.name, "state": county.state, "buyers": buyers, "zips": codes}
        for county, buyers, codes in chosen
    ]
    counts = {"proposed": written} if written else {"nothing_qualified": 1}
    return Outcome(counts, answer={"summary": summary, "proposed": proposed})


def decide(settings: BuyerSettings, tx: Tx, given: CountyDecision, arrival: Arrival) -> Outcome:
    """The operator may also approve a county that was never proposed."""
    lock(tx, "proposals")
    county = given.find(settings.home_states)
    buyers = store.list_buyers(tx, since(settings, arrival.received_at), county)
    interest = next(iter(rules.cluster(buyers)), Interest(county, 0, []))
    added = store.add_proposal(tx, interest, "the operator's own choice", arrival)
    status = f"{given.action}d"
    store.set_decision(tx, county, status, arrival.received_at)
    summary = f"{county} is {status}."
    if dropped := store.drop_declined_drafts(tx):
        summary += f" Its unsent drafts are dropped: {dropped}."
    return Outcome({"added" if added else "decided": 1}, answer={"summary": summary})
