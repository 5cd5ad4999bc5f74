"""Dropbox API v2: listings with cursors, downloads, uploads and token refresh."""

import json
from datetime import UTC, datetime
from typing import Any
from urllib.parse import parse_qsl

from viska_pipeline.adapters.dropbox import hash_content, sign
from viska_pipeline.demo.simulators.base import Call, Reply, Simulator

_APP = {"app_key": "simulated-key", "app_secret": "simulated-secret"}
_REFRESH_TOKEN = "simulated-refresh-token"
_LONG_AGO = datetime(2026, 3, 2, 6, 30, tzinfo=UTC)


def _conflict(summary: str) -> Reply:
    return Reply({"error_summary": f"{summary}/..", "error": {".tag": summary.split("/")[0]}}, 409)


class DropboxSimulator(Simulator):
    def __init__(self) -> None:
        super().__init__()
        self.page_size = 100
        self.files: dict[str, dict[str, Any]] = {}
        self.revisions: dict[str, bytes] = {}
        self._folders = {"", "/current"}
        self._journal: list[dict[str, Any]] = []
        # A cursor is an index here: the folder, entries not yet served, and a place in the journal.
        self._cursors: dict[str, tuple[str, list[dict[str, Any]], int]] = {}
        self._token_number = 0
        self.team_root: str | None = None
        """With a namespace, every file is in that team space, outside the member's own folder."""

    def settings(self) -> dict[str, Any]:
        urls = {"api_url": self.url, "content_url": self.url}
        return {"dropbox": {**_APP, "refresh_token": _REFRESH_TOKEN, **urls}}

    def put(self, path: str, content: bytes, at: datetime = _LONG_AGO, **facts: Any) -> None:
        rev = f"{len(self._journal) + 1:016x}"
        self.revisions[rev] = content
        self.files[path.lower()] = {
            ".tag": "file",
            "name": path.rpartition("/")[2],
            "path_lower": path.lower(),
            "path_display": path,
            "rev": rev,
            "size": len(content),
            "client_modified": "2001-01-01T00:00:00Z",
            "server_modified": f"{at.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}",
            "content_hash": hash_content(content),
            "is_downloadable": True,
        } | facts
        self._journal.append(self.files[path.lower()])

    def read(self, path: str) -> bytes:
        return self.revisions[self.files[path.lower()]["rev"]]

    def delete(self, path: str, for_good: bool = False) -> None:
        """A folder's deletion is one entry, which does not name what was in it."""
        for name in [name for name in self.files if f"{name}/".startswith(f"{path.lower()}/")]:
            rev = self.files.pop(name)["rev"]
            if for_good:
                del self.revisions[rev]
        self._journal.append({".tag": "deleted", "path_lower": path.lower(), "path_display": path})

    def move(self, old: str, new: str) -> None:
        content = self.read(old)
        self.delete(old)
        self.put(new, content)

    def reset_cursors(self) -> None:
        self._cursors.clear()

    def expire_tokens(self) -> None:
        self._token_number += 1

    def notification(self) -> dict[str, Any]:
        """The body and headers of a call to the webhook."""
        body = json.dumps({"list_folder": {"accounts": ["dbid:simulated"]}}).encode()
        return {"content": body, "headers": {"X-Dropbox-Signature": sign(body, _APP["app_secret"])}}

    def answer(self, call: Call) -> Reply:
        token = f"sl.simulated-{self._token_number}"
        if call.path == "/oauth2/token":
            form = dict(parse_qsl(call.body.decode()))
            given = (form.get("client_id"), form.get("client_secret"), form.get("refresh_token"))
            if given != (*_APP.values(), _REFRESH_TOKEN):
                return Reply({"error": "invalid_grant"}, 400)
            return Reply({"access_token": token, "token_type": "bearer", "expires_in": 14400})
        if call.headers.get("Authorization") != f"Bearer {token}":
            return Reply({"error_summary": "expired_access_token/.."}, 401)
        argument = call.headers.get("Dropbox-API-Arg", "{}")
        if not argument.isascii():
            return Reply('HTTP header "Dropbox-API-Arg": could not decode input as JSON', 400)
        if call.path == "/2/users/get_current_account":
            spaces = {"root_namespace_id": self.team_root or "1", "home_namespace_id": "1"}
            return Reply({"root_info": {".tag": "team" if self.team_root else "user", **spaces}})
        root = json.loads(call.headers.get("Dropbox-API-Path-Root", "{}")).get("root")
        if root and root != (self.team_root or "1"):
            return Reply({"error_summary": "invalid_root/.."}, 422)
        if self.team_root and not root:
            return _conflict("path/not_found")
        match call.path.removeprefix("/2/files/"):
            case "get_metadata":
                found = self._has_folder(call.json()["path"].lower())
                return Reply({".tag": "folder"}) if found else _conflict("path/not_found")
            case "list_folder":
                return self._start(call.json()["path"].lower())
            case "list_folder/continue":
                cursor = self._cursors.get(call.json()["cursor"])
                return self._page(*cursor) if cursor else _conflict("reset")
            case "download":
                content = self.revisions.get(json.loads(argument)["path"].removeprefix("rev:"))
                return _conflict("path/not_found") if content is None else Reply(content)
            case "upload":
                return self._upload(json.loads(argument), call.body)
        return super().answer(call)

    def _has_folder(self, folder: str) -> bool:
        return folder in self._folders or any(name.startswith(f"{folder}/") for name in self.files)

    def _start(self, folder: str) -> Reply:
        below = [file for name, file in self.files.items() if name.startswith(f"{folder}/")]
        if not self._has_folder(folder):
            return _conflict("path/not_found")
        itself = {".tag": "folder", "path_lower": folder, "path_display": folder}
        return self._page(folder, [itself, *below], len(self._journal))

    def _page(self, folder: str, waiting: list[dict[str, Any]], seen: int) -> Reply:
        news = [
            each for each in self._journal[seen:] if each["path_lower"].startswith(f"{folder}/")
        ]
        entries = waiting + news
        cursor = f"cursor-{len(self.calls)}"
        self._cursors[cursor] = (folder, entries[self.page_size :], len(self._journal))
        more = len(entries) > self.page_size
        return Reply({"entries": entries[: self.page_size], "cursor": cursor, "has_more": more})

    def _upload(self, argument: dict[str, Any], content: bytes) -> Reply:
        path = argument["path"]
        if argument.get("content_hash") not in (None, hash_content(content)):
            return _conflict("content_hash_mismatch")
        if path.lower() not in self.files or argument["mode"] == "overwrite":
            self.put(path, content)
        elif self.read(path) != content:
            return _conflict("path/conflict/file")
        return Reply(self.files[path.lower()])
