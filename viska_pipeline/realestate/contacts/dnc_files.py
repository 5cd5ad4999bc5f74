"""Reads a suppression list or a do-not-call scrub, from its columns, its title and its name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple
from unicodedata import normalize

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.cells import BadCell, read_date
from viska_pipeline.core.parsing.tables import Row, Table, is_street_line
from viska_pipeline.realestate.contacts import dnc_changes
from viska_pipeline.realestate.leads.contact_columns import CLEAR, read_warning, recognise
from viska_pipeline.realestate.leads.contacts import SuppressionKind, read_emails, read_phones

Registry = Literal["national", "state"]

# An own list shuts its owners out of every channel for good, which a registry's must not.
MOST_UNNAMED = 100_000

_NUMBER_KEYS = ("number", "numbers", "contact", "dncnumber", "dncphone", "telephonenumber", "tn")
_AREA_KEYS = ("areacode", "npa")
_DATE_KEYS = ("date", "checked", "checkedat", "checkedon", "datechecked", "datescrubbed", "asof")
_CLEAN_KEYS = ("isclean", "clean", "callable", "oktocall")
_VERDICT_KEYS = ("status", "result", "scrubresult", "scrubstatus")
# A registry's name, with nothing else, over a column of yes and no.
_REGISTRY_KEYS = ("national", "federal", "nationalregistry", "texasnocall", "stateregistry")
_NOT_FLAGS = re.compile(r"statednclist|dnc.*(reason|source|notes?|added)$")

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OWN = re.compile(r"\b(internal|suppress\w*|opt ?outs?|unsubscrib\w*|do not contact|own)\b")
_DNC = re.compile(r"dn[cd]|(do not|dont|don t|no) ?(call|text|contact)|litigator|bl[ao]ck ?list")
_NATIONAL = re.compile(r"national|federal|\bftc\b")
_STATE = re.compile(r"state|texas|\btx\b|no ?call")
_TEXAS = re.compile(r"\b(texas|tx)(no ?call|dnc)?\b")
_ONLY_CLEAN = re.compile(r"\b(clean(ed)?|clear(ed)?|callable|safe|good|scrubbed)\b")
_FTC_NAME = re.compile(r"\d{4}-\d\d?-\d\d?_(\d{3}|[a-z]{2}|global)_[0-9a-f-]{36}", re.I)
# Some of a list, or Texas's other one, which is for electricity's sellers.
_PARTIAL = re.compile(r"\b(hits?|scrub\w*|match\w*|results?|flagged|sample|electric)\b")
_QUARTER = re.compile(
    r"(?<![a-z])q([1-4])[-_ ]?(20\d\d)(?!\d)|(?<!\d)(20\d\d)[-_ ]?q([1-4])(?!\d)", re.I
)
_LISTED = re.compile(r"dnc|do not call|listed|litigator|blocked|match|federal|national|state")
_DATE = re.compile(
    r"(?<!\d)(?:(20\d\d)[-_./ ]?(\d\d)[-_./ ]?(\d\d)|(20\d\d)[-_./](\d\d?)[-_./](\d\d?)"
    r"|(\d\d?)[-_./](\d\d?)[-_./](20\d\d))(?!\d)"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_WRITTEN_DATE = re.compile(rf"\b(?:{_MONTH}\.?[ -]\d\d?|\d\d?[ -]{_MONTH}),?[ -]20\d\d\b", re.I)


class KnownHeaders:
    def __contains__(self, key: object) -> bool:
        own = (*_NUMBER_KEYS, *_AREA_KEYS, *_CLEAN_KEYS)
        return isinstance(key, str) and len(key) < 40 and (key in own or bool(_part_of(key)))


def _part_of(key: str) -> str | None:
    if key in _NUMBER_KEYS:
        return "phone"
    if key in _REGISTRY_KEYS:
        return "dnc"
    # A title such as "National DNC scrub, 20 August" is no column.
    if _NOT_FLAGS.search(key) or re.search(r"20\d\d", key):
        return None
    column = recognise(key)
    return column.part if column else None


def spot_date(text: str) -> str:
    """The first date in a text, as `read_date` takes it. Empty if there is none."""
    if match := _DATE.search(text):
        parts = [part for part in match.groups() if part]
        return "-".join(parts) if len(parts[0]) == 4 else re.sub("[-_]", "/", match[0])
    written = _WRITTEN_DATE.search(text.replace("_", " "))
    return written[0] if written else ""


def find_date(text: str) -> date | None:
    """The date in a file's name or title."""
    with suppress(BadCell):
        if day := read_date(spot_date(text)):
            return day
    # Texas publishes its list on each quarter's first day.
    if match := _QUARTER.search(text):
        quarter, year = sorted(int(part) for part in match.groups() if part)
        return date(year, 3 * quarter - 2, 1)
    return None


