"""The source registry's settings. A new county, type or portal is a table in `viska.toml`."""

from re import Pattern
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from viska_pipeline.core.settings import Section

INTAKE = "county-intake"
EXTRACTOR = "doc-extractor"
ROLL = "appraisal-roll"
REREADS = "reread"
PULLS = "pull"
MAX_ROLL_BYTES = 32 << 30

TypeName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class DocType(_Table):
    titles: list[str] = []
    """Phrases that name it in a document's heading or an index's type column."""
    codes: list[str] = []
    """Abbreviations, which count only in an index."""
    debtor: Literal["grantor", "grantee"] = "grantee"
    """The side of an index that usually holds the lead."""
    either_side: bool = False
    """Counties differ on that side, so a person outranks a company."""
    names_property: bool = True
    """If not, an address in it is only where the debtor lives."""
    quiet_days: int = Field(14, ge=1)
    in_court: bool = False
    """It is found on the courts' portal, not the clerk's."""
    everywhere: bool = True
    """If not, only a county that names it, or has a connector for it, has such a source."""


class Recipe(_Table):
    """How to search one portal. Selectors are Playwright's."""

    url: str
    before: list[str] = []
    """Things to click first, if they are there."""
    form: dict[str, str] = {}
    """A value for each field. `{from}`, `{to}`, `{search}` and `{county}` are filled in."""
    date_format: str = "%m/%d/%Y"
    submit: str | None = None
    table: str = "table"
    next: str | None = None
    download: str | None = None
    """Within a row, the link to its document."""
    no_results: str = "no (matching )?(results|records|documents)"
    max_pages: int = Field(100, ge=1)
    pause_seconds: float = Field(2, ge=0)


class Connector(_Table):
    """How to fetch one open source. docs/connectors.md explains each key."""

    county: str = ""
    type: str = ""
    kind: Literal["files", "socrata", "arcgis", "list", "odyssey"] = "files"
    url: str = Field("", pattern=r"^https?://[^/\s@{}]+(/.*)?$")
    hosts: list[str] = []
    terms: str = "No login or challenge is reported. Its terms have not been read."
    whole: bool = False
    pause_seconds: float = Field(1, ge=0, le=300)
    max_mb: int = Field(300, ge=1, le=MAX_ROLL_BYTES >> 20)
    max_pages: int = Field(200, ge=1)

    parts: list[str] = []
    follow: Pattern[str] | None = None
    links: Pattern[str] | None = None
    newest: int | None = Field(None, ge=1)
    holding: Pattern[str] | None = None
    keep_days: int | None = Field(None, ge=1, le=36500)
    max_files: int = Field(2000, ge=1)
    no_results: Pattern[str] | None = None

    fields: dict[str, str] = {}
    where: str | None = None
    dates: list[str] = []
    order: str | None = None
    ended: dict[str, str] = {}
    page_size: int = Field(1000, ge=1)
    rows: str = "results"
    next: str = "next"

    cases: Pattern[str] | None = None


class SourceOptions(_Table):
    """Unset values come from the county, then from the defaults."""

    enabled: bool = True
    feed: Literal["files", "scraper", "drive", "recipe"] | None = None
    recipe: str | None = None
    drive_folder: str | None = None
    search: str | None = None
    """What the portal calls this type."""
    cron: str | None = Field(None, pattern=r"^[\w*/,-]+( [\w*/,-]+){4}$")
    result_cap: int | None = Field(None, ge=1)
    quiet_days: int | None = Field(None, ge=1)
    portal: str | None = Field(None, pattern=r"^https?://")
    """Where a person searches by hand."""


class CountyOptions(SourceOptions):
    types: list[str] | None = None
    court_portal: str | None = Field(None, pattern=r"^https?://")


class FilingsSettings(Section):
    """County filings and their sources. Entries add to, or amend, the built-in registry."""

    table = "filings"
    counties: dict[str, CountyOptions] = Field({}, description="Counties, and the types of each.")
    types: dict[TypeName, DocType] = Field({}, description="Document types, and their titles.")
    sources: dict[str, SourceOptions] = Field(
        {}, description="Options for one source, such as travis-probate."
    )
    connectors: dict[str, Connector] = Field(
        {}, description="How to fetch each open source. `viska sources on` switches one on."
    )
    recipes: dict[str, Recipe] = Field({}, description="How to search each portal in a browser.")
    scraper_url: str | None = Field(
        None, description="Your scraping server. It feeds each source that has no other feed."
    )
    scraper_token: SecretStr | None = Field(None, description="Sent to it as a bearer token.")
    drive_folder: str | None = Field(None, description="The id of a Drive folder of any filings.")
    drive_trash: bool = Field(False, description="Move a scan to Drive's trash once complete.")
    lookback_days: int = Field(7, ge=1, le=365, description="How far back each search reaches.")
