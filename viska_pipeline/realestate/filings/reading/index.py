"""Reads a clerk's index by its headers: an export, a portal's table, or a scraper's rows."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import date, datetime
from functools import lru_cache, partial
from typing import Any

from viska_pipeline.core.parsing.cells import BadCell, header_key, read_cents, read_date, read_text
from viska_pipeline.core.parsing.tables import Row, Table, label_cells, table_from_records
from viska_pipeline.realestate.filings import records
from viska_pipeline.realestate.filings.legal import MAX_CHARACTERS, parse_legal
from viska_pipeline.realestate.filings.names import is_creditor, spell
from viska_pipeline.realestate.filings.reading import index_roles, parties
from viska_pipeline.realestate.filings.reading.dates import is_sale_day
from viska_pipeline.realestate.filings.reading.titles import Title, read_type_cell
from viska_pipeline.realestate.filings.records import Filing, Party, Received
from viska_pipeline.realestate.filings.settings import DocType
from viska_pipeline.realestate.filings.sources.registry import Hint, Registry
from viska_pipeline.realestate.leads.addresses import parse_address

_FIELDS = {
    "instrument_number": "instrument, instrument number, instrument no, inst number, inst no,"
    " doc number, doc no, doc num, document number, document no, document id, file number,"
    " recording number, clerk file number",
    "cause_number": "cause number, cause no, cause, case number, case no",
    "refers_to": "refers to, reference, reference number, related document, related documents,"
    " related instrument, original instrument, associated document",
    "doc_type": "doc type, document type, type, instrument type, filing type, case type,"
    " type desc, type description, notice type",
    "filed_date": "filed date, date filed, file date, filing date, recorded date, date recorded,"
    " recording date, record date, recorded, filed, date",
    "auction_date": "auction date, sale date, date of sale",
    "sale_month": "sale month",
    "amount_cents": "amount, lien amount, judgment amount, consideration",
    "legal_description": "legal description, legal desc, legal, legals",
    "parcel_id": "parcel id, parcel, parcel number, apn, property id, prop id",
    "address": "property address, prop address, prop addr, situs address, situs, site address",
    "party_address": "address, street address",
    "city": "city, town, property city, prop city, situs city",
    "zip": "zip, zip code, property zip, prop zip, property zip code, situs zip",
    "county": "county",
    "filename": "filename, file",
    "role": "role, party role, party type, name type, party designation, connection type",
    "style": "style, case style, style of case, caption, case caption, case name, case title",
    "names": "names, name, party, parties, party name, associated name",
    "grantor": "grantor, grantors",
    "grantee": "grantee, grantees",
    "debtor": "debtor, debtors, borrower, taxpayer",
    "owner": "owner, owner name",
    "defendant": "defendant, defendants, respondent",
    "estate": "decedent, estate",
    "plaintiff": "plaintiff, plaintiffs, creditor, claimant",
    "lender": "lender, mortgagee, beneficiary",
}
HEADERS = {header_key(h): name for name, headers in _FIELDS.items() for h in headers.split(",")}
_ROLES = tuple(_FIELDS)[tuple(_FIELDS).index("grantor") :]
_MARKED = re.compile(r"\[([RE])\] *([^\[\t\n]+)")
_DAY = re.compile(r"\d\d?/\d\d?/\d{4}")
_GRID_ENTRY = re.compile(
    r"^(\d{7,12})\s+(\d\d?/\d\d?/\d{4})\s+([^\[\n]+)(\[R\].*?)(?=^\d{7,12}\s|\Z)", re.M | re.S
)
_TOTAL = re.compile(
    r"(\d[\d,]{0,9}) (?:total )?(?:records?|results?|documents?) (?:were )?found"
    r"|\bof (\d[\d,]{0,9}) (?:total )?(?:records|results)",
    re.I,
)
_CAP_NOTICE = re.compile(
    r"only the first \d|limited to (?:the first )?\d|maximum (?:number )?of|more (?:documents"
    r"|results|records) than|too many (?:results|records)",
    re.I,
)


def field_of(header: str) -> str | None:
    """`Grantor 2`, as JSON lists are flattened, is a grantor too."""
    key = header_key(header)
    return HEADERS.get(key) or HEADERS.get(key.rstrip("0123456789"))


def is_index(headers: Iterable[str]) -> bool:
    found = set(map(field_of, headers))
    about = found & {"names", "legal_description", "address", "party_address", "parcel_id", *_ROLES}
    about |= found & {"style"} if "cause_number" in found else set()
    marks = {"instrument_number", "cause_number", "doc_type", "filed_date", "filename", "grantor"}
    return bool((about and found & marks) or {"filename", "doc_type"} <= found)


def find_cap(text: str, rows: int) -> str | None:
    """What a results page's own words say of rows that are missing."""
    stated = _TOTAL.search(text)
    total = int((stated[1] or stated[2]).replace(",", "")) if stated else 0
    if total > rows:
        return f"{rows:,} of {total:,} results came"
    return "the portal says that it cut the results short" if _CAP_NOTICE.search(text) else None


