"""docling-serve's asynchronous routes. It converts nothing: it answers with `pages`.

It has artifact storage, so it gives links unless it is asked for the document itself.
"""

import email
import email.policy
from typing import Any

from viska_pipeline.demo.simulators.base import Call, Reply, Simulator

_KEY = "simulated-docling-key"


class DoclingSimulator(Simulator):
    def __init__(self) -> None:
        super().__init__()
        self.pages = ["## A heading\n\nA paragraph, as Docling would write it."]
        self.ending = "success"
        self._tasks: dict[str, tuple[list[str], str | None]] = {}

    def settings(self) -> dict[str, Any]:
        return {"docling": {"url": self.url, "api_key": _KEY}}

    def answer(self, call: Call) -> Reply:
        if call.headers.get("X-Api-Key") != _KEY:
            return Reply({"detail": "Unauthorized"}, 401)
        if call.path == "/v1/convert/file/async":
            return self._submit(call)
        route, _, task_id = call.path.rpartition("/")
        if task_id not in self._tasks:
            return Reply({"detail": "Task not found."}, 404)
        states, markdown = self._tasks[task_id]
        if route == "/v1/status/poll":
            return Reply(
                {"task_id": task_id, "task_status": states.pop(0) if states else self.ending}
            )
        if markdown is None:
            return Reply({"documents": [{"artifacts": [{"uri": f"{self.url}/stored/{task_id}"}]}]})
        return Reply({"document": {"md_content": markdown}, "status": "success", "errors": []})

    def _submit(self, call: Call) -> Reply:
        head = f"Content-Type: {call.headers['Content-Type']}\n\n".encode()
        form: dict[Any, Any] = {
            part.get_param("name", header="Content-Disposition"): part.get_payload(decode=True)
            for part in email.message_from_bytes(head + call.body, policy=email.policy.HTTP).walk()
        }
        if not form.get("files"):
            return Reply({"detail": "files: field required"}, 422)
        gap = f"\n\n{form.get('md_page_break_placeholder', b'').decode()}\n\n"
        inline = form.get("target_type") == b"inbody"
        task_id = f"task-{len(self.calls)}"
        self._tasks[task_id] = (["started"], gap.join(self.pages) if inline else None)
        return Reply({"task_id": task_id, "task_status": "pending"})
