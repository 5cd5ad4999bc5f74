"""A Slack incoming webhook."""

from typing import Any

from viska_pipeline.demo.simulators.base import Call, Reply, Simulator

_PATH = "/services/T0/B0/simulated-secret"


class SlackSimulator(Simulator):
    def __init__(self) -> None:
        super().__init__()
        self.texts: list[str] = []
        self.allowance = float("inf")
        """Slack takes a burst of no stated size, and then a message a second."""

    def settings(self) -> dict[str, Any]:
        return {"slack": {"webhook_url": self.url + _PATH}}

    def answer(self, call: Call) -> Reply:
        if call.path != _PATH:
            return Reply("channel_not_found", 404)
        if len(self.texts) >= self.allowance:
            return Reply("rate_limited", 429, {"Retry-After": "30"})
        if not (text := call.json().get("text")):
            return Reply("invalid_payload", 400)
        self.texts.append(text)
        return Reply("ok")
