"""Chat completions from OpenRouter, or from any server that speaks OpenAI's API."""

from base64 import b64encode
from datetime import timedelta
from typing import Any

import openai
from pydantic import BaseModel, ValidationError

from viska_pipeline.adapters.http import read_retry_after
from viska_pipeline.core.faults import Refused, Transient, Uncertain, ViskaError, Waiting
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.settings import reveal
from viska_pipeline.core.vendors.llm import Completion, LlmSettings, Request


class _Error(BaseModel):
    code: int | str | None = None


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message | None = None
    finish_reason: str | None = None
    error: _Error | None = None


class _Usage(BaseModel):
    prompt_tokens: int = 0
    completion_tokens: int = 0
    cost: float | None = None


class _Answer(BaseModel):
    """The SDK passes any body through unchecked, an error inside a 200 included."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: _Error | None = None


class OpenRouter:
    def __init__(self, settings: LlmSettings) -> None:
        key = reveal(settings.api_key)
        # The caller's inbox retries, after the budget has been asked again.
        self._client = openai.OpenAI(base_url=settings.url, api_key=key, max_retries=0)
        # Other servers refuse a field that they do not know.
        self._routes = self._client.base_url.path.rstrip("/").endswith("/api/v1")
        self._efforts: dict[str, Any] = settings.reasoning_effort

    def close(self) -> None:
        self._client.close()

    def complete(self, request: Request) -> Completion:
        try:
            response = self._client.chat.completions.with_raw_response.create(
                model=request.model,
                messages=_messages(request),
                # OpenRouter's providers list the older name, and OpenAI's models want the newer.
                max_tokens=request.max_tokens if self._routes else openai.omit,
                max_completion_tokens=openai.omit if self._routes else request.max_tokens,
                reasoning_effort=self._efforts.get(request.model, openai.omit),
                response_format=_response_format(request),
                extra_headers={"X-Viska-Prompt": request.prompt_name},
                extra_body={"provider": _PROVIDERS} if self._routes else None,
                timeout=request.timeout_seconds,
            )
            return _read(_Answer.model_validate_json(response.content))
        except openai.APIStatusError as fault:
            raise _fault(fault.status_code, read_retry_after(fault.response.headers)) from None
        except openai.APIConnectionError as fault:
            cause = type(fault.__cause__).__name__
            kind = Transient if cause.startswith("Connect") else Uncertain
            raise kind(f"the language model did not answer ({cause})") from None
        except ValidationError:
            raise Uncertain("the language model's server did not answer with JSON") from None


# Only providers that honour the schema, and that do not keep people's words.
_PROVIDERS = {"require_parameters": True, "data_collection": "deny"}


def _messages(request: Request) -> Any:
    images = [
        {"type": "image_url", "image_url": {"url": f"data:{kind};base64,{b64encode(raw).decode()}"}}
        for raw, kind in request.images
    ]
    content = [{"type": "text", "text": request.data}, *images] if images else request.data
    return [
        {"role": "system", "content": request.instructions},
        {"role": "user", "content": content},
    ]


def _response_format(request: Request) -> Any:
    if request.shape is None:
        return openai.omit
    # The SDK's public way to a schema in strict form: all fields required, no others allowed.
    tool = openai.pydantic_function_tool(request.shape)["function"]
    schema = {"name": tool["name"], "strict": True, "schema": tool["parameters"]}
    return {"type": "json_schema", "json_schema": schema}


def _read(answer: _Answer) -> Completion:
    usage = answer.usage or _Usage()
    choice = answer.choices[0] if answer.choices else _Choice()
    message = choice.message or _Message()
    text = plain(message.content or "").strip()
    fault: ViskaError | None = None
    if (error := answer.error or choice.error) or choice.finish_reason == "error":
        fault = _fault(error.code if error and isinstance(error.code, int) else 502)
    elif message.refusal or choice.finish_reason == "content_filter":
        fault = Refused("the language model declined to answer")
    elif not text:
        fault = Transient("the language model's answer was empty")
    cut_short = choice.finish_reason == "length"
    return Completion(
        text, usage.prompt_tokens, usage.completion_tokens, usage.cost, cut_short, fault
    )


def _fault(code: int, wait: timedelta | None = None) -> ViskaError:
    """The vendor's own message is left out: a moderation error quotes the people's words."""
    message = f"the language model's server answered {code}"
    remedies = {401: "check llm.api_key", 402: "add credit", 404: "check llm.model and llm.url"}
    if code in remedies:
        return Waiting(f"{message}: {remedies[code]}")
    if code in (408, 429) or code >= 500:
        return Transient(message, wait)
    return Refused(message)
