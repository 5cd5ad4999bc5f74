"""The source registry's settings. A new county, type or portal is a table in `viska.toml`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from viska_pipeline.core.settings import Section

INTAKE = "county-intake"
EXTRACTOR = "doc-extractor"
ROLL = "appraisal-roll"
REREADS = "reread"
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


class CountyOptions(SourceOptions):
    types: list[str] | None = None


class FilingsSettings(Section):
    """County filings and their sources. Entries add to, or amend, the built-in registry."""

    table = "filings"
    counties: dict[str, CountyOptions] = Field({}, description="Counties, and the types of each.")
    types: dict[TypeName, DocType] = Field({}, description="Document types, and their titles.")
    sources: dict[str, SourceOptions] = Field(
        {}, description="Options for one source, such as travis-probate."
    )
    recipes: dict[str, Recipe] = Field({}, description="How to search each portal in a browser.")
    scraper_url: str | None = Field(
        None, description="Your scraping server. It feeds each source that has no other feed."
    )
    scraper_token: SecretStr | None = Field(None, description="Sent to it as a bearer token.")
    drive_folder: str | None = Field(None, description="The id of a Drive folder of any filings.")
    drive_trash: bool = Field(False, description="Move a scan to Drive's trash once complete.")
    lookback_days: int = Field(7, ge=1, le=365, description="How far back each search reaches.")
