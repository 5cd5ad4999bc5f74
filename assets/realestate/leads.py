"""Lead lists: the rows received, the leads that they make, and the five doors."""

from functools import partial

from assets.checks import Check, row_landed, sql_check
from assets.tables import DAILY, Table, tables_of
from resources.app import FileStore
from viska_pipeline.bootstrap.app import App
from viska_pipeline.realestate.leads import checks, routing
from viska_pipeline.realestate.leads.settings import CriteriaSettings

step = tables_of("realestate", "leads")


def _contacts_landed(table: str, column: str) -> Check:
    gate = partial(checks.contacts_landed, table=table, column=column)
    return sql_check(
        gate, "Each contact has its lead, and each lead its contact.", name="rows_landed"
    )


def _catch_up(app: App) -> dict[str, object]:
    moves = app.db.transact(routing.catch_up, app.section(CriteriaSettings), app.now())
    return {"moved by new criteria or suppressions": len(moves)}


lead_intake = step(
    "lead_intake",
    Table("lead_mappings", "One row per column mapping that the operator saved."),
    Table("lead_criteria", "The criteria that every lead was last judged by."),
    Table(
        "lead_imports",
        "One row per sheet, request or other batch of lead records.",
        deps=["lead_mappings"],
        kinds=checks.KINDS,
        checks=[
            sql_check(
                checks.imports_landed,
                "Each batch left as many rows as it read.",
                name="rows_landed",
            )
        ],
    ),
    Table(
        "lead_rows",
        "One row per row received, kept whole, with the door that it left by.",
        deps=["lead_imports"],
        checks=[row_landed(checks.ROWS)],
    ),
    Table(
        "leads",
        "One row per property, stacked across every list that it appears on.",
        deps=["lead_rows", "lead_criteria", "lis_pendens"],
        checks=[
            row_landed(checks.LEADS),
            sql_check(
                checks.mix_is_steady,
                "The last day's rows left by the doors in about their usual shares."
                " If not, try `viska columns` on the latest file.",
                name="door_mix_is_steady",
                warn=True,
            ),
        ],
        fresh=DAILY,
        writes=["score_backlog"],
        reads=["consents"],
        feedback=["dnc_registry"],
    ),
    Table(
        "lead_phones",
        "One row per lead per number, with its type, owner and DNC flag.",
        deps=["leads"],
        checks=[_contacts_landed("lead_phones", "phone")],
    ),
    Table(
        "lead_emails",
        "One row per lead per email address.",
        deps=["leads"],
        checks=[_contacts_landed("lead_emails", "email")],
    ),
    Table(
        "suppressions",
        "One row per phone or email per reason not to use it.",
        deps=["lead_rows"],
        checks=[
            sql_check(
                checks.suppressions_are_applied,
                "Every suppression shows on each lead that has its contact."
                " If not, run `viska run apply_leads`.",
                name="rows_landed",
            )
        ],
    ),
    Table("lead_aliases", "One row per lead that proved to be another's property.", ["leads"]),
    Table(
        "forgotten_houses",
        "One row per street line or parcel of a forgotten owner, as a hash.",
        deps=["leads"],
    ),
    Table(
        "lead_repairs",
        "One row per list row that a person repaired, split off or set aside.",
        deps=["leads"],
    ),
    Table("lead_moves", "One row per change of a lead's door or reason.", ["leads"]),
    Table(
        "lead_transitions",
        "One row per decision about a lead's door, the first included.",
        deps=["lead_rows", "lead_moves"],
    ),
    work=_catch_up,
    uses=[FileStore],
    about="leads",
)

# Their work must be done before a door is read.
_DOOR_DEPS = (
    *("leads", "lead_phones", "lead_emails", "suppressions", "lead_scores", "listing_checks"),
    *("imports_logbook", "roll_matches", "wrong_numbers", "dnc_scrubs", "dnc_registry"),
    "email_repairs",
)
_WORKABLE = sql_check(
    checks.master_is_workable,
    "Every lead here has an address and a contact, and is not listed."
    " If not, undo the edit that was made to `leads` by hand.",
    name="leads_are_workable",
    blocking=True,
)

lead_views = step(
    "lead_views",
    Table(
        "master",
        "One row per verified lead with a usable contact.",
        _DOOR_DEPS,
        checks=[_WORKABLE],
        fresh=DAILY,
    ),
    Table("prep", "One row per verified lead that awaits a contact.", _DOOR_DEPS),
    Table("discovery", "One row per lead that needs work first.", _DOOR_DEPS),
    Table("disqualified", "One row per lead that is listed, or outside the criteria.", _DOOR_DEPS),
    Table(
        "error",
        "One row per broken row, kept whole.",
        ["leads"],
        reads=["lead_imports", "lead_rows"],
    ),
)
