"""Writes out the exports that new_layouts.txt describes, and scores how each is read."""

import csv
import re
from datetime import date
from pathlib import Path

TODAY = date(2026, 12, 1)
DESCRIBED = Path(__file__).with_suffix(".txt")
USUAL = {
    "address": "201 Elm Dr/1880 County Road 110/77 W Milton St",
    "city": "Leander/Georgetown/Austin",
    "state": "TX",
    "zip": "78641/78626/78704",
    "parcel_id": "R100201/R100202",
    "owner_name": "Ana Roe/Petra Voll/Carl Sarn",
    "owner_first_name": "Ana/Petra/Carl",
    "owner_last_name": "Roe/Voll/Sarn",
    "mailing_address": "9 Mast St/PO Box 12/40 Far Rd",
    "mailing_city": "Dallas/Houston",
    "mailing_zip": "75201/77002",
    "phone": "512-555-0101/(512) 555-0102/5125550103",
    "relative phone": "512-555-0111/512-555-0112",
    "email": "a@example.com/b@example.com",
    "type": "Mobile/Landline",
    "beds": "3/4",
    "baths": "2/2.5",
    "year_built": "1984/2001",
    "listing_status": "Expired/Active",
    "last_sale_date": "2010-06-24/2019-03-01",
    "auction_date": "2027-02-02",
}


def read_exports(path=DESCRIBED):
    """Each export's columns, as (header, meaning, values)."""
    exports = {}
    for name, line in re.findall(r"^\[(.*)\]\n(.*)", path.read_text(), re.M):
        columns = [re.fullmatch("(.*) = (.*?)(?: ~ (.*))?", c).groups() for c in line.split("; ")]
        exports[name] = [(h, m, (v or USUAL.get(m, "Y/N")).split("/")) for h, m, v in columns]
    return exports


def write_export(columns, path):
    rows = [[values[n % len(values)] for _, _, values in columns] for n in range(6)]
    headers = [] if columns[0][0] == "Column 1" else [[header for header, _, _ in columns]]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows(headers + rows)
    return path


def list_meanings(plan, width):
    """A contact column by its part alone, whatever its number."""
    return [
        "relative " * plan.contacts[at].who.startswith("relative") + plan.contacts[at].part
        if at in plan.contacts
        else plan.meaning(at)
        for at in range(width)
    ]
