"""Turn the rows of a table into lead records. A bad cell costs a note, not the lead."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any, cast

from viska_pipeline.core.parsing.cells import (
    BadCell,
    read_date,
    read_flag,
    read_number,
    read_text,
    read_texts,
    read_zip,
)
from viska_pipeline.core.parsing.tables import Row, Table, label_cells
from viska_pipeline.realestate.leads.address_cells import (
    add_mailing_address,
    find_lone_zip,
    join_address,
    lacks_a_cell,
    list_landmarks,
)
from viska_pipeline.realestate.leads.contact_columns import ContactReader, read_relation
from viska_pipeline.realestate.leads.contacts import Relation
from viska_pipeline.realestate.leads.layouts import Plan
from viska_pipeline.realestate.leads.owners import Owner, find_name_order, join_owner, parse_owner
from viska_pipeline.realestate.leads.phone_marks import may_bar, read_marks
from viska_pipeline.realestate.leads.records import Facts, LeadRecord, Values

MAX_FIELD_CHARACTERS = 500
SQFT_PER_ACRE = 43_560

_DOLLARS = 10**11
# The least and the most that a number can be. Zero is "not known" unless it is the least.
_RANGES = {
    "beds": (1, 200),
    "baths": (0.25, 200),
    "sqft": (1, 10**7),
    "lot_sqft": (1, 10**11),
    "lot_acres": (0.0001, 10**6),
    "year_built": (1600, 2100),
    "tax_year": (1900, 2100),
    "equity_percent": (-(10**5), 100),
    **dict.fromkeys(("equity_cents", "equity"), (-_DOLLARS, _DOLLARS)),
    **dict.fromkeys(("loan_balance_cents", "lien_cents"), (0, _DOLLARS)),
    **dict.fromkeys(("tax_due_cents", "tax_due_for_year"), (-_DOLLARS, _DOLLARS)),
    **dict.fromkeys(("value_cents", "assessed_cents"), (1, _DOLLARS)),
    **dict.fromkeys(("asking_price_cents", "last_sale_cents"), (1, _DOLLARS)),
}
_BARS = ("do_not_mail", "do_not_email", "opt_out")
_FLAGS = ("owner_deceased", "owner_occupied", "absentee", "listed", *_BARS)
_FLAGS_OF_DISTRESS = ("tax_delinquent", "preforeclosure", "inherited", "vacant")
_DATES = ("last_sale_date", "auction_date", "listing_date")
_ADDRESS_PARTS = {"street_number", "street_name", "address_2", "city_state_zip"}
_TEXT_FACTS = {"mailing_address", "mailing_zip", "legal_description", "property_type", "parcel_id"}

_PLAIN_DECIMAL = re.compile(r"-?\d{1,15}(?:\.\d{1,20})?")
_REMARKS = re.compile("note|comment|remark|tags?$|status$|disposition|result$|outcome")
_OFF_MARKET = re.compile(
    r"expired|withdrawn|cancel|sold|closed|fail|off\W*market|not\W*(listed|for|on)|unlisted"
    r"|inactive|fsbo|by\W*owner|removed|terminated|leased"
    r"|^(no?|false|0|exp|wd|wdn|wth|with|can|canc|c?xl|term|sld|cls)$"
)
_ON_MARKET = re.compile(
    r"active|pending|contingent|under\W*contract|coming\W*soon|for\W*sale|listed|on\W*market"
    r"|option|^(new|y|yes|true|1|act|pnd|pend|op|auc)$"
)


def read_listed(status: str) -> bool:
    """Whether an MLS status means that an agent has the house now."""
    words = status.lower().replace("_", " ")
    if _OFF_MARKET.search(words):
        return False
    if _ON_MARKET.search(words):
        return True
    raise BadCell(f"{status!r} is not a known MLS status")


def _make_quantity_reader(name: str, mark: str | None) -> Callable[[str], float | None]:
    least, most = _RANGES[name]
    scale = 100 if name.endswith("_cents") or name == "tax_due_for_year" else 1
    is_whole = name not in ("baths", "lot_acres", "equity_percent", "equity")

    def read(text: str) -> float | None:
        number = int(text) if len(text) < 20 and text.isdecimal() else read_number(text, mark)
        if number is None or (not number and least > 0):
            return None
        if not least <= number <= most:
            raise BadCell(f"{text!r} is out of range")
        return round(number * scale) if is_whole else float(number)

    return read


def _holds_fractions(column: Iterable[str]) -> bool:
    """A workbook stores a cell that shows 45% as 0.45."""
    numbers = [float(cell) for cell in filter(None, column) if _PLAIN_DECIMAL.fullmatch(cell)]
    return max(numbers, default=2) <= 1 and any(0 < number < 1 for number in numbers)


def _read_first_year(text: str) -> int | None:
    if year := re.match(r"(19|20)\d\d(?!\d)", text.replace(",", "")):
        return int(year[0])
    if text.strip("0"):
        raise BadCell(f"{text!r} is not a year")
    return None


class RecordReader:
    """Reads one table. `faults` counts the cells that could not be read."""

    def __init__(
        self,
        table: Table,
        plan: Plan,
        source: str,
        listed_on: str,
        now: datetime,
        trusted: Collection[str] = (),
    ) -> None:
        self._table, self._layout = table, plan.layout
        self._contacts = ContactReader(table, plan.contacts.items(), source, now, trusted)
        self.set_aside = self._contacts.set_aside
        own_list = listed_on if plan.layout.list is None else plan.layout.list
        self._lists = (own_list,) if own_list else ()
        # Worst column first, so that a better one overwrites it.
        columns = [(name, at) for name, ranked in plan.fields.items() for at in reversed(ranked)]
        typed = [(name, at, self._choose_parser(name, at)) for name, at in columns]
        self._texts = [(name, at) for name, at, parse in typed if not parse]
        self._typed = [(name, at, self._remember(parse, at)) for name, at, parse in typed if parse]
        labels = label_cells(table.headers, [str(at) for at in range(len(table.headers))])
        self._extras = [(label, int(at)) for label, at in labels.items() if int(at) in plan.extras]
        self._remarks = [at for at in plan.extras if _REMARKS.search(table.keys[at])]
        self._landmarks = list_landmarks(table, plan)
        self._lone_zip = find_lone_zip(table, plan)
        self._address_in_parts = not _ADDRESS_PARTS.isdisjoint(plan.fields)
        self._has_text_facts = bool(plan.extras) or not _TEXT_FACTS.isdisjoint(plan.fields)
        self._surname_first = plan.layout.surname_first
        if self._surname_first is None and "owner_name" in plan.fields:
            at = plan.fields["owner_name"][0]
            self._surname_first = find_name_order(row.cells[at] for row in table.sample)
        self._notes: list[str] = []
        self.faults = 0
        self.first_fault: str | None = None

    def _remember(self, parse: Callable[[str], Any], at: int) -> Callable[[str], Any]:
        """A cache only slows a column whose values hardly repeat, such as prices."""
        cells = [row.cells[at] for row in self._table.sample]
        return lru_cache(4096)(parse) if 2 * len(set(cells)) < len(cells) else parse

    def _choose_parser(self, name: str, at: int) -> Callable[[str], Any] | None:
        if name in _RANGES:
            read = _make_quantity_reader(name, self._table.decimal_mark(at))
            if name in ("equity_percent", "equity") and _holds_fractions(
                row.cells[at] for row in self._table.sample
            ):
                return lambda text: read(
                    f"{Decimal(text) * 100:.2f}" if _PLAIN_DECIMAL.fullmatch(text) else text
                )
            return read
        if name in _DATES:
            return partial(read_date, day_first=self._table.day_first(at))
        if name in _FLAGS or name in _FLAGS_OF_DISTRESS:
            return read_flag
        if name == "listing_status":
            return lambda text: None if read_text(text) is None else (text, read_listed(text))
        return {"tax_delinquent_since": _read_first_year, "mailing_zip": read_zip}.get(name)

    def __iter__(self) -> Iterator[LeadRecord]:
        return map(self.read, self._table.rows)

    def read(self, row: Row) -> LeadRecord:
        line, cells, fault = row
        for at, fits in self._landmarks:
            # Letters sort after digits.
            if cells[at] >= "A" and not fault and fits(cells[at + 1]):
                fault = f"{self._table.headers[at]} is one cell to the right; is a comma unquoted?"
                # One cell too many is what lets the row be joined.
                cells = [*cells, ""]
        if (zip_at := self._lone_zip) and not (cells[-1] or fault) and lacks_a_cell(cells, zip_at):
            fault = f"{self._table.headers[zip_at]} is one cell to the left; is a cell missing?"
        if fault:
            return LeadRecord(fault=fault, line=line, cells=cells)
        texts = read_texts(cells)
        said = {}
        for name, at in self._texts:
            if text := texts[at]:
                said[name] = text[:MAX_FIELD_CHARACTERS]
        facts = self._read_facts(cells) if self._typed else {}
        owner = self._read_owner(said)
        person = None
        relation: Relation = "owner"
        if "contact_role" in said and (relation := read_relation(said["contact_role"])) != "owner":
            # The row is about someone else, so it says nothing of the owner's life or mail.
            facts.pop("owner_deceased", None)
            said.pop("mailing_address", None)
            if not self._contacts.has_names():
                owner, person = None, owner and owner.name
        phones, emails = self._contacts.read(texts, owner, person, relation, self._note)
        for at in self._remarks:
            if phones and (text := texts[at]) and may_bar(text.lower()):
                for phone in phones:
                    read_marks(text).bar(phone)
        get = said.get
        record = LeadRecord(
            join_address(said) if self._address_in_parts else get("address"),
            get("unit"),
            get("city"),
            get("state"),
            get("zip"),
            get("county", self._layout.county),
            get("parcel_id"),
            owner,
            cast(Facts, facts),
            phones,
            emails,
            _split_lists(said["lists"]) if "lists" in said else self._lists,
            facts.pop("opt_out", False),
        )
        record.line, record.cells = line, cells
        if "do_not_email" in facts and facts.pop("do_not_email"):
            record.barred_emails = [email.email for email in emails]
        if self._has_text_facts:
            self._add_text_facts(record, said, facts, cells)
        if self._notes:
            self.faults += len(self._notes)
            self.first_fault = self.first_fault or f"{self._table.locate(row)}, {self._notes[0]}"
            record.notes, self._notes = tuple(self._notes), []
        return record

    def _note(self, column: int, problem: str) -> None:
        self._notes.append(f"{self._table.headers[column]}: {problem}"[:200])

    def _read_owner(self, said: dict[str, str]) -> Owner | None:
        get = said.get
        co_owner = get("co_owner_name")
        if "co_owner_first_name" in said:
            co_owner = f"{said['co_owner_first_name']} {get('co_owner_last_name', '')}".strip()
        if "owner_last_name" in said or ("owner_first_name" in said and "owner_name" not in said):
            owner = join_owner(get("owner_first_name"), get("owner_last_name"), co_owner)
            return owner._replace(name=said["owner_name"]) if owner and get("owner_name") else owner
        if "owner_name" in said:
            owner = parse_owner(said["owner_name"], self._surname_first)
            return owner._replace(co_owner=co_owner) if co_owner else owner
        if "company" in said:
            owner = parse_owner(said["company"])
            return Owner(owner.name, "company") if owner.kind == "person" else owner
        return None

    def _read_facts(self, cells: list[str]) -> Values:
        facts: Values = {}
        for name, at, parse in self._typed:
            if cell := cells[at]:
                try:
                    # One column's no never lifts another's bar.
                    if (value := parse(cell)) or (
                        value is not None and not (name in _BARS and name in facts)
                    ):
                        facts[name] = value
                except BadCell as error:
                    self._note(at, str(error))
                    if name in _BARS:
                        facts[name] = True
                if name == "equity" and name in facts:
                    amount = facts.pop(name)
                    if "%" in cell or ("$" not in cell and abs(amount) <= 100):
                        facts["equity_percent"] = amount
                    else:
                        facts["equity_cents"] = round(amount * 100)
        if facts:
            _derive_facts(facts)
        return facts

    def _add_text_facts(
        self, record: LeadRecord, said: dict[str, str], facts: Values, cells: list[str]
    ) -> None:
        if "mailing_address" in said:
            add_mailing_address(record, said, facts)
        elif facts:
            facts.pop("mailing_zip", None)
        if "legal_description" in said:
            facts["legal_description"] = said["legal_description"]
        by_parcel = record.parcel_id and self._layout.parcel_prefixes.get(record.parcel_id[0])
        if kind := said.get("property_type") or by_parcel:
            facts["property_type"] = kind
        if self._extras and (
            extra := {label: cells[at] for label, at in self._extras if cells[at]}
        ):
            facts["extra"] = extra


def _derive_facts(facts: Values) -> None:
    """Replace the fields that are no column of `leads` by those that are."""
    if "listing_status" in facts:
        facts["listing_status"], listed = facts["listing_status"]
        facts["listed"] = listed or facts.get("listed", False)
    if "listed" not in facts:
        facts.pop("listing_date", None)
    if "absentee" in facts:
        facts.setdefault("owner_occupied", not facts.pop("absentee"))
    if "lot_acres" in facts:
        facts.setdefault("lot_sqft", round(facts.pop("lot_acres") * SQFT_PER_ACRE))
    if "equity_cents" in facts and "value_cents" in facts:
        facts.setdefault(
            "equity_percent", round(100 * facts["equity_cents"] / facts["value_cents"])
        )
    year, due = facts.pop("tax_year", None), facts.pop("tax_due_for_year", None)
    if due is not None:
        facts["tax_due_cents"] = due
        if year:
            facts.update(tax_due_by_year={str(year): due}, tax_delinquent_since=year)
    if "tax_delinquent_since" in facts:
        facts["tax_delinquent"] = True
    if facts.get("opt_out"):
        facts["do_not_mail"] = True


@lru_cache(maxsize=1024)
def _split_lists(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(name_list, re.split("[,;|]", text)))))


def name_list(text: str) -> str:
    """`Pre_Foreclosure (2)` and `pre foreclosure` are one list."""
    return " ".join(re.sub(r"[_\s]+|\(\d+\)$|\bcopy$", " ", text.lower()).split())[:100]
