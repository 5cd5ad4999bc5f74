"""The shares of ZIPs that cross county lines."""

from assets.checks import row_landed
from assets.tables import Table, tables
from resources.app import FileStore
from viska_pipeline.realestate.geo.store import LEDGER

geography = tables(
    "geography",
    "realestate",
    "geo",
    [
        Table(
            "zip_county_shares",
            "One row per ZIP and county that it reaches into.",
            kinds=["geo"],
            checks=[row_landed(LEDGER)],
        ),
        Table("county_fips", "One row per Census county code that has a name.", kinds=["geo"]),
    ],
    uses=[FileStore],
)
