"""Work out what each column of a lead file means, from its header or else its values."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, reduce
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import header_key
from viska_pipeline.core.parsing.tables import Table, is_nameless, is_street_line
from viska_pipeline.core.parsing.toml_files import read_toml
from viska_pipeline.realestate.leads.contact_columns import ContactColumn, recognise
from viska_pipeline.realestate.leads.meanings import label_meaning
from viska_pipeline.realestate.leads.phone_marks import read_marks

EXTRA = "extra"
# A table that has no other columns than these, once each, is read by its headers alone.
_BEYOND_DOUBT = frozenset(
    {"address", "unit", "city", "state", "zip", "county", "owner_name", "phone", "email"}
)

# Headers that do not say whether they are the property's or the owner's.
_PLAIN_ADDRESS = frozenset(
    {"address", "address1", "addressline1", "addr", "addr1", "streetaddress"}
)
_STREETS = ("address", "street_name", "mailing_address")
_PLAIN = {
    **dict.fromkeys(("address2", "addressline2", "addr2"), "mailing_address_2"),
    **dict.fromkeys(("zip", "zipcode", "zip5", "postalcode"), "mailing_zip"),
    "city": "mailing_city",
    "state": "mailing_state",
    "st": "mailing_state",
}

# In a list that names no owner, its first contact is the owner.
_FIRST_CONTACT = {
    f"{who}{part}name": f"owner{part}name"
    for who in ("contact1", "matched")
    for part in ("", "full", "first", "last")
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
    whole: bool = False
    """The file has no other headers than `match`, as a saved mapping requires."""

    def fits(self, headers: Sequence[str]) -> bool:
        if self.whole:
            return name_headers(self.match) == name_headers(headers)
        return set(map(header_key, headers)).issuperset(map(header_key, self.match))


def name_headers(headers: Iterable[str]) -> list[str]:
    """What a saved mapping knows a file by."""
    return sorted({header_key(header) for header in headers if not is_nameless(header)})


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
    suggested: list[int] = field(default_factory=list)
    """The columns that are read by their values."""
    unread: dict[int, str] = field(default_factory=dict)
    """Extras that look as if they matter, and what each looks like."""

    @property
    def has_address(self) -> bool:
        return "address" in self.fields or "street_name" in self.fields

    def meaning(self, column: int) -> str:
        """A field, a contact column such as `phone 2 dnc`, or `extra`. A mapping accepts each."""
        named = (name for name, columns in self.fields.items() if column in columns)
        return next(named, None) or str(self.contacts.get(column, EXTRA))


def name_column(keys: Sequence[str], at: int) -> str:
    """How a mapping names a column: by position where its header is blank or repeated."""
    return keys[at] if keys[at] and keys.count(keys[at]) == 1 else f"column{at + 1}"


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
                self._check(meaning, f"layout {layout.name!r} reads {header!r}")

    def _check(self, meaning: str, subject: str) -> None:
        if meaning != EXTRA and not self._understands(header_key(meaning)):
            raise Refused(
                f"{subject} as {meaning!r}, which is neither a field nor a header that Viska "
                'knows; use "extra" to only keep it'
            )

    def _understands(self, key: str) -> bool:
        return key in self._headers or recognise(key) is not None

    def __contains__(self, key: object) -> bool:
        if not isinstance(key, str):
            return False
        # A whole line of data may spell `dnc` somewhere, as `ADDN, CITY` does.
        return (
            key in self._matched or key in self._headers or (len(key) < 40 and bool(recognise(key)))
        )

    def plan(self, table: Table, today: date | None = None) -> Plan:
        """`today` tells an auction from a past sale."""
        fitting = [layout for layout in self._layouts if layout.fits(table.headers)]
        layout = reduce(_lay_over, fitting) if fitting else _ORDINARY
        if layout.refusal:
            raise Refused(f"this is no lead list ({layout.name}): {layout.refusal}")
        by_header = {header_key(header): to for header, to in layout.columns.items()}
        chosen = {
            at: meaning
            for at, key in enumerate(table.keys)
            if (meaning := by_header.get(name_column(table.keys, at)) or by_header.get(key))
        }
        for at, meaning in table.meanings.items():
            self._check(meaning, f"column {at + 1} cannot be read")
            chosen[at] = meaning
        keys = [header_key(chosen.get(at, key)) for at, key in enumerate(table.keys)]
        free = [at for at in range(len(keys)) if at not in chosen]
        if {"owner_name", "owner_last_name", "company"}.isdisjoint(map(self._name_meaning, keys)):
            keys = [_FIRST_CONTACT.get(k, k) if at in free else k for at, k in enumerate(keys)]

        plan = Plan(layout, {}, {}, [])
        self._find_mailing_columns(table, keys, free)
        known = [self._name_meaning(key) for key in keys]
        unknown = {at for at in free if keys[at] != EXTRA and not known[at]}
        # A vendor's own layout says what its headers mean.
        movable = unknown if any(not each.whole for each in fitting) else set(free)
        # Several flags that name no phone cannot each be about the whole row.
        if len(flags := [at for at in free if known[at] == "dnc"]) > 1:
            movable = movable.union(flags)
        said = [known[at] for at in movable if keys[at] != EXTRA]
        if not _BEYOND_DOUBT.issuperset(said) or len(set(said)) < len(said):
            # Loaded only now, since a plain list needs none of it.
            from viska_pipeline.realestate.leads.column_evidence import Column, Columns
            from viska_pipeline.realestate.leads.suggestions import suggest

            ranks = [self._headers[key][1] if key in self._headers else 0 for key in keys]
            columns = [
                Column(table, at, known[at], at in unknown, at in movable and key != EXTRA, rank)
                for at, (key, rank) in enumerate(zip(keys, ranks, strict=True))
            ]
            suggest(found := Columns(columns), today)
            for at, meaning in found.read.items():
                keys[at] = header_key(meaning)
            free = [at for at in free if at not in found.read]
            plan.suggested.extend(at for at in sorted(found.read) if keys[at] != EXTRA)
            plan.unread.update(found.unread)
            self._find_mailing_columns(table, keys, free)

        ranked = []
        for at, key in enumerate(keys):
            if key in self._headers:
                name, rank = self._headers[key]
                ranked.append((at not in table.meanings, at in free, rank, at, name))
            elif contact := recognise(key):
                plan.contacts[at] = contact
            else:
                plan.extras.append(at)
        for *_, at, name in sorted(ranked):
            plan.fields.setdefault(name, []).append(at)
        return plan

    def _name_meaning(self, key: str) -> str | None:
        if key in self._headers:
            return self._headers[key][0]
        return str(contact) if (contact := recognise(key)) else None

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
        # Rows from several senders may use either header for the one address.
        for at in plain if situs else ():
            if any(row.cells[at] and row.cells[situs[0]] for row in table.sample):
                keys[at] = "mailingaddress"
        taken = [field(at) for at in columns]
        if "mailing_address" not in taken:
            return
        streets = [at for at in columns if taken[at] in _STREETS]
        for at in free:
            owners = _PLAIN.get(keys[at])
            if not owners or any(field(c) == owners for c in columns):
                continue
            twins = [c for c in columns if c != at and field(c) == taken[at]]
            nearest = max((c for c in streets if c < at), default=None)
            follows = nearest is not None and taken[nearest] == "mailing_address"
            follows = follows and not _holds_whole_addresses(table, nearest or 0)
            has_own = situs and any(keys[c] not in _PLAIN for c in twins)
            if has_own or (follows and (situs or twins)):
                keys[at] = header_key(owners)


def _holds_whole_addresses(table: Table, at: int) -> bool:
    """An address that ends in its ZIP has no use for the `City` after it."""
    cells = [row.cells[at] for row in table.sample[:20] if row.cells[at]]
    return 2 * sum(bool(re.search(r" [A-Z]{2},? \d{5}", cell)) for cell in cells) > len(cells)


def explain_passing_over(table: Table) -> str | None:
    """Why a sheet is read only if it is asked for."""
    if table.hidden:
        return "hidden"
    marks = read_marks(table.sheet)
    return (
        "named as not to be called" if (marks.dnc or marks.litigator) and not table.chosen else None
    )


def list_remarks(table: Table, plan: Plan) -> list[str]:
    """What a receipt must say of how a table was read."""

    def name(at: int) -> str:
        header = table.headers[at]
        return f"column {at + 1}" if is_nameless(header) else repr(header[:60])

    remarks = ["there is no header row, so every row was read"] * table.headless
    if above := [row for row in table.preamble if any(map(is_street_line, row.cells))]:
        remarks.append(
            f"{len(above)} line(s) above the header hold an address and were not read, "
            f"first at line {above[0].line}"
        )
    filled = [at for at in plan.suggested if any(row.cells[at] for row in table.sample)]
    if read := [f"{name(at)} as {label_meaning(plan.meaning(at)).lower()}" for at in filled]:
        remarks.append(f"read by their values: {_list_some(read)}")
    if unread := [f"{name(at)} looks like {what}" for at, what in sorted(plan.unread.items())]:
        remarks.append(f"kept but not read: {_list_some(unread)}")
    return [f"in sheet {table.sheet!r}, {remark}" if table.sheet else remark for remark in remarks]


def _list_some(items: Sequence[str], most: int = 100) -> str:
    return ", ".join(items[:most]) + (f" and {len(items) - most} more" if items[most:] else "")


@dataclass(frozen=True)
class ColumnPreview:
    header: str
    meaning: str
    example: str
    note: str = ""


@dataclass(frozen=True)
class Preview:
    sheet: str
    layout: str
    has_address: bool
    columns: list[ColumnPreview]
    header_line: int = 0
    passed_over: str | None = None

    @property
    def suggested(self) -> list[int]:
        return [at for at, each in enumerate(self.columns) if each.note and each.meaning != EXTRA]


def preview(table: Table, catalogue: Catalogue, today: date | None = None) -> Preview:
    """How a table would be read, for a person to check."""
    plan = catalogue.plan(table, today)
    notes = dict.fromkeys(plan.suggested, "suggested by its values")
    notes |= {at: f"not read, but looks like {what}" for at, what in plan.unread.items()}
    columns = [
        ColumnPreview(
            f"Column {at + 1}" if table.headless else header,
            plan.meaning(at),
            next(filter(None, (row.cells[at] for row in table.sample)), ""),
            notes.get(at, ""),
        )
        for at, header in enumerate(table.headers)
    ]
    layout = plan.layout.name
    return Preview(
        table.sheet,
        layout,
        plan.has_address,
        columns,
        table.header_line,
        explain_passing_over(table),
    )
