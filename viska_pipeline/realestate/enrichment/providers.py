"""One run's dealings with a paid vendor: its cache and budget, and when to leave it alone."""

from collections.abc import Callable, Iterable
from datetime import timedelta
from typing import Any, Generic, NamedTuple, TypeVar

from viska_pipeline.core.clock import Clock
from viska_pipeline.core.database.db import Database
from viska_pipeline.core.faults import Refused, Transient, Uncertain, ViskaError, Waiting
from viska_pipeline.core.monitoring import errors
from viska_pipeline.core.vendors.paid import Bought, OverBudget, PaidCalls, Payer
from viska_pipeline.realestate.enrichment.settings import Metered
from viska_pipeline.realestate.enrichment.vendors import Challenged, ErrorInAnswer

FAILURES_IN_A_ROW = 3
_REST = timedelta(minutes=15)

Client = TypeVar("Client")


class Services(NamedTuple):
    db: Database
    paid: PaidCalls
    clock: Clock


class Reply(NamedTuple):
    """`failure` is `blocked`, `error_in_answer` or `error`; `stands` when the lead had its turn."""

    answer: Any = None
    calls: int = 0
    failure: str | None = None
    detail: str | None = None
    stands: bool = True


class Provider(Generic[Client]):
    def __init__(
        self, client: Client, settings: Metered, services: Services, workflow: str
    ) -> None:
        self.name, self.client = settings.table, client
        self._settings, self._services, self._workflow = settings, services, workflow
        self._failures = 0
        self.paused: Waiting | None = None

    def can_afford(self, share: float) -> bool:
        """Whether one more call keeps today's spending within this share of the budget."""
        budget, cost = self._settings.budget, self._settings.cost_usd
        spent = budget.daily_usd - self._services.paid.left_today(budget)
        return not cost or round(spent + cost, 9) <= budget.daily_usd * share

    def ask(
        self, request: object, buy: Callable[[Client], tuple[Any, int]], max_age: timedelta
    ) -> Reply | None:
        """`buy` gives the answer and how many calls were billed. None when the budget is spent."""
        cost, calls = self._settings.cost_usd, []

        def pay() -> Bought:
            calls.append(request)
            answer, billed = buy(self.client)
            return Bought(answer, cost * billed)

        payer = Payer("realestate", self._workflow)
        try:
            answer = self._services.paid.call(
                self._settings.budget, payer, request, pay, estimate_usd=cost, max_age=max_age
            )
        except OverBudget as fault:
            self.paused = fault
            return None
        except ViskaError as fault:
            return self._fail(fault)
        if calls:
            self._failures = 0
        return Reply(answer, len(calls))

    def _fail(self, fault: ViskaError) -> Reply:
        kinds = {Challenged: "blocked", ErrorInAnswer: "error_in_answer"}
        failure = next((name for kind, name in kinds.items() if isinstance(fault, kind)), "error")
        self._failures += 1
        # A vendor that is down, rate-limiting or out of credit has not looked at this lead.
        looked = isinstance(fault, Refused | Uncertain | Challenged)
        if isinstance(fault, Waiting):
            self.paused = fault
        elif not looked or self._failures >= FAILURES_IN_A_ROW:
            rest = isinstance(fault, Transient) and fault.retry_after
            cause = f"{FAILURES_IN_A_ROW} calls in a row ended as {failure}" if looked else fault
            self.paused = Waiting(f"{self.name} is paused: {cause}", rest or _REST)
        if not isinstance(fault, Waiting):
            # The vendor's own words may repeat a name or an address, so they stay with the lead.
            told = f"a call ended as {failure}; the lead's page has the answer (`viska why`)"
            incident = errors.Incident(
                "realestate", self._workflow, self.name, told, "error" if self.paused else "warning"
            )
            self._services.db.call(errors.report, incident, self._services.clock())
        return Reply(None, 1, failure, str(fault)[:300], looked)


def wait_for(providers: Iterable[Provider[Any]]) -> Waiting:
    """Why these paused providers cannot go on, and when the first of them may."""
    pauses = [provider.paused for provider in providers if provider.paused]
    return Waiting("; ".join(map(str, pauses)), min(pause.retry_after for pause in pauses))
