"""Google's APIs, called as a service account."""

import threading
import time
from pathlib import Path
from typing import Any

import httpx
import orjson
from google.auth import crypt, jwt

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.core.faults import Refused, Transient, Uncertain, Waiting
from viska_pipeline.core.monitoring.redact import hide

_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
_RATE_LIMITS = ("rateLimitExceeded", "RateLimitExceeded", "quotaExceeded", "dailyLimitExceeded")
_SPARE_SECONDS = 60


class GoogleApi(Vendor):
    """Every request carries a token for `scope`. Paths start like `/drive/v3/files`."""

    def __init__(self, name: str, url: str, key_file: Path, scope: str, subject: str | None):
        try:
            key = orjson.loads(key_file.read_bytes())
            self._signer = crypt.RSASigner.from_service_account_info(key)  # type: ignore[no-untyped-call]
            self._claims = {"iss": key["client_email"], "aud": key["token_uri"], "scope": scope}
        except OSError as fault:
            raise Waiting(f"cannot read google.key_file: {fault.strerror}") from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise Waiting("google.key_file is not a service account's JSON key") from None
        super().__init__(name, url)
        if subject:
            self._claims["sub"] = subject
        self._token, self._expires = "", 0.0
        self._renewing = threading.Lock()

    def send(self, method: str, url: str, **options: Any) -> httpx.Response:
        headers = options.pop("headers", {})
        for _ in range(2):
            response = super().send(method, url, headers=headers | self.authorize(), **options)
            if response.status_code != 401:
                break
            self._expires = 0
        return response

    def check(self, response: httpx.Response) -> httpx.Response:
        if response.status_code == 403 and any(word in response.text for word in _RATE_LIMITS):
            raise Transient(f"{self.name} is over its rate limit")
        if response.status_code == 403 and "accessNotConfigured" in response.text:
            raise Waiting(f"enable the {self.name} API in the service account's Cloud project")
        return super().check(response)

    def authorize(self) -> dict[str, str]:
        with self._renewing:
            if time.time() > self._expires:
                self._renew()
            return {"Authorization": f"Bearer {self._token}"}

    def _renew(self) -> None:
        now = int(time.time())
        claims = self._claims | {"iat": now, "exp": now + 3600}
        assertion = jwt.encode(self._signer, claims).decode()  # type: ignore[no-untyped-call]
        form = {"grant_type": _GRANT, "assertion": assertion}
        try:
            grant = self.decode(self.check(super().send("POST", claims["aud"], data=form)))
        except Uncertain as fault:
            # The request that wanted the token was never sent.
            raise Transient(str(fault)) from None
        except Refused as fault:
            raise Waiting(f"Google refused the service account; check [google]: {fault}") from None
        self._token = grant["access_token"]
        self._expires = now + grant["expires_in"] - _SPARE_SECONDS
        hide(self._token)
