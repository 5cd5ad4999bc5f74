"""A Google Drive folder of filings."""

import hashlib
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from viska_pipeline.adapters.google import GoogleApi
from viska_pipeline.core.faults import Refused, Transient, ViskaError
from viska_pipeline.realestate.filings.sources.pulling import Delivery, Search

MAX_FILE_BYTES = 300 << 20
MAX_DEPTH = 3
"""Google Drive: depth of folders."""
_FILES = "/drive/v3/files"
_FIELDS = "id,name,mimeType,size,md5Checksum,modifiedTime"
_NATIVE = "application/vnd.google-apps."
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_SHARED = {"supportsAllDrives": "true"}


def _key(file: dict[str, Any]) -> str:
    return f"drive:{file['id']}:{file.get('md5Checksum') or file['modifiedTime']}"


class Drive:
    def __init__(self, api: GoogleApi) -> None:
        self._api = api
        self.close = api.close

    def fetch(self, search: Search) -> Iterator[Delivery]:
        """New and changed files. One that cannot be fetched fails the pull, after the others."""
        # A folder that is not shared with the account would list as empty.
        folder = self._describe(str(search.source.drive_folder))
        faults = []
        for file, parent in self._walk(folder, 1):
            if not search.has(_key(file)):
                try:
                    yield Delivery(
                        self._download(file), file["name"], _key(file), parent, file["id"]
                    )
                except ViskaError as fault:
                    faults.append(f"file {file['id']}: {fault}")
        if faults:
            raise Refused(f"{len(faults)} file(s) could not be fetched; {faults[0]}")

    def trash(self, file_id: str, key: str) -> None:
        if _key(self._describe(file_id)) != key:
            raise Refused(f"Drive file {file_id} changed after it was read, so it was left there")
        self._api.json("PATCH", _path(file_id), params=_SHARED, json={"trashed": True})

    def _describe(self, file_id: str) -> dict[str, Any]:
        file: dict[str, Any] = self._api.json(
            "GET", _path(file_id), params=_SHARED | {"fields": _FIELDS}
        )
        return file

    def _walk(self, folder: dict[str, Any], depth: int) -> Iterator[tuple[dict[str, Any], str]]:
        """Each file, or folder too deep to open, with the names of the folders that it is in."""
        query = _SHARED | {
            "q": f"'{folder['id']}' in parents and trashed = false",
            "fields": f"nextPageToken,incompleteSearch,files({_FIELDS})",
            "includeItemsFromAllDrives": "true",
            "pageSize": "1000",
        }
        while True:
            page = self._api.json("GET", _FILES, params=query)
            if page.get("incompleteSearch"):
                raise Transient("Drive could list only a part of the folder")
            for file in page["files"]:
                kind = file["mimeType"]
                if kind == f"{_NATIVE}folder" and depth < MAX_DEPTH:
                    inner = self._walk(file, depth + 1)
                    yield from ((each, f"{folder['name']}/{within}") for each, within in inner)
                else:
                    yield file, folder["name"]
            if not page.get("nextPageToken"):
                return
            query["pageToken"] = page["nextPageToken"]

    def _download(self, file: dict[str, Any]) -> bytes:
        kind = file["mimeType"].removeprefix(_NATIVE)
        if kind == "folder":
            raise Refused(f"it is a folder more than {MAX_DEPTH} deep; move its files up")
        if kind not in (file["mimeType"], "spreadsheet"):
            raise Refused(f"it is a Google {kind}; put the file itself, or a PDF, in its place")
        if int(file.get("size", 0)) > MAX_FILE_BYTES:
            raise Refused(f"it is larger than {MAX_FILE_BYTES >> 20} MB")
        path, params = _path(file["id"]), _SHARED | {"alt": "media"}
        if file["mimeType"].startswith(_NATIVE):
            path, params = f"{path}/export", {"mimeType": _WORKBOOK}
        content = self._api.check(self._api.send("GET", path, params=params)).content
        if file.get("md5Checksum") not in (
            None,
            hashlib.md5(content, usedforsecurity=False).hexdigest(),
        ):
            raise Transient("it changed, or was damaged, on the way")
        return content


def _path(file_id: str) -> str:
    return f"{_FILES}/{quote(file_id, safe='')}"
