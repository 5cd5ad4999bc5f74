from copy import deepcopy
from datetime import UTC, date, datetime

import pytest

from viska_pipeline.demo.filing_samples import (
    House,
    make_zip,
    notice_of_sale,
    orion_tables,
    typeset,
    write_csv,
)
from viska_pipeline.realestate.filings import rules
from viska_pipeline.realestate.filings.reading.arrivals import ArrivalReader, Reading
from viska_pipeline.realestate.filings.records import Filing, Received
from viska_pipeline.realestate.filings.sources.registry import Hint

SALE = {"doc_type": "trustee_sale", "county": "Williamson", "auction_date": date(2026, 10, 6)}
HOUSES = (
    House(101, "DELGADO MARISOL", "1418 LARKSPUR BND", "LARKSPUR MEADOWS SEC 2, BLOCK C, LOT 12"),
    House(
        102, "OKAFOR CHIDI & ADA", "1420 LARKSPUR BND", "LARKSPUR MEADOWS SEC 2, BLOCK C, LOT 13"
    ),
    House(103, "VANCE HOLLIS B", "702 YARROW CV", "LARKSPUR MEADOWS SEC 1, BLOCK C, LOT 12"),
    House(104, "PRUITT DALE", "88 QUARRY LOOP", "QUARRY OAKS, BLOCK A, LOT 1"),
    House(105, "PRUITT DALE", "311 FLINT CT", "QUARRY OAKS, BLOCK B, LOT 7", mail="88 QUARRY LOOP"),
    House(106, "SECRETO INES", "9 HIDDEN WAY", "QUARRY OAKS, BLOCK B, LOT 9", confidential=True),
)


@pytest.fixture
def clock(clock):
    clock.set(datetime(2026, 9, 10, 15, tzinfo=UTC))
    return clock


@pytest.fixture
def houses():
    return HOUSES


@pytest.fixture
def load_roll(ingest):
    return lambda houses=HOUSES: ingest("roll", "export.zip", make_zip(orion_tables(houses)))


@pytest.fixture
def notice():
    """A notice of trustee sale, as a PDF with a text layer."""

    def make(debtor="Marisol Delgado", lot=12, number="2026090417", address=""):
        legal = f"Lot {lot}, Block C, Larkspur Meadows, Section Two"
        return typeset(notice_of_sale(debtor, legal, date(2026, 9, 8), number, address))

    return make


@pytest.fixture
def index():
    """An export from lines of `number|type|grantor|grantee|legal|address|date`."""

    def make(*lines):
        rows = [(line + "||||").split("|")[:7] for line in lines]
        headers = "Doc Number,Doc Type,Grantor,Grantee,Legal Description,Address,Recorded Date"
        return write_csv(headers, ((*row[:6], row[6] or "9/1/2026") for row in rows))

    return make


@pytest.fixture
def filings(rows):
    return lambda: rows("select * from lis_pendens order by filing_id")


@pytest.fixture
def counted(rows):
    query = "select sensor, sum(delta)::int from observability.intake_events group by 1"
    return lambda: {row["sensor"]: row["sum"] for row in rows(query)}


@pytest.fixture
def page(monkeypatch, ingest):
    """Ingests a file whose reading the test dictates. The same name again only changes that."""
    readings = {}

    def read(self, arrival, now):
        if arrival.name not in readings or arrival.path is None:
            return real(self, arrival, now)
        found = [
            Filing("ocr", filename=arrival.name, **deepcopy(f)) for f in readings[arrival.name]
        ]
        for at, filing in enumerate(found):
            rules.identify(filing, f"{arrival.name} {at}")
        return Reading(None, Hint(), list(map(Received, found)), is_document=True)

    def give(name, *notices, **one):
        is_new = name not in readings
        readings[name] = [SALE | each for each in notices or [one]]
        return ingest("filings", name, typeset(name)) if is_new else None

    real = ArrivalReader.read
    monkeypatch.setattr(ArrivalReader, "read", read)
    return give
