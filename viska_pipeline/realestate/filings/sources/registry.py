"""Every county × document type, with its feed and its place in the day."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.filings.settings import (
    Connector,
    CountyOptions,
    DocType,
    FilingsSettings,
    Recipe,
    SourceOptions,
)
from viska_pipeline.realestate.geo.names import bare_county, place_key

# The source that stands for the one Drive folder of mixed filings.
DRIVE = "drive"
TAX = "tax_delinquent"
# The type of a source that brings an appraisal roll, which holds no filings.
APPRAISAL = "appraisal_roll"
CONNECTOR = "connector"
_ROLL_QUIET_DAYS = 400

# From 06:00 to 22:00, clear of the hours that daylight saving repeats or skips.
_FIRST_MINUTE, _MINUTES, _WIDEST_GAP = 6 * 60, 16 * 60, 10


class Hint(NamedTuple):
    """What is known of a delivery before it is read."""

    county: str | None = None
    doc_type: str | None = None


@dataclass(frozen=True)
class Source:
    name: str
    county: str | None
    doc_type: str | None
    feed: str
    cron: str
    quiet_days: int
    search: str = ""
    result_cap: int | None = None
    recipe: Recipe | None = None
    drive_folder: str | None = None
    connector: Connector | None = None
    """It takes the place of `feed` while it is switched on."""
    portal: str | None = None

    @property
    def is_roll(self) -> bool:
        return self.doc_type == APPRAISAL

    @property
    def searches(self) -> bool:
        """Its feed is asked for a range of days."""
        if self.feed == CONNECTOR and self.connector:
            return self.connector.kind == "odyssey" or bool(self.connector.dates)
        return self.feed in ("scraper", "recipe")


def label(doc_type: str) -> str:
    return doc_type.replace("_", " ")


@lru_cache(maxsize=1024)
def source_name(county: str | None, doc_type: str | None) -> str:
    return "-".join(_words(f"{county} {doc_type}"))


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text).lower())


def _amend(built_in: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    given = {name: table.model_dump(exclude_unset=True) for name, table in own.items()}
    return {name: built_in.get(name, {}) | given.get(name, {}) for name in {**built_in, **given}}


@lru_cache
def _read_built_in(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(name).read_text("utf-8"))


def _find_fault(name: str, entry: Connector, types: Mapping[str, DocType]) -> str | None:
    if not (entry.county and entry.type and entry.url):
        return "no built-in connector has that name, and a new one needs county, type and url"
    if entry.type != APPRAISAL and entry.type not in types:
        return f"no type {entry.type!r}"
    if name != (expected := source_name(spell_county(entry.county), entry.type)):
        return f"its county and type make it {expected}"
    if entry.kind in ("socrata", "arcgis", "list") and not entry.fields:
        return "it needs fields"
    if entry.type == APPRAISAL and entry.kind != "files":
        return "an appraisal roll comes as files"
    if entry.dates and entry.kind not in ("socrata", "arcgis"):
        return "only socrata and arcgis take dates"
    if (entry.follow or entry.kind == "odyssey") and not entry.links:
        return "it needs links"
    return None


class Registry:
    def __init__(self, settings: FilingsSettings) -> None:
        built_in = _read_built_in("built_in.toml")
        self._settings = settings
        self.types = {
            name: DocType(**{"titles": [label(name)]} | table)
            for name, table in _amend(built_in["types"], settings.types).items()
        }
        own = {spell_county(name): table for name, table in settings.counties.items()}
        self.counties = {
            name: CountyOptions(**table)
            for name, table in _amend(built_in["counties"], own).items()
        }
        self._named = list(self.counties)
        entries = _amend(_read_built_in("connectors.toml"), settings.connectors)
        self._connectors = {name: Connector(**table) for name, table in entries.items()}
        for name, entry in self._connectors.items():
            if fault := _find_fault(name, entry, self.types):
                raise Refused(f"bad setting filings.connectors.{name}: {fault}")
            self.counties.setdefault(spell_county(entry.county), CountyOptions(types=[]))
        self.sources = {source.name: source for source in self._list_sources()}

    def find(self, name: str) -> Source:
        """The source meant by `travis-probate`, `Travis_Probate` and the like."""
        if source := self.sources.get("-".join(_words(name))):
            return source
        raise Refused(f"there is no source {name[:60]!r}; Import, Sources lists them")

    def find_county(self, text: str) -> str:
        known = (name for name in self.counties if place_key(name) == place_key(bare_county(text)))
        return next(known, None) or spell_county(text)

    def read_hint(self, *names: str) -> Hint:
        """The county and type that the first of these file or folder names to give one gives."""
        spelt = [f" {' '.join(_words(name))} " for name in names]

        def find(phrases: Mapping[str, str]) -> str | None:
            for text in spelt:
                found = {key for key, phrase in phrases.items() if f" {phrase} " in text}
                if len(found) == 1:
                    return found.pop()
            return None

        counties = {name: " ".join(_words(name)) for name in self._named}
        # Harris and Collin are people too, so a connector's county needs its source's whole name.
        whole = find({name: name.replace("-", " ") for name in self._connectors})
        county = find(counties) or (whole and spell_county(self._connectors[whole].county))
        return Hint(county, find({name: label(name) for name in self.types}))

    def _list_sources(self) -> Iterator[Source]:
        for county, options in self.counties.items():
            if unknown := set(options.types or ()) - self.types.keys():
                raise Refused(f"bad setting filings.counties.{county}: no type {min(unknown)!r}")
        # Type by type, so that neighbours in time are different counties' portals.
        grid = {
            source_name(county, doc_type): (county, doc_type)
            for doc_type in self.types
            for county, options in self.counties.items()
            if doc_type in (options.types or ())
            or (options.types is None and self.types[doc_type].everywhere)
        }
        # A scraping server is not asked for a source that only a connector brings.
        unlisted = self._connectors.keys() - grid.keys()
        grid |= {name: (spell_county(c.county), c.type) for name, c in self._connectors.items()}
        if unknown := self._settings.sources.keys() - grid.keys():
            raise Refused(f"bad setting filings.sources: no source is called {min(unknown)!r}")
        gap = min(_WIDEST_GAP, _MINUTES / max(len(grid), 1))
        for slot, (name, (county, doc_type)) in enumerate(grid.items()):
            own = self._settings.sources.get(name, SourceOptions())
            options = self.counties[county].model_copy(update=own.model_dump(exclude_unset=True))
            if name in unlisted and not own.model_fields_set & {"feed", "recipe", "drive_folder"}:
                options = options.model_copy(update={"feed": "files"})
            hour, minute = divmod(_FIRST_MINUTE + int(slot * gap), 60)
            if options.enabled:
                cron = f"{minute} {hour} * * {'0' if doc_type == APPRAISAL else '*'}"
                yield self._build(name, county, doc_type, options, cron)
        if folder := self._settings.drive_folder:
            yield Source(DRIVE, None, None, "drive", "*/15 * * * *", 14, drive_folder=folder)

    def _build(
        self, name: str, county: str, doc_type: str, options: CountyOptions, cron: str
    ) -> Source:
        recipe = self._settings.recipes.get(options.recipe or "")
        offered = {
            "recipe": options.recipe,
            "drive": options.drive_folder,
            "scraper": self._settings.scraper_url,
            "files": True,
        }
        feed: str = options.feed or next(kind for kind, given in offered.items() if given)
        if not offered[feed] or (feed == "recipe" and not recipe):
            needs = {"recipe": "a recipe in filings.recipes", "drive": "its drive_folder"}
            raise Refused(f"bad setting: {name} needs {needs.get(feed, 'filings.scraper_url')}")
        about = self.types.get(doc_type) or DocType(quiet_days=_ROLL_QUIET_DAYS)
        portal = options.court_portal if about.in_court else options.portal
        own = self._settings.sources.get(name, SourceOptions())
        is_clerks = about.everywhere and doc_type not in (TAX, APPRAISAL)
        return Source(
            name,
            county,
            doc_type,
            feed,
            options.cron or cron,
            options.quiet_days or about.quiet_days,
            options.search or label(doc_type).upper(),
            options.result_cap,
            recipe,
            options.drive_folder,
            self._connectors.get(name),
            own.portal or (portal if is_clerks else None),
        )


def spell_county(text: str) -> str:
    name = bare_county(text)[:60]
    return name.title() if name.islower() or name.isupper() else name
