"""What enrichment holds about people."""

from viska_pipeline.realestate.personal import LEAD, Empty, PersonalData

DATA = PersonalData(
    erase=(
        Empty("imports_logbook", "detail = null", LEAD),
        Empty("listing_checks", "detail = null", LEAD),
        Empty(
            "email_repairs",
            "email = %(mark)s, new_email = null",
            f"{LEAD} or email = any(%(handles)s)",
        ),
    )
)