class Line(NamedTuple):
    """What one row says. `screened` holds each number that it gives a verdict on."""

    outcome: Literal["suppressed", "clear", "unscreened", "unreadable"]
    barred: tuple[tuple[str, SuppressionKind], ...] = ()
    screened: tuple[str, ...] = ()
    scrub_date: date | None = None


@dataclass(frozen=True)
class _Flag:
    column: int
    kind: SuppressionKind
    slot: str
    inverted: bool = False


class DncSheet:
    """`registry` is None for the operator's own list, whose every contact is barred for good.

    A sheet that `lists_hits` has no verdicts: each of its numbers is on the registry, unless it
    is a change list, whose `change_column` says which were added.
    """

    def __init__(self, table: Table, name: str, today: date) -> None:
        self._table, self._today = table, today
        lines = [*(row.cells for row in table.preamble), table.headers]
        keys = table.keys if table.recognised and not _holds_contact(table.headers) else []
        self._phones, self._emails, self._flags = _find_columns(table, keys)
        self._headless = not (self._phones or self._emails)
        if self._headless:
            self._flags = []
        titles = [cells for cells in lines[: None if self._headless else -1] if _is_title(cells)]
        title = " ".join([name, *chain.from_iterable(titles)])
        self._words = " ".join(_WORD.findall(title)).lower()
        self._area = None if self._headless else table.find_column(*_AREA_KEYS)
        dated = [at for at, key in enumerate(keys) if _part_of(key) == "scrub_date"]
        self._date_column = next(
            iter(dated), table.find_column(*_DATE_KEYS) if self._flags else None
        )
        sample = [table.headers, *(row.cells for row in table.sample)]
        is_own = bool(_OWN.search(self._words))
        listed = list(filter(_holds_contact, sample[:100]))
        # A scrub may grade its leads A to D too. Its verdicts are what count.
        has_verdicts = any(
            row[flag.column] and not dnc_changes.read_change(row[flag.column])
            for flag in self._flags
            for row in listed
        )
        self.change_column = (
            None
            if has_verdicts
            else dnc_changes.find_column(listed, name, self._words, is_own=is_own)
        )
        self.registry = self._find_registry(name, keys, bool(dated))
        if self.change_column is not None:
            self.registry, self._flags = self.registry or "national", []
        self.date = find_date(title) if self.registry and not table.hidden else None
        if self.date and self.date > today:
            raise Refused(f"{name} is dated {self.date}, which is in the future")
        # Suppression is for good, so a file that may call some numbers clean is not guessed at.
        hedges = _ONLY_CLEAN.search(self._words) or any(
            map(_says_no, chain.from_iterable(sample[1:]))
        )
        if hedges and not self._flags and not is_own:
            raise Refused(
                f"{name} may hold clean numbers as well as listed ones; head its column of yes "
                "and no DNC, or put `suppression` in its name to bar every number in it"
            )
        has_houses = any(map(is_street_line, chain.from_iterable(listed)))
        if has_houses and not (self.registry or self._flags or is_own or _DNC.search(self._words)):
            raise Refused(
                f"{name} has addresses, so it may be a list of sellers; import it as leads, or put "
                "`suppression` in its name to bar every number in it for good"
            )
        if table.about_rows > MOST_UNNAMED and not (self.registry or is_own):
            raise Refused(
                f"{name} has over {MOST_UNNAMED:,} rows, so it may be a registry's list; put "
                "`national` or `texas` in its name, or `suppression` if it is your own"
            )
        self.lists_hits = bool(self.registry) and not self._flags
        # Texas's list has no shape of its own that is documented, so its name must do.
        self.is_whole_registry = (
            self.registry == "national" and self._headless and any(map(_is_ftc_row, sample))
        ) or (
            self.registry == "state"
            and bool(_TEXAS.search(self._words))
            and not _PARTIAL.search(self._words)
        )

    def _find_registry(self, name: str, keys: list[str], is_dated: bool) -> Registry | None:
        flags = [keys[flag.column] for flag in self._flags if flag.kind == "dnc"]
        if _OWN.search(self._words):
            return None
        if _FTC_NAME.search(name) or any(map(_NATIONAL.search, (self._words, *flags))):
            return "national"
        if re.search(r"\b(state|texas|tx)(no ?call|dnc)?\b", self._words) or (
            flags and all(map(_STATE.search, flags))
        ):
            return "state"
        return "national" if flags or is_dated or "scrub" in self._words else None

    def list_rows(self) -> Iterator[Row]:
        table = self._table
        early = [*table.preamble, Row(table.header_line, table.headers)] if self._headless else []
        return chain((row for row in early if row.cells and not _is_title(row.cells)), table.rows)

    def __iter__(self) -> Iterator[tuple[Row, Line]]:
        return ((row, self._read(row)) for row in self.list_rows())

    def read_phones(self, cells: list[str]) -> list[tuple[str, str]]:
        """Each number of a row, with the slot of its column."""
        if self._headless:
            texts = _join_area_codes(cells)
            return [(phone, "") for text in texts for phone in _read_numbers(text)]
        area = "" if self._area is None else cells[self._area]
        return [
            (phone, slot)
            for at, slot in self._phones
            for phone in _read_numbers(cells[at]) or _read_numbers(area + cells[at])
        ]

    def _read(self, row: Row) -> Line:
        cells = row.cells
        phones, emails = self.read_phones(cells), []
        if not self.registry:
            texts = cells if self._headless else [cells[at] for at in self._emails]
            emails = [email for text in texts if "@" in text for email in read_emails(text)]
        if not (phones or emails) or (row.fault and self._flags):
            return Line("unreadable")
        return self._judge(cells, phones, emails)

    def _judge(self, cells: list[str], phones: list[tuple[str, str]], emails: list[str]) -> Line:
        listed: SuppressionKind = "dnc" if self.registry else "internal"
        if not self._flags:
            everyone = [*(phone for phone, _ in phones), *emails]
            return Line("suppressed", tuple((contact, listed) for contact in everyone))
        barred: list[tuple[str, SuppressionKind]] = []
        screened = []
        for contact, slot in [*phones, *((email, "") for email in emails)]:
            flags = (flag for flag in self._flags if flag.slot in ("", slot))
            verdicts = [
                (flag.kind, read_warning(cells[flag.column], flag.inverted)) for flag in flags
            ]
            barred += [(contact, listed if k == "dnc" else k) for k, hit in verdicts if hit]
            on_dnc = [hit for kind, hit in verdicts if kind == "dnc"]
            if not self.registry and False not in on_dnc:
                barred.append((contact, listed))
            if self.registry and on_dnc and None not in on_dnc:
                screened.append(contact)
        # A hidden sheet is often last year's, so it bars and never clears.
        day = self._read_date(cells) if screened and not self._table.hidden else None
        if barred:
            return Line("suppressed", tuple(barred), tuple(screened), day)
        return Line("clear" if day else "unscreened", (), tuple(screened), day)

    def _read_date(self, cells: list[str]) -> date | None:
        at, day = self._date_column, None
        if at is not None:
            # A date that cannot be trusted clears nothing, and must not spare a listed number.
            try:
                day = read_date(cells[at], self._day_first)
            except BadCell:
                return None
        day = day or self.date
        return day if day and day <= self._today else None

    @cached_property
    def _day_first(self) -> bool | None:
        return None if self._date_column is None else self._table.day_first(self._date_column)


