"""Prompts are files. One in the home's `prompts/` folder overrides the one that Viska ships."""

import re
from pathlib import Path

from viska_pipeline.core.faults import Refused, Waiting
from viska_pipeline.core.storage.files import write_atomically

_SHIPPED = sorted(Path(__file__).parents[2].glob("*/*/prompts"))


class Prompts:
    def __init__(self, home: Path) -> None:
        self.folder = home / "prompts"

    def _list(self) -> dict[str, Path]:
        return {
            path.relative_to(folder).with_suffix("").as_posix(): path
            for folder in (*_SHIPPED, self.folder)
            for path in folder.rglob("*.md")
        }

    def names(self) -> list[str]:
        return sorted(self._list())

    def find(self, name: str) -> Path | None:
        """The file in use. A name from outside, such as a niche, cannot leave these folders."""
        return self._list().get(name)

    def read(self, name: str, variant: str | None = None) -> str:
        """`NAME.VARIANT.md` if there is one, else `NAME.md`. Edits count from the next call."""
        path = (self.find(f"{name}.{variant}") if variant else None) or self._require(name)
        try:
            text = path.read_text("utf-8-sig").strip()
        except (OSError, UnicodeError):
            raise Waiting(f"the prompt {path} cannot be read as UTF-8 text") from None
        if not text:
            raise Waiting(f"the prompt {path} is empty; write it, or delete the file")
        return text

    def copy_out(self, name: str) -> Path:
        """The operator's own copy, made from the shipped one. A new variant starts as `NAME`."""
        name = name.removesuffix(".md")
        variant = re.fullmatch(r"(.+)\.[\w-]+", name)
        path = self.find(name) or self._require(variant[1] if variant else name)
        own = self.folder / f"{name}.md"
        if path != own:
            write_atomically(own, path.read_bytes())
        return own

    def _require(self, name: str) -> Path:
        if path := self.find(name):
            return path
        raise Refused(f"there is no prompt named {name!r}; `viska prompts` lists them")
