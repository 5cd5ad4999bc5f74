"""Writes a home's `viska.toml`, commented from the settings themselves."""

import inspect
import secrets
from collections.abc import Iterable

import tomli_w
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from viska_pipeline.core.settings import Section, Settings
from viska_pipeline.core.storage.files import locked, write_atomically

_TOKENS = ("webhook_token", "operator_token")


def initialise(settings: Settings, sections: Iterable[type[Section]]) -> bool:
    """Write the file if there is none, and any token that is missing. True if it changed."""
    with locked(settings.home / "settings.lock"):
        current = Settings(settings.home)
        missing = [name for name in _TOKENS if not getattr(current.platform, name)]
        if current.file.exists() and not missing:
            return False
        if current.file.exists():
            rest = current.file.read_text("utf-8-sig")
        else:
            rest = "\n".join(map(_commented, sections))
        tokens = tomli_w.dumps({name: secrets.token_urlsafe(32) for name in missing})
        write_atomically(current.file, f"{tokens}\n{rest}".encode())
        return True


def default_of(field: FieldInfo) -> str:
    """A setting's default, spelt as TOML on one line."""
    return _spell(to_jsonable_python(field.get_default(call_default_factory=True)))


def _spell(value: object) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{_spell(key)} = {_spell(item)}" for key, item in value.items() if item is not None
        )
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_spell, value)) + "]"
    return tomli_w.dumps({"v": "" if value is None else value}).removeprefix("v = ").strip()


def _commented(section: type[Section]) -> str:
    summary = (inspect.getdoc(section) or "").partition("\n")[0]
    lines = [f"### {summary} Variables: {section.prefix()}KEY."]
    if section.table:
        lines.append(f"[{section.table}]")
    for name, field in section.model_fields.items():
        if name not in _TOKENS or section.table:
            description = " ".join((field.description or "").split())
            lines += [f"## {description}", f"# {name} = {default_of(field)}"]
    return "\n".join(lines) + "\n"
