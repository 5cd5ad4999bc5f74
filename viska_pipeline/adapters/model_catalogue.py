"""Asks the language model's server, for free, whether the key and the chosen models will do."""

from datetime import date, timedelta

from pydantic import BaseModel, ValidationError

from viska_pipeline.adapters.balances import bearer
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.settings import reveal
from viska_pipeline.core.vendors.llm import LlmSettings

_NOTICE = timedelta(days=14)


class _Model(BaseModel):
    id: str
    expiration_date: date | None = None


class _Catalogue(BaseModel):
    data: list[_Model]


def check_models(settings: LlmSettings, today: date) -> None:
    """Raises when the key is refused, or a model is gone or goes within two weeks."""
    with bearer("The model's server", settings.url, reveal(settings.api_key)) as vendor:
        # OpenRouter lists its models to anyone, and other servers have no `/key`.
        if (response := vendor.send("GET", "/key")).status_code not in (404, 405):
            vendor.check(response)
        answer = vendor.json("GET", "/models")
    try:
        listed = {model.id: model for model in _Catalogue.model_validate(answer).data}
    except ValidationError:
        raise Refused("the model's server did not list its models: check llm.url") from None
    faults = []
    for setting, name in settings.chosen.items():
        # OpenRouter does not list routing suffixes such as `:nitro`, and Ollama adds `:latest`.
        spellings = (name, name.partition(":")[0], f"{name}:latest")
        model = next((listed[each] for each in spellings if each in listed), None)
        if not model:
            faults.append(f"the server has no model {name}: change {setting}")
        elif model.expiration_date and model.expiration_date <= today + _NOTICE:
            faults.append(f"{name} is shut down on {model.expiration_date}: change {setting}")
    if faults:
        raise Refused("; ".join(faults))
