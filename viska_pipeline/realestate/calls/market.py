"""RentCast's view of a house, as far as it comes while the operator waits."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from datetime import timedelta

from pydantic import TypeAdapter

from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring.errors import Errors, Incident
from viska_pipeline.core.vendors.paid import Bought, PaidCalls, Payer
from viska_pipeline.realestate.calls.brief import WORKFLOW
from viska_pipeline.realestate.calls.rules.offer import Comparable
from viska_pipeline.realestate.calls.settings import DOMAIN
from viska_pipeline.realestate.enrichment.settings import RentCastSettings

PATIENCE_SECONDS = 2.0
_FRESH = timedelta(days=30)
_STORED = TypeAdapter(list[Comparable])


@dataclass(frozen=True)
class Valuer:
    """A slow answer is left to finish, so that the next brief finds it in the cache."""

    fetch: Callable[[str], list[Comparable]]
    settings: RentCastSettings
    paid: PaidCalls
    errors: Errors
    _pool: ThreadPoolExecutor = field(default_factory=lambda: ThreadPoolExecutor(4))

    def close(self) -> None:
        self._pool.shutdown(cancel_futures=True)

    def __call__(self, address: str) -> tuple[list[Comparable], str | None]:
        try:
            found = self._pool.submit(self._look_up, address).result(PATIENCE_SECONDS)
        except TimeoutError:
            return [], "RentCast has not answered yet; ask again in a moment"
        except ViskaError as fault:
            return [], f"no listings or estimate: {fault}"
        return found, None if found else "RentCast has no record of the house"

    def _look_up(self, address: str) -> list[Comparable]:
        cost = self.settings.cost_usd

        def buy() -> Bought:
            try:
                found = self.fetch(address)
            except ViskaError as fault:
                self.errors.report(Incident(DOMAIN, WORKFLOW, "rentcast", str(fault), "warning"))
                raise
            return Bought(list(map(asdict, found)), cost if found else 0)

        asked = self.settings.budget, Payer(DOMAIN, WORKFLOW), ["value", address]
        answer = self.paid.call(*asked, buy, estimate_usd=cost, max_age=_FRESH)
        return _STORED.validate_python(answer)
