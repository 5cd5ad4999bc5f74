"""Paid calls and the language model. Features take them with `app.once`."""

from collections.abc import Iterator

from viska_pipeline.bootstrap.app import App
from viska_pipeline.bootstrap.feature import Feature, Finding
from viska_pipeline.core.faults import ViskaError
from viska_pipeline.core.monitoring.redact import describe
from viska_pipeline.core.vendors.llm import ChatModel, Llm, LlmSettings
from viska_pipeline.core.vendors.paid import PaidCalls
from viska_pipeline.core.vendors.prompts import Prompts


def paid_calls(app: App) -> PaidCalls:
    return PaidCalls(app.db, app.now)


def llm(app: App) -> Llm:
    settings, prompts = app.section(LlmSettings), Prompts(app.home)
    return Llm(settings, lambda: app.once(chat_model), prompts, app.once(paid_calls))


def chat_model(app: App) -> ChatModel:
    from viska_pipeline.adapters.openrouter import OpenRouter

    return OpenRouter(app.section(LlmSettings))


def _doctor(app: App) -> Iterator[Finding]:
    settings = app.section(LlmSettings)
    if not settings.api_key:
        yield Finding.of_setting("Language model", None, "llm.api_key", "drafts and reading")
        return
    from viska_pipeline.adapters.model_catalogue import check_models

    try:
        check_models(settings, app.now().date())
        yield Finding("Language model", "ok", f"{settings.model}, for drafts and reading")
    except ViskaError as fault:
        yield Finding("Language model", "broken", describe(fault))
    yield Finding.of_setting(
        "Vision model", settings.vision_model, "llm.vision_model", "a model for scans"
    )


FEATURE = Feature(sections=(LlmSettings,), doctor=_doctor)
