"""Work out what each column of a lead file means, from its header and never its position."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.core.parsing.tables import Table
from viska_pipeline.core.parsing.toml_files import read_toml
from viska_pipeline.realestate.leads.contact_columns import ContactColumn, recognise

EXTRA = "extra"

# Headers that do not say whether they are the property's or the owner's.
_PLAIN_ADDRESS = frozenset(
    {"address", "address1", "addressline1", "addr", "addr1", "streetaddress"}
)
_PLAIN = {
    **dict.fromkeys(("address2", "addressline2", "addr2"), "mailing_address_2"),
    **dict.fromkeys(("zip", "zipcode", "zip5", "postalcode"), "mailing_zip"),
    "city": "mailing_city",
    "state": "mailing_state",
    "st": "mailing_state",
}


class Layout(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    match: Sequence[str] = Field(min_length=1)
    columns: dict[str, str] = {}
    county: str | None = None
    list: str | None = None
    surname_first: bool | None = None
    parcel_prefixes: dict[str, str] = {}
    refusal: str | None = None


class LayoutFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    fields: dict[str, list[str]] = {}
    layout: list[Layout] = []


_ORDINARY = Layout(name="ordinary headers", match=["Address"])


def _lay_over(upper: Layout, lower: Layout) -> Layout:
    """Correcting one column of a known layout must not lose the rest of it."""
    stated = upper.model_dump(exclude_unset=True) | {"refusal": upper.refusal}
    return lower.model_copy(update=stated | {"columns": lower.columns | upper.columns})


def read_layout_folder(folder: Path) -> list[LayoutFile]:
    return [read_toml(LayoutFile, path) for path in sorted(folder.glob("*.toml"))]


@cache
def _built_in() -> LayoutFile:
    return read_toml(LayoutFile, files(__package__) / "layouts.toml")


def list_fields() -> list[str]:
    return list(_built_in().fields)


@dataclass(frozen=True)
class Plan:
    """How one table is read. `fields` gives each field's columns, best first."""

    layout: Layout
    fields: dict[str, list[int]]
    contacts: dict[int, ContactColumn]
    extras: list[int]

    @property
    def has_address(self) -> bool:
        return "address" in self.fields or "street_name" in self.fields

    def meaning(self, column: int) -> str:
        """A field, a contact column such as `phone 2 dnc`, or `extra`. A mapping accepts each."""
        named = (name for name, columns in self.fields.items() if column in columns)
        return next(named, None) or str(self.contacts.get(column, EXTRA))


class Catalogue:
    """Every header and layout that is known. The operator's own come before the built-in."""

    def __init__(self, own: Iterable[LayoutFile] = ()) -> None:
        sources = [*own, _built_in()]
        self._layouts = [layout for source in sources for layout in source.layout]
        self._headers: dict[str, tuple[str, int]] = {}
        for source in sources:
            for name, headers in source.fields.items():
                if name not in _built_in().fields:
                    raise Refused(f"a layout names the field {name!r}, which does not exist")
                for header in (*headers, name):
                    self._headers.setdefault(header_key(header), (name, len(self._headers)))
        self._matched = {header_key(h) for la in self._layouts for h in (*la.match, *la.columns)}
        for layout in self._layouts:
            for header, meaning in layout.columns.items():
                if meaning != EXTRA and not self._understands(header_key(meaning)):
                    raise Refused(
                        f"layout {layout.name!r} reads {header!r} as {meaning!r}, which is neither "
                        'a field nor a header that Viska knows; use "extra" to only keep it'
                    )

    def _understands(self, key: str) -> bool:
        return key in self._headers or recognise(key) is not None

    def __contains__(self, key: object) -> bool:
        return isinstance(key, str) and (key in self._matched or self._understands(key))

    def plan(self, table: Table) -> Plan:
        present = set(table.keys)
        fitting = [la for la in self._layouts if present.issuperset(map(header_key, la.match))]
        layout = reduce(_lay_over, fitting) if fitting else _ORDINARY
        if layout.refusal:
            raise Refused(f"this is no lead list ({layout.name}): {layout.refusal}")
        chosen = {header_key(header): header_key(to) for header, to in layout.columns.items()}
        keys = [chosen.get(key, key) for key in table.keys]
        free = [at for at, key in enumerate(table.keys) if key not in chosen]
        self._find_mailing_columns(table, keys, free)

        plan = Plan(layout, {}, {}, [])
        ranked = []
        for at, key in enumerate(keys):
            if key in self._headers:
                name, rank = self._headers[key]
                ranked.append((at in free, rank, at, name))
            elif contact := recognise(key):
                plan.contacts[at] = contact
            else:
                plan.extras.append(at)
        for _, _, at, name in sorted(ranked):
            plan.fields.setdefault(name, []).append(at)
        return plan

    def _find_mailing_columns(self, table: Table, keys: list[str], free: list[int]) -> None:
        """Beside a `Situs Address`, a plain `Address`, `City` or `Zip` may be the owner's."""

        def field(at: int) -> str | None:
            return self._headers[keys[at]][0] if keys[at] in self._headers else None

        columns = range(len(keys))
        plain = [at for at in free if keys[at] in _PLAIN_ADDRESS]
        marked = ("prop", "situs", "site", "physical", "subject", "location", "input", "associated")
        situs = [
            at
            for at in columns
            if field(at) in ("address", "street_name")
            and (keys[at].startswith(marked) or at not in free)
        ]
        if not situs:
            return
        # Rows from several senders may use either header for the one address.
        for at in plain:
            if any(row.cells[at] and row.cells[situs[0]] for row in table.sample):
                keys[at] = "mailingaddress"
        mailing = [at for at in columns if field(at) == "mailing_address"]
        taken = [field(at) for at in columns]
        for at in free:
            owners = _PLAIN.get(keys[at])
            if owners and mailing and owners not in taken:
                nearest = max((c for c in (*situs, *mailing) if c < at), default=None)
                if nearest in mailing or taken.count(taken[at]) > 1:
                    keys[at] = header_key(owners)


@dataclass(frozen=True)
class ColumnPreview:
    header: str
    meaning: str
    example: str


@dataclass(frozen=True)
class Preview:
    sheet: str
    layout: str
    has_address: bool
    columns: list[ColumnPreview]


def preview(table: Table, catalogue: Catalogue) -> Preview:
    """How a table would be read, for a person to check."""
    plan = catalogue.plan(table)
    columns = [
        ColumnPreview(
            header, plan.meaning(at), next(filter(None, (r.cells[at] for r in table.sample)), "")
        )
        for at, header in enumerate(table.headers)
    ]
    return Preview(table.sheet, plan.layout.name, plan.has_address, columns)
