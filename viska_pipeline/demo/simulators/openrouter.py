"""OpenRouter's chat completions. Each feature scripts the answers to its own prompts."""

import json
from collections.abc import Callable
from typing import Any

from viska_pipeline.core.vendors.llm import DEFAULT_MODEL
from viska_pipeline.demo.simulators.base import Call, Reply, Simulator

KEY = "sk-or-simulated-key"
COST_USD = 0.0004


def error(code: int, *, status: int | None = None) -> Reply:
    """With `status=200`, the error that comes inside a success."""
    return Reply({"error": {"code": code, "message": "simulated error"}}, status or code)


def completion(content: str | None, finish_reason: str = "stop", **choice: Any) -> Reply:
    message = {"role": "assistant", "content": content}
    return Reply(
        {
            "id": "gen-simulated",
            "object": "chat.completion",
            "created": 0,
            "model": "simulated/model",
            "system_fingerprint": None,
            "choices": [{"index": 0, "finish_reason": finish_reason, "message": message, **choice}],
            "usage": {
                "prompt_tokens": 300,
                "completion_tokens": 50,
                "total_tokens": 350,
                "cost": COST_USD,
            },
        }
    )


def _read_data(call: Call) -> Any:
    content = call.json()["messages"][-1]["content"]
    return json.loads(content if isinstance(content, str) else content[0]["text"])


class OpenRouterSimulator(Simulator):
    def __init__(self) -> None:
        super().__init__()
        self._scripts: dict[str, Callable[[Any], object]] = {}
        self.models: dict[str, str | None] = {DEFAULT_MODEL: None}
        """The catalogue: each model, and the day that it is shut down."""

    def settings(self) -> dict[str, Any]:
        return {"llm": {"api_key": KEY, "url": f"{self.url}/api/v1"}}

    def script(self, prompt: str, answer: object) -> None:
        """Answer a prompt with text, JSON or a `Reply`, or with a function of the data sent."""
        self._scripts[prompt] = answer if callable(answer) else lambda _: answer

    def asked(self, prompt: str) -> list[Any]:
        """The data of each call with this prompt."""
        return [_read_data(call) for call in self.calls if call.headers["X-Viska-Prompt"] == prompt]

    def answer(self, call: Call) -> Reply:
        if (call.method, call.path) == ("GET", "/api/v1/models"):
            listed = [{"id": name, "expiration_date": day} for name, day in self.models.items()]
            return Reply({"data": listed})
        if call.headers["Authorization"] != f"Bearer {KEY}":
            return error(401)
        if (call.method, call.path) == ("GET", "/api/v1/key"):
            return Reply({"data": {"usage": 0, "limit": None, "limit_remaining": None}})
        if (call.method, call.path) != ("POST", "/api/v1/chat/completions"):
            return error(404)
        script = self._scripts.get(call.headers["X-Viska-Prompt"])
        if script is None:
            return error(503)
        answer = script(_read_data(call))
        if isinstance(answer, Reply):
            return answer
        return completion(answer if isinstance(answer, str) else json.dumps(answer))