def read_grid(text: str) -> Table | None:
    """Travis's results page, pasted as text, as a table."""
    found = []
    for number, filed, doc_type, rest in _GRID_ENTRY.findall(text):
        lines = [line.strip() for line in rest.splitlines()]
        marked = [line for line in lines if _MARKED.search(line)]
        about = [line for line in lines if line not in marked and line not in ("Temp", "Perm")]
        record = {"instrument": number, "date": filed, "type": doc_type, "names": "\n".join(marked)}
        found.append(record | {"legal": " ".join(about)})
    return table_from_records(lambda: found) if found else None


def read_index(table: Table, registry: Registry, hint: Hint) -> Iterator[Received]:
    """Take every row before using any: a later row may name an earlier one's debtor."""
    columns = [(name, at) for at, header in enumerate(table.headers) if (name := field_of(header))]
    read_type = lru_cache(None)(partial(_read_type, types=registry.types))
    parsers: dict[int, Callable[[str], Any]] = {}
    for name, at in columns:
        if name.endswith("_date"):
            parsers[at] = partial(read_date, day_first=table.day_first(at))
        elif name in ("instrument_number", "parcel_id"):
            parsers[at] = records.read_id
        elif name == "sale_month":
            parsers[at] = _read_sale_month
        elif name == "zip":
            parsers[at] = records.read_any_zip
        elif name == "amount_cents":
            parsers[at] = partial(read_cents, decimal_mark=table.decimal_mark(at))

    def read(row: Row) -> Filing:
        filing = Filing("index", county=hint.county, doc_type=hint.doc_type)
        if row.fault:
            return filing.set_aside("error", f"{table.locate(row)}: {row.fault}")
        said: dict[str, Any] = {}
        for name, at in columns:
            cell = row.cells[at]
            if name in _ROLES or name == "names":
                filing.parties += _read_parties(name, cell)
                continue
            try:
                value = parsers.get(at, read_text)(cell[:MAX_CHARACTERS])
            except BadCell as fault:
                where = f"{table.locate(row)}, {table.headers[at]}"
                return filing.set_aside("error", f"{where}: {fault}")
            if value is not None:
                said.setdefault(name, value)
        title = read_type(said["doc_type"]) if "doc_type" in said else Title(hint.doc_type)
        if title.doc_type == "probate" and index_roles.GUARDIANSHIP.search(
            f"{said.get('style')} {said.get('doc_type')}"
        ):
            said["doc_type"], title = "a guardianship", Title(is_other=True)
        if title.doc_type == "trustee_sale":
            _take_sale_date(filing, said)
        _cast_parties(filing, said, title.doc_type)
        return _fill(filing, said, title, registry)

    # With a role column, one document has a row for each of its parties.
    has_roles = any(name == "role" for name, _ in columns)
    documents = defaultdict(list)
    for row in table.rows:
        filing = read(row)
        if has_roles and (number := filing.instrument_number or filing.cause_number):
            documents[number, filing.county, filing.doc_type, filing.release].append(filing)
        yield Received(filing, label_cells(table.headers, row.cells))
    for filings in documents.values():
        _pool_parties(filings, registry)


def _read_sale_month(cell: str) -> date | None:
    """The law fixes the day of a month's sale. What is not plainly a month is left blank."""
    for form in ("%Y-%m", "%B %Y", "%b %Y", "%Y-%B", "%m/%Y"):
        with suppress(ValueError):
            first = datetime.strptime(cell, form).date()  # noqa: DTZ007
            return next(filter(is_sale_day, (first.replace(day=day) for day in range(1, 8))))
    return None


