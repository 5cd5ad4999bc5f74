"""Invented county filings and appraisal rolls, made by code."""

import csv
import io
import textwrap
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from viska_pipeline.demo.research_samples import draw_text, write_pdf
from viska_pipeline.realestate.filings.reading.dates import is_sale_day

_LINES_PER_PAGE = 44


class House(NamedTuple):
    number: int
    owner: str
    street: str
    legal: str
    city: str = "ROUND ROCK"
    zip: str = "78664"
    mail: str = ""
    """Where the owner gets mail, if not at the house."""
    confidential: bool = False
    beds: int = 3
    sqft: int = 1650
    year_built: int = 1998
    lot_sqft: int = 7200
    value: int = 285_000


def typeset(*documents: str) -> bytes:
    """A PDF with a text layer. Each document starts a page, and a tab starts a second column."""
    pages = []
    for text in documents:
        lines = [
            wrapped
            for line in textwrap.dedent(text).strip().splitlines()
            for wrapped in textwrap.wrap(line, 88, expand_tabs=False, replace_whitespace=False)
            or [""]
        ]
        for first in range(0, len(lines), _LINES_PER_PAGE):
            pages.append(
                "".join(
                    draw_text(66 + 270 * column, 730 - 15 * row, cell, 11)
                    for row, line in enumerate(lines[first : first + _LINES_PER_PAGE])
                    for column, cell in enumerate(line.split("\t"))
                )
            )
    return write_pdf(pages)


def next_sale_day(posted: date) -> date:
    """The first sale day with the 21 days' notice that the law asks for."""
    return next(filter(is_sale_day, (posted + timedelta(days) for days in range(21, 70))))


def notice_of_sale(debtor: str, legal: str, posted: date, number: str, address: str = "") -> str:
    sale = next_sale_day(posted)
    known_as = f" The property is commonly known as {address}." if address else ""
    return f"""
        Instrument No. {number}
        Filed for record {posted:%B} {posted.day}, {posted.year}

        NOTICE OF SUBSTITUTE TRUSTEE'S SALE

        Date of Sale: {sale:%B} {sale.day}, {sale.year}, no earlier than 10:00 AM
        Place of Sale: the steps of the Justice Center, 405 Sample Street, Georgetown, TX 78626

        Property to be sold: {legal}, a subdivision in Williamson County, Texas.{known_as}

        The sale enforces a Deed of Trust dated May 14, 2019 and recorded as Instrument No.
        2019041877, which was executed by {debtor}, as grantor, to secure a note
        in the original principal amount of $214,500.00.

        Current Mortgagee: Bluebonnet Example Bank, N.A.
        Mortgage Servicer: Example Loan Servicing, 900 Lender Parkway, Plano, TX 75024
        Substitute Trustee: Tobias Fenwick, 77 Counsel Row, Addison, TX 75001
    """


def write_csv(headers: str, rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(headers.split(","))
    writer.writerows(rows)
    return text.getvalue().encode()


def orion_tables(houses: Sequence[House]) -> dict[str, bytes]:
    def table(headers: str, rows: Iterable[Sequence[object]]) -> bytes:
        ids = ((h.number, f"R{h.number}", f"R-16-{h.number}-0001") for h in houses)
        joined = ((*key, *row) for key, row in zip(ids, rows, strict=True))
        return write_csv(f"PropertyID,QuickRefID,PropertyNumber,{headers}", joined)

    return {
        "land.csv": table(
            "LandType,StateCode,SquareFeet", (("R", "A1", h.lot_sqft) for h in houses)
        ),
        "owner.csv": table(
            "OwnerName,Address1,City,State,Zip,ConfidentialOwner,ExemptionList",
            (
                (
                    h.owner,
                    h.mail or h.street,
                    h.city,
                    "TX",
                    h.zip,
                    h.confidential,
                    "" if h.mail else "HS",
                )
                for h in houses
            ),
        ),
        "property.csv": table(
            "LegalDesc,CurrMarketValue,Situs,SitusCity,SitusZip",
            (
                (h.legal, f"{h.value}.000000", f"{h.street}, {h.city}, TX  {h.zip}", h.city, h.zip)
                for h in houses
            ),
        ),
        "segment.csv": table(
            "Type,ActYrBuilt,Area,Bedrooms",
            (("MA", f"{h.year_built}.000000", f"{h.sqft}.000000", h.beds) for h in houses),
        ),
    }


def make_zip(members: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def fixed_width(width: int, fields: Mapping[int, object]) -> str:
    """`fields` are by their first column, counted from 1."""
    line = [" "] * width
    for first, text in fields.items():
        line[first - 1 : first - 1 + len(str(text))] = str(text)
    return "".join(line) + "\r\n"


def pacs_property(house: House, year: int = 2026, kind: str = "R") -> bytes:
    number, _, street = house.street.partition(" ")
    fields = {
        1: f"{house.number:012}{kind:5}{year:05}{0:012}",
        547: f"01{house.number:08}",
        609: house.owner,
        754: house.mail or house.street,
        874: house.city,
        924: "TX",
        979: house.zip,
        990: "FT"[house.confidential],
        1050: street,
        1110: house.city,
        1140: house.zip,
        1150: house.legal,
        2609: "TF"[bool(house.mail)],
        2732: "A1",
        2772: f"{round(house.lot_sqft / 4.356):020}",
        4214: f"{house.value:014}",
        4460: number,
    }
    return fixed_width(9067, fields).encode("latin-1")


def pacs_detail(house: House, year: int = 2026) -> bytes:
    ids = f"{house.number:012}{year}{house.number:012}{1:012}"
    fields = {1: ids, 41: "MA", 86: house.year_built, 94: f"{house.sqft:015.6f}"}
    return fixed_width(622, fields).encode()
