"""What was brought over from the old system."""

from assets.checks import row_landed
from assets.realestate.footprints import MERGING_READS, MERGING_WRITES, SILENCING_WRITES
from assets.tables import Table, tables
from resources.app import FileStore
from viska_pipeline.realestate.cutover.exports import KIND
from viska_pipeline.realestate.cutover.store import LEDGER

_FILINGS = ("filing_rows", "lis_pendens")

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
            reads=[
                *(*MERGING_READS, *_FILINGS, "lead_mappings", "appraisal_roll", "roll_matches"),
                *("contacts", "conversation", "opt_ins", "opt_outs", "outbound_sequences"),
                "dnc_registry",
            ],
            writes=[
                *(*MERGING_WRITES, *SILENCING_WRITES, *_FILINGS),
                *("messages", "opt_outs", "stage", "wrong_numbers"),
            ],
        ),
        Table(
            "cutover_marks",
            "One row per fact that the old system held on a contact or a house.",
            deps=["cutover_rows"],
        ),
        Table(
            "imported_earlier",
            "One row per lead per sign that the old system put it in the CRM.",
            deps=["cutover_marks"],
        ),
    ],
    uses=[FileStore],
)
