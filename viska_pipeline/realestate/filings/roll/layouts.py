"""Which layout a roll's file has. A new district is an entry in `layouts.toml`, not code."""

import re
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.core.parsing.toml_files import read_toml
from viska_pipeline.realestate.filings.roll.rows import Cells

_Choices = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
_SPAN = re.compile(r"([1-9]\d{0,4})-(\d{1,5})")


class Layout(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    match: list[_Choices] = []
    line: re.Pattern[str] | None = None
    county: str | None = None
    columns: dict[str, _Choices] = {}
    keep: dict[str, _Choices] = {}
    drop: dict[str, _Choices] = {}
    hide: dict[str, _Choices] = {}
    cities: dict[str, str] = {}
    implied_decimals: dict[str, Literal[1, 2, 3, 4, 5, 6]] = {}
    join_on_geo_id: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.match) == bool(self.line):
            raise ValueError("give either match, for headers, or line, for fixed widths")
        if unknown := {*self.columns, *self.implied_decimals} - set(Cells._fields):
            raise ValueError(f"{min(unknown)!r} is none of {', '.join(Cells._fields)}")
        if self.columns and "id" not in self.columns:
            raise ValueError("its columns need an id")
        for source in self.sources if self.line else ():
            if not (span := _SPAN.fullmatch(source)) or int(span[1]) > int(span[2]):
                raise ValueError(f"{source!r} is not a first and last position, such as 13-17")
        return self

    @property
    def sources(self) -> list[str]:
        """Each header, or span of positions, that it reads."""
        joins = (split_join(choice) for choices in self.columns.values() for choice in choices)
        named = (source for join in joins for source in join)
        return list(dict.fromkeys([*named, *self.keep, *self.drop, *self.hide]))


def split_join(choice: str) -> list[str]:
    return [source.strip() for source in choice.split(" + ")]


class _LayoutFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    unused_files: list[str] = []
    layout: list[Layout] = []


class Layouts(NamedTuple):
    known: list[Layout]
    unused_files: list[str]

    @classmethod
    def read(cls, folder: Path) -> "Layouts":
        """The operator's own, in `folder`, come before the built-in."""
        paths = [*sorted(folder.glob("*.toml")), files(__package__) / "layouts.toml"]
        read = [read_toml(_LayoutFile, path) for path in paths]
        unused = [pattern.upper() for file in read for pattern in file.unused_files]
        return cls([layout for file in read for layout in file.layout], unused)

    def is_unused(self, name: str) -> bool:
        return any(fnmatchcase(name.upper(), pattern) for pattern in self.unused_files)

    def list_headers(self) -> Iterator[str]:
        for layout in self.known:
            yield from (header_key(header) for choices in layout.match for header in choices)

    def find_by_line(self, line: str) -> Layout | None:
        return next((each for each in self.known if each.line and each.line.match(line)), None)

    def find_by_headers(self, keys: Collection[str]) -> Layout | None:
        for layout in self.known:
            found = (any(header_key(header) in keys for header in one) for one in layout.match)
            if layout.match and all(found):
                return layout
        return None
