"""Invented files in the shapes that the counties publish."""

import io
from collections.abc import Iterable, Sequence
from datetime import date

import xlsxwriter

from viska_pipeline.demo.filing_samples import House, fixed_width, make_zip
from viska_pipeline.demo.research_samples import draw_text, write_pdf

Bill = tuple[House, int, int]
"""A house, a tax year and the cents owed for it."""

_INDEX_EDGES = (20, 50, 170, 195, 240, 350, 415)
_INDEX_HEADERS = (
    ("ENTRY", "", "FILE", "CREATIO", "", "", ""),
    ("NO", "OWNER'S LAST NAME", "NO", "N DATE", "ADDRESS", "CITY", "LEGAL DESCRIPTION"),
)


def sale_index(sale: date, rows: Sequence[Sequence[object]], indent: int = 8) -> bytes:
    """Williamson's index, drawn column by column. `indent` moves the last three headings."""
    drawn = [draw_text(220, 750, f"{sale:%B %Y} NOTICE OF FORECLOSURES", 9)]
    for at, left in enumerate(_INDEX_EDGES):
        for line, row in enumerate((*_INDEX_HEADERS, *rows)):
            shift = indent if line < 2 and at > 3 else 0
            if row[at]:
                drawn.append(draw_text(left + shift, 725 - 10 * line, str(row[at]), 7))
    return write_pdf(["".join(drawn)])


def workbook(headers: str, rows: Iterable[Sequence[object]], made: date) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        book.set_properties({"created": made})
        sheet = book.add_worksheet()
        for at, row in enumerate((headers.split(","), *rows)):
            sheet.write_row(at, 0, row)
    return file.getvalue()


def dallas_lines(bills: Iterable[Bill]) -> Iterable[str]:
    for house, year, cents in bills:
        account = f"{house.number:017}"
        fields = {1: account, 35: year, 43: account, 101: f"{year + 1}0131", 226: house.owner}
        mail = {266: house.street, 386: house.city, 426: "TX", 428: house.zip}
        yield fixed_width(534, fields | mail | {440: "R", 490: f"{cents:011}"})


def tax_archive(county: str, bills: Sequence[Bill]) -> bytes:
    """The ZIP of Dallas, Tarrant, Collin or Denton."""
    if county == "Dallas":
        return make_zip({"flat404.DALLAS": "".join(dallas_lines(bills)).encode("latin-1")})
    is_tarrant, mark = county == "Tarrant", "DEN" if county == "Denton" else ""
    accounts, debts = {}, []
    for house, year, cents in bills:
        key = {1: f"{house.number}{mark}"}
        owed, late = f"{cents / 100:12.2f}", f"02/01/{year + 1}"
        number, _, street = house.street.partition(" ")
        if is_tarrant:
            mail = {427: house.street, 487: house.city, 517: "TX", 537: house.zip}
            about = {34: "01", 169: house.number, 327: house.owner}
            accounts[house] = fixed_width(781, key | about | mail)
            debts.append(fixed_width(267, key | {31: year, 79: owed, 91: late}))
        else:
            mail = {435: house.street, 535: house.city, 585: "TX", 605: house.zip}
            about = {34: "001", 37: house.legal, 174: house.number, 204: street, 229: number}
            accounts[house] = fixed_width(950, key | about | {335: house.owner} | mail)
            debts.append(fixed_width(224, key | {31: year, 76: owed, 88: late}))
    names = ("Master.DAT", "Rec.DAT") if is_tarrant else ("AM010126.DAT", "AR010126.DAT")
    parts = ("".join(accounts.values()).encode(), "".join(debts).encode())
    return make_zip(dict(zip(names, parts, strict=True)))
