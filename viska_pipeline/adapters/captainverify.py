"""CaptainVerify's check of one email address."""

import threading
import time
from collections import deque

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.adapters.lookups import Lookup
from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.settings import reveal
from viska_pipeline.realestate.enrichment.settings import CaptainVerifySettings
from viska_pipeline.realestate.enrichment.vendors import EmailVerdict

# The vendor allows one connection, and this many checks in a window.
_CHECKS, _WINDOW_SECONDS = 50, 60


class CaptainVerify(Lookup):
    def __init__(self, given: CaptainVerifySettings) -> None:
        self.vendor = Vendor(
            "CaptainVerify", given.url, 75, params={"apikey": reveal(given.api_key)}
        )
        self._turn = threading.Lock()
        self._answered_at: deque[float] = deque(maxlen=_CHECKS)

    def verify(self, email: str) -> EmailVerdict:
        with self._turn:
            if len(self._answered_at) == _CHECKS:
                time.sleep(max(self._answered_at[0] + _WINDOW_SECONDS - time.monotonic(), 0))
            answer = self.ask("GET", "/v2/verify", params={"email": email})
            self._answered_at.append(time.monotonic())
        with self.reading():
            if not answer["success"]:
                raise Waiting("CaptainVerify refused: check its key and its credits")
            verdict = EmailVerdict.model_validate(answer)
        # With no credits, every address comes back as unknown.
        if verdict.result == "unknown" and verdict.credits == 0:
            raise Waiting("CaptainVerify has no credits left")
        return verdict
