"""A Dropbox folder, through API v2."""

import hashlib
import hmac
import json
import re
import threading
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any

import httpx

from viska_pipeline.adapters.http import Vendor, read_retry_after, reading
from viska_pipeline.core.clock import Clock
from viska_pipeline.core.faults import Refused, Transient, Waiting
from viska_pipeline.core.monitoring.redact import hide
from viska_pipeline.core.settings import reveal
from viska_pipeline.fund.research.settings import DropboxSettings
from viska_pipeline.fund.research.sources import Changes, Deleted, File, Gone

_BLOCK_BYTES = 4 * 2**20
_PAGE_ENTRIES = 1000
# A scope that the app lacks is a 400 in prose. One that only the token lacks is a 401 in JSON.
_MISSING_SCOPE = re.compile(r"required[ _]scope\W+([a-z_.]+[a-z])")


def hash_content(content: bytes) -> str:
    view = memoryview(content)
    blocks = (view[at : at + _BLOCK_BYTES] for at in range(0, len(content), _BLOCK_BYTES))
    return hashlib.sha256(b"".join(hashlib.sha256(block).digest() for block in blocks)).hexdigest()


def sign(body: bytes, app_secret: str) -> str:
    """What Dropbox puts in `X-Dropbox-Signature`."""
    return hmac.new(app_secret.encode(), body, hashlib.sha256).hexdigest()


class _Conflict(Refused):
    """HTTP 409: the request was understood. `tags` say what stood in its way."""

    def __init__(self, summary: str) -> None:
        self.tags = summary.split("/")
        super().__init__(f"Dropbox answered {summary.rstrip('./')}")