def _read_type(cell: str, types: Mapping[str, DocType]) -> Title:
    """Clerks also put a type's words in another order, as in LIEN - FEDERAL TAX, or write L/P."""
    title = read_type_cell(cell, types)
    if not title.is_other:
        return title

    def sort_words(text: str) -> list[str]:
        return sorted(word.removesuffix("S") for word in spell(text).split() if word != "OF")

    words, letters = sort_words(cell), spell(cell).replace(" ", "")
    for name, doc_type in types.items():
        for known in (*doc_type.titles, *doc_type.codes):
            if sort_words(known) == words or known.upper() == letters:
                return Title(name)
    return title


def _take_sale_date(filing: Filing, said: dict[str, Any]) -> None:
    """Travis's clerk indexes the day of the sale as the notice's grantee."""
    for party in [each for each in filing.parties if _DAY.fullmatch(each.name)]:
        filing.parties.remove(party)
        with suppress(BadCell):
            said.setdefault("auction_date", read_date(party.name))


def _cast_parties(filing: Filing, said: dict[str, Any], doc_type: str | None) -> None:
    """Give each bare name its role. A plain address column is the address of that party."""
    styled = list(index_roles.read_style(said.get("style", ""), doc_type))
    role = index_roles.OTHER if styled else "grantee"
    if "role" in said:
        role = index_roles.read_role(said["role"], doc_type)
    named = [
        party._replace(role=role) if party.role == "names" else party for party in filing.parties
    ]
    filing.parties = named + styled
    if "party_address" not in said or "address" in said:
        return
    is_bystander = role in (index_roles.OTHER, "plaintiff") or any(
        is_creditor(party.name) for party in named
    )
    if not ("role" in said and is_bystander):
        said["address"] = said["party_address"]


def _pool_parties(filings: list[Filing], registry: Registry) -> None:
    """Make the other parties' rows repeat the debtor's, so that they are one filing."""
    pooled = list(dict.fromkeys(party for filing in filings for party in filing.parties))
    lead = parties.choose_indexed_lead(pooled, registry.types.get(filings[0].doc_type or ""))
    addresses = (f.stated_address for f in filings if f.owner_name == lead)
    address = next(filter(None, addresses), None)
    for filing in filings:
        # One suit may be against several owners, each with a house.
        if not (
            filing.stated_address and any(p.role in parties.LEAD_ROLES for p in filing.parties)
        ):
            filing.owner_name, filing.stated_address = lead, address or filing.stated_address
        filing.parties = pooled[: parties.MAX_PARTIES]


def _read_parties(column: str, cell: str) -> Iterator[Party]:
    marked = [
        ({"R": "grantor", "E": "grantee"}[mark], name) for mark, name in _MARKED.findall(cell)
    ]
    for held, text in marked or [(column, part) for part in re.split(r"[\n;|]", cell)]:
        if name := read_text(text.replace("(+)", "")[:200]):
            yield Party(name, held)


def _fill(filing: Filing, said: dict[str, Any], title: Title, registry: Registry) -> Filing:
    filing.doc_type, filing.release = title.doc_type, title.release
    for name in ("instrument_number", "cause_number", "parcel_id", "filename", "filed_date"):
        setattr(filing, name, said.get(name))
    filing.auction_date = said.get("auction_date") or said.get("sale_month")
    if 0 < said.get("amount_cents", 0) < records.MAX_AMOUNT_CENTS:
        filing.amount_cents = said["amount_cents"]
    if "county" in said:
        filing.county = registry.find_county(said["county"])
    del filing.parties[parties.MAX_PARTIES :]
    filing.owner_name = parties.choose_indexed_lead(
        filing.parties, registry.types.get(title.doc_type or "")
    )

    legal, _, located = f" {said.get('legal_description', '')}".partition(" LOC ")
    legal, address = legal.strip(), said.get("address") or located
    if not address and not parse_legal(legal) and (whole := parse_address(legal)).key and whole.zip:
        legal, address = "", legal
    cited = f"{said.get('refers_to', '')} {legal if title.release else ''}"
    filing.refers_to = [
        records.number_key(number) for number in re.findall(r"\d[\d-]{4,}\d", cited)
    ][:20]
    if re.search(r"(?i)\b(?:lots?|lt|blk|block|unit|acres?|ac|abs\w*|survey|tract)\b", legal):
        filing.legal_description = legal
    if address:
        whole = parse_address(address)
        place = (None if whole.city else said.get("city"), None if whole.zip else said.get("zip"))
        filing.stated_address = ", ".join(filter(None, (address, *place)))
    if title.is_other:
        filing.set_aside("skipped", f"{said['doc_type'][:60]} is not a type in the registry")
    return filing
