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
    """A type of document, such as `eviction`."""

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
    """Its sources are reported after this long with nothing new."""
    in_court: bool = False
    """It is found on the courts' portal, not the clerk's."""
    everywhere: bool = True
    """If not, only a county that names it, or has a connector for it, has such a source."""


class Recipe(_Table):
    """How to search one portal, if its terms allow that. Selectors are Playwright's."""

    url: str
    """The search page."""
    before: list[str] = []
    """Things to click first, if they are there."""
    form: dict[str, str] = {}
    """A value for each field. `{from}`, `{to}`, `{search}` and `{county}` are filled in."""
    date_format: str = "%m/%d/%Y"
    """How the form wants its dates."""
    submit: str | None = None
    """What to click to search."""
    table: str = "table"
    """The table of results, which is otherwise found by its headers."""
    next: str | None = None
    """What to click for the next page."""
    download: str | None = None
    """Within a row, the link to its document."""
    no_results: str = "no (matching )?(results|records|documents)"
    """The page's words for an empty result. Without them a missing table is a failure."""
    max_pages: int = Field(100, ge=1)
    """The most pages in one pull."""
    pause_seconds: float = Field(2, ge=0)
    """The wait before each page and download."""


class Connector(_Table):
    """How to fetch one open source. Patterns are regular expressions, in any letter case."""

    county: str = ""
    """The county of its records."""
    type: str = ""
    """A document type, or `appraisal_roll`."""
    kind: Literal["files", "socrata", "arcgis", "list", "odyssey"] = "files"
    """`files`, `socrata`, `arcgis`, `list` or `odyssey`."""
    url: str = Field("", pattern=r"^https?://[^/\s@{}]+(/.*)?$")
    """The page of links, the file, or the service. A file's may hold `{year}` and `{part}`."""
    hosts: list[str] = []
    """Hosts that it may ask, besides the address's own."""
    terms: str = "No login or challenge is reported. Its terms have not been read."
    """What is shown of the terms, before it is switched on."""
    whole: bool = False
    """Each file is the whole roll, so what it lacks is removed."""
    pause_seconds: float = Field(1, ge=0, le=300)
    """The least time between requests."""
    max_mb: int = Field(300, ge=1, le=MAX_ROLL_BYTES >> 20)
    """The largest file."""
    max_pages: int = Field(200, ge=1)
    """The most pages in one pull."""

    parts: list[str] = []
    """files: each value of `{part}`."""
    follow: Pattern[str] | None = None
    """files: the pages, one level down, that hold the links."""
    links: Pattern[str] | None = None
    """files: the files' addresses. odyssey: the menu's link."""
    newest: int | None = Field(None, ge=1)
    """files: take only this many, by the year, month and numbers in their names."""
    holding: Pattern[str] | None = None
    """files: take only a ZIP with such a member."""
    keep_days: int | None = Field(None, ge=1, le=36500)
    """files: leave one whose name gives a month that ended longer ago."""
    max_files: int = Field(2000, ge=1)
    """files: the most in one pull."""
    no_results: Pattern[str] | None = None
    """files: the page's words for none. Without them, a page with no link has changed."""

    fields: dict[str, str] = {}
    """A service's rows: each key of an index row, with a template such as `{CaseID}`."""
    where: str | None = None
    """socrata, arcgis: the service's own filter."""
    dates: list[str] = []
    """socrata, arcgis: columns, any of which must fall in the days searched."""
    order: str | None = None
    """socrata, arcgis: a column that orders the rows, for paging."""
    ended: dict[str, str] = {}
    """A column and value that release the filing of the same `cause_number`."""
    page_size: int = Field(1000, ge=1)
    """socrata, arcgis: the rows in a page."""
    rows: str = "results"
    """list: the key of the rows."""
    next: str = "next"
    """list: the key of the next page's address."""

    cases: Pattern[str] | None = None
    """odyssey: the case numbers wanted."""


class SourceOptions(_Table):
    """One source, such as `travis-probate`. Unset values come from its county."""

    enabled: bool = True
    """Whether it has a schedule."""
    feed: Literal["files", "scraper", "drive", "recipe"] | None = None
    """`files`, `scraper`, `drive` or `recipe`. Unset, the first that is set up."""
    recipe: str | None = None
    """The name of a recipe."""
    drive_folder: str | None = None
    """The id of its own Drive folder."""
    search: str | None = None
    """What the portal calls this type."""
    cron: str | None = Field(None, pattern=r"^[\w*/,-]+( [\w*/,-]+){4}$")
    """When it is pulled, in Chicago time."""
    result_cap: int | None = Field(None, ge=1)
    """The portal lists no more than this, so exactly as many rows are reported as cut short."""
    quiet_days: int | None = Field(None, ge=1)
    """It is reported after this long with nothing new."""
    portal: str | None = Field(None, pattern=r"^https?://")
    """Where a person searches by hand."""


class CountyOptions(SourceOptions):
    """One county, and the defaults of its sources."""

    types: list[str] | None = None
    """Its document types. Unset, all of them."""
    court_portal: str | None = Field(None, pattern=r"^https?://")
    """Where a person searches the courts by hand."""


class FilingsSettings(Section):
    """County filings and their sources. Entries add to, or amend, the built-in registry."""

    table = "filings"
    counties: dict[str, CountyOptions] = Field({}, description="Counties, and the types of each.")
    types: dict[TypeName, DocType] = Field({}, description="Document types, and their titles.")
    sources: dict[str, SourceOptions] = Field(
        {}, description="Options for one source, such as travis-probate."
    )
    connectors: dict[str, Connector] = Field(
        {}, description="How to fetch each open source. Import, Sources switches one on."
    )
    recipes: dict[str, Recipe] = Field({}, description="How to search each portal in a browser.")
    scraper_url: str | None = Field(
        None, description="Your scraping server. It feeds each source that has no other feed."
    )
    scraper_token: SecretStr | None = Field(None, description="Sent to it as a bearer token.")
    drive_folder: str | None = Field(None, description="The id of a Drive folder of any filings.")
    drive_trash: bool = Field(False, description="Move a scan to Drive's trash once complete.")
    lookback_days: int = Field(7, ge=1, le=365, description="How far back each search reaches.")
