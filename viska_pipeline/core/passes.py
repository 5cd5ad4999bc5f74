"""Expiring proofs of the operator's token, so that no link or cookie holds the token itself."""

import hmac
import re
import secrets
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import SecretStr

from viska_pipeline.core.faults import Waiting
from viska_pipeline.core.settings import Platform
from viska_pipeline.core.storage.files import make_private

LINK_LASTS = timedelta(hours=12)
SESSION_LASTS = timedelta(days=30)
# One that was issued by a clock further ahead than this would outlast its time, and is void.
_LEEWAY = timedelta(days=1)


def _sign(token: SecretStr | None, text: str) -> str:
    if not token:
        raise Waiting("there is no operator token; run `viska init`")
    return hmac.new(token.get_secret_value().encode(), text.encode(), "sha256").hexdigest()[:32]


def _is_current(proof: str, lasts: timedelta, now: datetime) -> bool:
    found = re.fullmatch(r"([0-9]{1,12})\.[0-9a-f]{32}", proof)
    return bool(found and 0 < int(found[1]) - now.timestamp() <= (lasts + _LEEWAY).total_seconds())


def issue(token: SecretStr | None, now: datetime) -> str:
    until = int((now + LINK_LASTS).timestamp())
    return f"{until}.{_sign(token, f'link {until}')}"


def holds(given: str, token: SecretStr | None, now: datetime) -> bool:
    if not (token and _is_current(given, LINK_LASTS, now)):
        return False
    until, _, signature = given.partition(".")
    return hmac.compare_digest(signature, _sign(token, f"link {until}"))


def sign_in_link(platform: Platform, now: datetime) -> str:
    proof = issue(platform.operator_token, now)
    return f"http://127.0.0.1:{platform.console_port}/sign-in?pass={proof}"


class Sessions:
    """A session is an empty file, so that it works while Postgres is down or the disk is full.

    The file is named by a signature of the cookie: a new token ends them all.
    """

    def __init__(self, home: Path, token: SecretStr | None) -> None:
        self._folder = home / "sessions"
        self._token = token

    def begin(self, now: datetime) -> str:
        """Gives the cookie, and clears away the sessions that have run out."""
        for path in self._folder.glob("[0-9]*"):
            if not _is_current(path.name, SESSION_LASTS, now):
                path.unlink(missing_ok=True)
        cookie = f"{int((now + SESSION_LASTS).timestamp())}.{secrets.token_hex(16)}"
        make_private(self._folder)
        self._file(cookie).touch()
        return cookie

    def is_live(self, cookie: str, now: datetime) -> bool:
        is_current = self._token and _is_current(cookie, SESSION_LASTS, now)
        return bool(is_current and self._file(cookie).exists())

    def end(self, cookie: str, now: datetime) -> None:
        if self.is_live(cookie, now):
            self._file(cookie).unlink(missing_ok=True)

    def _file(self, cookie: str) -> Path:
        signature = _sign(self._token, f"session {cookie}")
        return self._folder / f"{cookie.partition('.')[0]}.{signature}"