class Dropbox(Vendor):
    interval = timedelta(minutes=15)

    def __init__(self, settings: DropboxSettings, clock: Clock) -> None:
        # The API spells its root as an empty path.
        self._folder = f"/{settings.folder.strip('/')}".rstrip("/")
        self.source = f"dropbox:{self._folder.lower() or '/'}"
        self._grant = {
            "grant_type": "refresh_token",
            "refresh_token": reveal(settings.refresh_token),
            "client_id": settings.app_key,
            "client_secret": reveal(settings.app_secret),
        }
        self._api, self._content = settings.api_url.rstrip("/"), settings.content_url.rstrip("/")
        super().__init__("Dropbox", timeout=25)
        self._clock = clock
        self._paused_until = clock()
        self._token: str | None = None
        self._refreshing = threading.Lock()
        self._root: dict[str, str] | None = None

    def list_changes(self, position: str | None) -> Changes:
        url = f"{self._api}/2/files/list_folder"
        start: dict[str, Any] = {"path": self._folder, "recursive": True, "limit": _PAGE_ENTRIES}
        url, asked = (f"{url}/continue", {"cursor": position}) if position else (url, start)
        try:
            response = self._call(url, json=asked)
        except _Conflict as conflict:
            # A cursor does not outlive its folder, though a new one may have taken the name.
            if position and {"reset", "not_found"}.intersection(conflict.tags):
                return self.list_changes(None)
            if "not_found" in conflict.tags:
                # It may have been moved into the team's space, or out of it.
                self._root = None
                raise Refused(f"Dropbox has no folder {self._folder}") from None
            raise
        page = self.decode(response)
        with reading("Dropbox"):
            entries = [entry for listed in page["entries"] if (entry := _read_entry(listed))]
            return Changes(entries, page["cursor"], page["has_more"], afresh=not position)

    def fetch(self, file: File) -> bytes:
        try:
            content = self._transfer("download", {"path": f"rev:{file.locator}"}).content
        except _Conflict as conflict:
            if "not_found" in conflict.tags:
                raise Gone("it was deleted from Dropbox before it was downloaded") from None
            raise
        if hash_content(content) != file.version:
            raise Transient("the download does not match the content hash that Dropbox listed")
        return content

    def add(self, path: str, content: bytes) -> bool:
        argument = {"path": path, "mode": "add", "autorename": False, "mute": True}
        try:
            self._transfer("upload", argument | {"content_hash": hash_content(content)}, content)
        except _Conflict as conflict:
            if {"too_many_write_operations", "content_hash_mismatch"}.intersection(conflict.tags):
                raise Transient(str(conflict)) from None
            if "conflict" in conflict.tags:
                return False
            raise
        return True

    def _transfer(
        self, action: str, argument: dict[str, Any], content: bytes = b""
    ) -> httpx.Response:
        headers = {
            "Dropbox-API-Arg": json.dumps(argument).replace("\x7f", "\\u007f"),
            "Content-Type": "application/octet-stream",
        }
        return self._call(f"{self._content}/2/files/{action}", headers, content=content)

    def _call(self, url: str, headers: dict[str, str] | None = None, **body: Any) -> httpx.Response:
        if (root := self._root) is None:
            root = self._root = self._find_root()
        return self._post(url, {**(root or {}), **(headers or {})}, **body)

    def _find_root(self) -> dict[str, str] | None:
        """The header under which the folder is found: the member's own first, then the team's."""
        if not self._folder or self._has_folder({}):
            return {}
        account = self._post(f"{self._api}/2/users/get_current_account", {})
        with reading("Dropbox"):
            spaces = self.decode(account)["root_info"]
            root, home = spaces["root_namespace_id"], spaces["home_namespace_id"]
        team = {"Dropbox-API-Path-Root": json.dumps({".tag": "root", "root": root})}
        return team if root != home and self._has_folder(team) else None

    def _has_folder(self, root: dict[str, str]) -> bool:
        try:
            self._post(f"{self._api}/2/files/get_metadata", root, json={"path": self._folder})
        except _Conflict as conflict:
            if "not_found" in conflict.tags:
                return False
            raise
        return True

    def _post(self, url: str, headers: dict[str, str], **body: Any) -> httpx.Response:
        self._respect_pause()
        expired = None
        for _ in range(2):
            token = self._authorise(expired)
            given = {"Authorization": f"Bearer {token}", **headers}
            response = self.send("POST", url, headers=given, **body)
            if response.status_code in (400, 401) and (
                scope := _MISSING_SCOPE.search(response.text)
            ):
                raise Waiting(f"give the Dropbox app the scope {scope[1]}, and a new refresh token")
            if response.status_code != 401:
                break
            expired = token
        else:
            raise Waiting("Dropbox refuses a new token: check that the account is active")
        if response.status_code == 422:
            self._root = None
            raise Transient("the Dropbox account's team space has changed")
        if response.status_code == 409:
            raise _Conflict(self.decode(response).get("error_summary", "409"))
        if response.status_code == 429:
            self._paused_until = self._clock() + _read_pause(response)
            self._respect_pause()
        return self.check(response)

    def _respect_pause(self) -> None:
        """It holds for every call, and is no fault of a file, so it uses up no attempt."""
        if (left := self._paused_until - self._clock()) > timedelta():
            raise Waiting("Dropbox is limiting requests", left)

    def _authorise(self, expired: str | None) -> str:
        with self._refreshing:
            if self._token is None or self._token == expired:
                response = self.send("POST", f"{self._api}/oauth2/token", data=self._grant)
                if response.status_code in (400, 401):
                    raise Waiting("Dropbox refuses the app key, app secret or refresh token")
                self._token = str(self.decode(self.check(response))["access_token"])
                hide(self._token)
            return self._token


def _read_pause(response: httpx.Response) -> timedelta:
    in_body = {}
    with suppress(ValueError, LookupError, TypeError):
        in_body["Retry-After"] = str(response.json()["error"]["retry_after"])
    return read_retry_after(response.headers) or read_retry_after(in_body) or timedelta(seconds=30)


def _read_entry(listed: dict[str, Any]) -> File | Deleted | None:
    if not listed.get("path_lower"):  # It is in a shared folder that is not mounted.
        return None
    if listed[".tag"] == "deleted":
        return Deleted(listed["path_lower"])
    if listed[".tag"] != "file" or not listed.get("is_downloadable", True):
        return None
    return File(
        path=listed["path_display"],
        path_lower=listed["path_lower"],
        version=listed["content_hash"],
        locator=listed["rev"],
        size_bytes=listed["size"],
        modified_at=datetime.fromisoformat(listed["server_modified"]),
    )
