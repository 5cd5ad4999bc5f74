"""A home wired to simulators, with its gateway in this process. The tests build theirs here too."""

import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import httpx
import tomli_w
import uvicorn
from starlette.types import ASGIApp

from viska_pipeline.core.clock import system_clock
from viska_pipeline.core.settings import FILE_NAME
from viska_pipeline.core.storage.files import write_atomically
from viska_pipeline.gateway.listen import configure


class SettableClock:
    """The real time until it is set; after that it moves only when told to."""

    def __init__(self) -> None:
        self.moment: datetime | None = None

    def __call__(self) -> datetime:
        return self.moment or system_clock()

    def set(self, moment: datetime | None) -> None:
        self.moment = moment and moment.astimezone(UTC)

    def advance(self, **span: float) -> None:
        self.moment = self() + timedelta(**span)


def write_settings(home: Path, *parts: Mapping[str, Any]) -> None:
    """Write `viska.toml`. Parts that name the same table are merged, the later one winning."""
    merged: dict[str, Any] = {}
    for part in parts:
        for name, item in part.items():
            merged[name] = merged.get(name, {}) | item if isinstance(item, dict) else item
    given = {name: item for name, item in merged.items() if item is not None}
    write_atomically(home / FILE_NAME, tomli_w.dumps(given).encode())


@contextmanager
def served(site: ASGIApp, token: str) -> Iterator[httpx.Client]:
    """A client, holding the token, of the real server on a free loopback port."""
    server = uvicorn.Server(configure(site, "127.0.0.1", 0))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        # A connection that was kept could be closed by the server just as it is used again.
        headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
        try:
            with httpx.Client(base_url=url, headers=headers, timeout=60, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()
