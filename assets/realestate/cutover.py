"""What was brought over from the old system."""

from assets.checks import row_landed
from assets.realestate.footprints import JUDGING_READS, JUDGING_WRITES
from assets.tables import Table, tables
from resources.app import FileStore
from viska_pipeline.realestate.cutover.exports import KIND
from viska_pipeline.realestate.cutover.store import LEDGER

cutover = tables(
    "cutover",
    "realestate",
    "leads",
    [
        Table(
            "cutover_rows",
            "One row per row of an exported list of numbers, logbook or history.",
            kinds=[KIND],
            checks=[row_landed(LEDGER)],
        ),
        Table(
            "cutover_marks",
            "One row per fact that the old system held on a contact or a house.",
            deps=["cutover_rows"],
            reads=JUDGING_READS,
            writes=JUDGING_WRITES,
        ),
        Table(
            "imported_earlier",
            "One row per lead per sign that the old system put it in the CRM.",
            deps=["cutover_marks"],
        ),
    ],
    uses=[FileStore],
)
