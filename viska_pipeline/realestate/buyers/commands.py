"""Live arrivals. Somebody waits for the answer, so a refusal goes to them and is not parked."""

from collections.abc import Callable
from typing import TypeVar

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Apply, Arrival, Handler, Outcome
from viska_pipeline.core.monitoring import errors, events
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.parsing.bodies import Body
from viska_pipeline.realestate.buyers.kinds import KINDS
from viska_pipeline.realestate.buyers.settings import DOMAIN

Given = TypeVar("Given", bound=Body)


def prepared(body: type[Given], prepare: Callable[[Given, Arrival], Apply]) -> Handler:
    """For a command with slow work to do before its transaction."""

    def handle(arrival: Arrival) -> Apply:
        try:
            act = prepare(body.parse(arrival.read()), arrival)
        except Refused as fault:
            reason = describe(fault)
            return lambda tx: _refuse(tx, arrival, reason)

        def apply(tx: Tx) -> Outcome:
            try:
                with tx.transaction():
                    return act(tx)
            except Refused as fault:
                return _refuse(tx, arrival, describe(fault))

        return apply

    return handle


def command(body: type[Given], act: Callable[[Tx, Given, Arrival], Outcome]) -> Handler:
    return prepared(body, lambda given, arrival: lambda tx: act(tx, given, arrival))


def _refuse(tx: Tx, arrival: Arrival, reason: str) -> Outcome:
    workflow, _, loud = KINDS[arrival.kind]
    events.count(tx, workflow.name, {workflow.error_counter: 1}, arrival.received_at)
    if loud:
        incident = errors.Incident(DOMAIN, workflow.name, "refused", reason, inbox_id=arrival.id)
        errors.report(tx, incident, arrival.received_at)
    return Outcome(status="skipped", reason=reason)
