"""What a chapter of the demo can use."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, TypeVar

import httpx

from viska_pipeline.bootstrap.app import App
from viska_pipeline.core.database.db import Params
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.incoming import undoing
from viska_pipeline.core.incoming.ingest import FileReceipt, ingest_file
from viska_pipeline.definitions.launch import RunReport, run_job
from viska_pipeline.demo.loopback import SettableClock
from viska_pipeline.demo.simulators.base import Simulator

V = TypeVar("V", bound=Simulator)


@dataclass(frozen=True)
class Stage:
    app: App
    clock: SettableClock
    gateway: httpx.Client
    simulators: Mapping[type[Simulator], Any]

    def say(self, line: str) -> None:
        print(f"  {line}", flush=True)

    def vendor(self, kind: type[V]) -> V:
        simulator: V = self.simulators[kind]
        return simulator

    def call(self, method: str, path: str, **options: Any) -> Any:
        """Call the gateway as the operator, and give the JSON answer."""
        response = self.gateway.request(method, path, **options)
        if response.status_code == 503:
            # On a busy machine a live route's first call can outlast its deadline.
            response = self.gateway.request(method, path, **options)
        if response.is_error:
            raise ViskaError(f"{path} answered {response.status_code}: {response.text}")
        return response.json()

    def post(self, path: str, body: object = None) -> Any:
        return self.call("POST", path, json=body)

    def ingest(self, kind: str, name: str, content: bytes) -> FileReceipt:
        """What `viska ingest` does. The file is left in samples/ for the curious."""
        path = self.sample(name, content)
        return ingest_file(self.app.db, self.app.inbox, kind, path)

    def undo(self, slip: str, receipt_id: int | None) -> None:
        """Tell of a slip, and of what `viska undo` does about it."""
        undone = self.app.db.call(undoing.undo, self.app.kinds, receipt_id or 0, self.app.now())
        changes = ", ".join(f"{name} ({count})" for name, count in undone.counts.items())
        self.say(f"{slip} viska undo {receipt_id}: {changes}.")

    def sample(self, name: str, content: bytes) -> Path:
        path = self.app.home / "samples" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
        return path

    def upload(self, kind: str, name: str, content: bytes) -> None:
        """Land a file for the next run to handle."""
        self.sample(name, content)
        self.call("POST", f"/files/{kind}", params={"name": name}, content=content)

    def rows(self, query: str, params: Params = None) -> list[dict[str, Any]]:
        return self.app.db.rows(query, params)

    def run(
        self, job: str, days: tuple[date, date] | None = None, partition: str | None = None
    ) -> RunReport:
        """Run a Dagster job, then deliver the outbox. A failure ends the demo."""
        report = run_job(self.app, job, days, partition)
        faults = [step for step in report.steps if step.outcome in ("failed", "check failed")]
        if faults or not report.ok:
            details = "; ".join(f"{step.name}: {step.detail}" for step in faults)
            raise ViskaError(f"the demo's {job} run failed: {details}")
        self.app.deliver()
        return report


@dataclass(frozen=True)
class Chapter:
    """Each story module holds one `CHAPTER`. The `daily` job runs between the two acts."""

    order: int
    business: str
    title: str
    vendors: Sequence[type[Simulator]] = ()
    settings: Mapping[str, Any] = field(default_factory=dict)
    before: Callable[[Stage], None] | None = None
    after: Callable[[Stage], None] | None = None
