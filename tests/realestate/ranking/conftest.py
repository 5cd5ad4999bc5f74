import csv
import io
from datetime import UTC, datetime

import pytest

from viska_pipeline.wiring.realestate.ranking.feature import rescore

BOX = {
    "county": "Williamson",
    "state": "TX",
    "status": "served",
    "priced_deeds": 40,
    "beds_low": 3.0,
    "beds_high": 4.0,
    "beds_weak": False,
    "baths_low": 2.0,
    "baths_high": 2.5,
    "baths_weak": False,
    "sqft_p25": 1400.0,
    "sqft_p75": 2000.0,
    "year_built_p25": 1990.0,
    "year_built_p75": 2005.0,
    "lot_sqft_p25": 6000.0,
    "lot_sqft_p75": 8000.0,
    "price_p25_cents": 250_000_00,
    "price_p75_cents": 320_000_00,
}


@pytest.fixture(autouse=True)
def noon(clock):
    clock.set(datetime(2026, 9, 10, 17, tzinfo=UTC))


@pytest.fixture
def load(app, ingest, scrub):
    """Load rows as a list of this name, and score them. Area code 512 is scrubbed."""
    scrub()

    def go(*rows, name="misc"):
        rows = [{"Zip": "78664", **row} for row in rows]
        text = io.StringIO()
        writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(rows)
        assert ingest("leads", f"{name}.csv", text.getvalue()).status == "landed"
        return rescore(app)

    return go


@pytest.fixture
def box(app, tx):
    """Stand in for dbt's build of Williamson's box, and rescore."""

    def build(**changes):
        row = BOX | changes
        kinds = {str: "text", bool: "boolean"}
        columns = ", ".join(
            f"%({name})s::{kinds.get(type(each), 'float8')} as {name}" for name, each in row.items()
        )
        tx.execute("drop table if exists county_buy_box")
        tx.execute(f"create table county_buy_box as select {columns}", row, prepare=False)
        return rescore(app)

    return build