def _find_columns(
    table: Table, keys: list[str]
) -> tuple[list[tuple[int, str]], list[int], list[_Flag]]:
    phones, emails, flags = [], [], []
    for at, key in enumerate(keys):
        part, column = _part_of(key), recognise(key)
        slot = f"{column.who} {column.slot}".strip() if column and column.slot else ""
        if part == "phone":
            phones.append((at, slot))
        elif part == "email":
            emails.append(at)
        elif part in ("dnc", "litigator"):
            flags.append(_Flag(at, "dnc" if part == "dnc" else "litigator", slot))
        elif key in _CLEAN_KEYS:
            flags.append(_Flag(at, "dnc", "", inverted=True))
        elif key in _VERDICT_KEYS or part == "status":
            said = {row.cells[at].lower() for row in table.sample}
            if any(CLEAR.fullmatch(word) or _LISTED.search(word) for word in said):
                flags.append(_Flag(at, "dnc", slot))
    # A flag that belongs to no phone column of its own covers them all.
    slots = {slot for _, slot in phones}
    return phones, emails, [f if f.slot in slots else replace(f, slot="") for f in flags]


def _says_no(cell: str) -> bool:
    return cell.lower() in ("n", "no", "false") or bool(CLEAR.fullmatch(cell.lower()))


def _read_numbers(cell: str) -> list[str]:
    return read_phones(normalize("NFKC", cell)) if cell and "@" not in cell else []


def _is_ftc_row(cells: list[str]) -> bool:
    """The national registry's download: an area code, a comma and seven digits."""
    return len(cells) == 2 and len(cells[0]) == 3 and len(cells[1]) == 7 and cells[1].isdecimal()


def _join_area_codes(cells: list[str]) -> list[str]:
    """An area code and its seven digits may have other cells about them: a ZIP, a change."""
    for at in range(len(cells) - 1):
        if cells[at].isdecimal() and _is_ftc_row(pair := cells[at : at + 2]):
            return [*cells[:at], "".join(pair), *cells[at + 2 :]]
    return cells


def _holds_contact(cells: list[str]) -> bool:
    texts = _join_area_codes(cells)
    return _is_ftc_row(cells) or any(read_phones(text) or read_emails(text) for text in texts)


def _is_title(cells: list[str]) -> bool:
    return not _holds_contact(cells) and any(map(str.isalpha, "".join(cells)))
