"""Streams a large county's zipped tax roll into one row per parcel that is late."""

import io
import re
import tomllib
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from functools import lru_cache, partial
from importlib.resources import files
from operator import itemgetter
from pathlib import Path

from pydantic import BaseModel

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.parsing.archives import DAMAGED_ARCHIVE
from viska_pipeline.core.parsing.cells import BadCell, read_date
from viska_pipeline.core.parsing.tables import SAMPLE_ROWS, Row, Table
from viska_pipeline.realestate.filings.reading.tax import NOT_LATE, find_last_late_year
from viska_pipeline.realestate.filings.roll.fixed_width import MAX_LINE_CHARACTERS
from viska_pipeline.realestate.filings.settings import MAX_ROLL_BYTES

_AMOUNT = re.compile(r"([-+]?)\s*(\d*)(?:\.(\d\d))?(-?)")
_NOT_COPIED = ("account", "roll", "mail_1", "mail_2", "mail_3")
_DELIVERY_LINE = re.compile(r"\d|P\.? ?O\.? ?BOX", re.I)


_Debts = dict[str, tuple[int | None, str]]


class _Member(BaseModel):
    member: str
    columns: dict[str, tuple[int, int]]

    def find(self, archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
        members = archive.infolist()
        return [m for m in members if re.search(self.member, Path(m.filename).name, re.I)]

    def span(self, name: str) -> slice:
        return slice(self.columns[name][0] - 1, self.columns[name][1])


class _Layout(BaseModel):
    county: str = ""
    real_property: str
    in_cents: bool = False
    width: int | None = None
    """Of an account's line, where it is known to count an accented letter as one."""
    bills: _Member
    accounts: _Member


@lru_cache
def _list_layouts() -> list[_Layout]:
    text = files(__package__).joinpath("tax_archives.toml").read_text("utf-8")
    return [_Layout(**table) for table in tomllib.loads(text)["archive"]]


def read_tax_archive(
    path: Path, name: str, today: date, most: int, left_out: Counter[str]
) -> Table | None:
    """None for any other file. Memory grows with the late accounts only, up to `most` of them."""
    if not zipfile.is_zipfile(path):
        return None
    try:
        with zipfile.ZipFile(path) as archive:
            layout = next((each for each in _list_layouts() if each.bills.find(archive)), None)
            if not layout:
                return None
            members = archive.infolist()
            if sum(member.file_size for member in members) > MAX_ROLL_BYTES:
                raise Refused(f"{name} unpacks to over {MAX_ROLL_BYTES >> 30} GB")
            if any(member.flag_bits & 1 or member.header_offset < 0 for member in members):
                raise Refused(f"{name} is damaged, or protected by a password")
            debts = _add_up(archive, layout, today, most, left_out)
            headers = [column for column in layout.accounts.columns if column not in _NOT_COPIED]
            rows = list(_list_accounts(archive, layout, headers, debts))
    except DAMAGED_ARCHIVE:
        raise Refused(f"{name} is a damaged ZIP archive") from None
    headers += ["mailing_address", "county", "Total Due", "tax_delinquent_since", "address"]
    return Table(headers, iter(rows), rows[:SAMPLE_ROWS])


def _read_lines(archive: zipfile.ZipFile, part: _Member) -> Iterator[str]:
    if len(found := part.find(archive)) != 1:
        raise Refused(f"it must hold one file like {part.member}, and holds {len(found)}")
    with archive.open(found[0]) as file:
        text = io.TextIOWrapper(file, "latin-1")
        yield from iter(partial(text.readline, MAX_LINE_CHARACTERS), "")


def _add_up(
    archive: zipfile.ZipFile, layout: _Layout, today: date, most: int, left_out: Counter[str]
) -> _Debts:
    """Each account's late cents, if their scale is plain, and its first late year."""
    bills, is_due_date = layout.bills, "due" in layout.bills.columns
    names = ("amount", "year", "due" if is_due_date else "late_on", "account")
    cut, amount_at = itemgetter(*map(bills.span, names)), bills.span("amount")
    last_late_year = str(find_last_late_year(today))

    @lru_cache(4096)
    def is_late(year: str, day: str) -> bool:
        if not re.fullmatch(r"(19|20)\d\d", year):
            raise BadCell(f"{year!r} is not a year")
        if not (on := day.strip(" 0/-") and read_date(day.strip(), day_first=False)):
            return year <= last_late_year
        return on + timedelta(days=is_due_date) <= today

    debts: _Debts = {}
    number = 0
    for number, line in enumerate(_read_lines(archive, bills), 1):
        # Most of a full roll's lines are paid.
        if len(line) >= amount_at.stop and not line[amount_at].strip(" 0."):
            continue
        if not line.strip(" \x1a\n"):
            continue
        amount, year, day, account = cut(line)
        try:
            if len(line) < amount_at.stop or not (owed := _AMOUNT.fullmatch(amount.strip())):
                raise BadCell(f"{amount!r} is not an amount")
            if not is_late(year, day):
                left_out[NOT_LATE] += 1
                continue
        except BadCell as fault:
            raise Refused(
                f"line {number:,} of its bills is cut short or shifted: {fault}"
            ) from None
        cents = int(owed[2] + (owed[3] or "") or 0)
        total, since = debts.get(account := account.strip(), (0, year))
        if "-" in amount:
            if total is not None:
                debts[account] = (total - cents, since)
        elif total is None or not (layout.in_cents or owed[3]):
            debts[account] = (None, min(since, year))
        else:
            debts[account] = (total + cents, min(since, year))
        # Personal property is still among them.
        if len(debts) > 5 * most:
            raise Refused(f"it has more than {5 * most:,} late accounts")
    if not number:
        raise Refused("its file of bills is empty")
    return {account: debt for account, debt in debts.items() if debt[0] is None or debt[0] > 0}


def _list_accounts(
    archive: zipfile.ZipFile, layout: _Layout, headers: list[str], debts: _Debts
) -> Iterator[Row]:
    spans = {name: layout.accounts.span(name) for name in layout.accounts.columns}
    account_at, late, real = spans["account"], len(debts), 0
    for number, line in enumerate(_read_lines(archive, layout.accounts), 1):
        if not (debt := debts.pop(line[account_at].strip(), None)):
            continue
        if layout.width and len(line.rstrip("\n")) > layout.width:
            with suppress(UnicodeDecodeError):
                line = line.encode("latin-1").decode()
        said = {name: line[span].replace("\0", "").strip() for name, span in spans.items()}
        if said["roll"] != layout.real_property:
            continue
        real += 1
        # Denton's parcel is its account, less the county's mark.
        is_dentons = said["account"].endswith("DEN")
        said["parcel_id"] = (
            said["account"][:-3] if is_dentons else said["parcel_id"] or said["account"]
        )
        # The first lines of an address may go on with the owner's name.
        lines = [said.get(f"mail_{at}", "") for at in (1, 2, 3)]
        first = next((at for at, text in enumerate(lines) if _DELIVERY_LINE.match(text)), 0)
        cents, since = debt
        dollars = "" if cents is None else f"{cents // 100}.{cents % 100:02}"
        more = (" ".join(lines[first:]).strip(), "Denton" if is_dentons else layout.county, dollars)
        yield Row(number, [*(said[header] for header in headers), *more, since, ""])
    if late and not real:
        raise Refused(
            f"none of its {late:,} late accounts is real property; its layout has changed"
        )
    for _ in debts:
        yield Row(0, [""] * (len(headers) + 5), "a late bill's account is not in the archive")
