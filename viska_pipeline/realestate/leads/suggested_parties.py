"""Work out whom a table's columns are about, and say so in their words."""

import re
from collections.abc import Iterable

from viska_pipeline.realestate.leads import header_words as words
from viska_pipeline.realestate.leads.column_evidence import Column, Columns
from viska_pipeline.realestate.leads.contact_columns import read_relation
from viska_pipeline.realestate.leads.contacts import read_emails, read_phones

_PLACES = ("city", "state", "zip", "mailing_city", "mailing_state", "mailing_zip")
_LAWYER = "attorney|law|counsel|trustee"
_SUES_OWNERS = re.compile(
    r"\b(?:bank|mortgage|loan|lending|financial|credit|county|city|state|isd|district|hoa"
    r"|ass\w*n)\b",
    re.I,
)


def find_parties(columns: Columns) -> None:
    _cast_suit(columns)
    _cast_deed(columns)
    _drop_staff(columns)
    _drop_others_relation(columns)
    for party in list(columns.undecided()):
        if party.is_anothers and not party.says(rf"{words.STAFF}|{words.SPOUSE}"):
            _claim_what_follows(columns, party)
    streets = [c for c in columns if c.holds_streets and not c.says(words.MAILING)]
    rivals = [c for c in streets if not (c.is_anothers or c.says(words.ADDRESSEE))]
    if not rivals:
        # The house is where the tenant lives.
        homes = (c for c in columns if c.says(rf"address|street|city|state|zip|csz|{words.UNIT}"))
        _recast((c for c in homes if not c.says(words.MAILING)), words.TENANT, "property")


def _recast(columns: Iterable[Column], role: str, meant: str) -> None:
    for column in columns:
        if column.may_move:
            column.words = re.sub(rf"\b(?:{role})\w*", meant, column.words)


def _cast_suit(columns: Columns) -> None:
    """A lender or a county sues the owner, and in an eviction the owner sues the tenant."""
    if columns.any_says("petitioner") and columns.any_says("respondent"):
        # Both parties to a divorce own the house.
        _recast(columns, "petitioner", "owner")
        _recast(columns, "respondent", "second owner")
    suing = [c for c in columns if c.says("plaintiff") and not c.says(rf"{_LAWYER}|tcpa")]
    if not suing or suing[0].holds(_SUES_OWNERS.search) or suing[0].holds_flags:
        return
    if columns.mention(words.EVICTIONS):
        _recast(columns, "plaintiff", "landlord")
        _recast(columns, "defendant", "tenant")
    elif not columns.any_says(r"sale|auction|bid|tax|foreclos"):
        for column in columns.undecided():
            if column.says("defendant") and column.holds_people:
                columns.ask(column, "a tenant's name or the owner's")


def _cast_deed(columns: Columns) -> None:
    """A deed's grantee is the owner now, and in a lien or a notice it is the lender."""
    takers = [c for c in columns if c.says("(?:grantee|buyer)(?! agent)") and c.holds_names]
    rivals = [c for c in columns if c.says(words.PERSON) and c.holds_names and c not in takers]
    rivals = [c for c in rivals if not (c.is_anothers or c.says(words.NOT_A_NAME))]
    if not (takers or columns.mention(words.FORECLOSURES)) and columns.find("owner_name"):
        # A roll names who sold to the owner. Only in a deed of trust is the grantor the owner.
        _recast(columns.undecided(), "grantor", "prior owner")
    if not takers or not all(c.says("grantor|seller") for c in rivals):
        return
    is_deed = columns.mention(words.DEEDS) or not rivals
    if takers[0].holds(_SUES_OWNERS.search, 0.4) or columns.mention(words.FORECLOSURES):
        _recast(columns, "grantee", "lender")
    elif is_deed and not columns.any_says("contract|assign|offer"):
        _recast(columns, "grantee|buyer", "owner")
        for column in columns:
            if column.says("grantor|seller") and column.may_move:
                columns.reopen(column)
        _recast(columns, "grantor|seller", "prior owner")


def _drop_staff(columns: Columns) -> None:
    """A CRM's `Owner` is the member of staff who has the lead, so a few names fill its rows."""
    people = [c for c in columns if c.says(words.PERSON) and c.holds_names and not c.is_anothers]
    people = [c for c in people if not c.says(rf"{words.NOT_A_NAME}|{words.SECOND}")]
    if not any(c.varies and c.holds_people and not c.says("own|mail") for c in people):
        return
    for column in people:
        is_owners = column.holds_companies or column.says(rf"{words.FIRST}|{words.LAST}")
        is_few = column.repeats and (column.holds_people or column.says("owner(?:.* name)?$"))
        is_crms = column.says("^record owner") and not columns.any_says(words.COUNTY_RECORDS)
        if column.may_move and ((is_few and not is_owners) or is_crms):
            columns.ask(column, "the names of staff")


def _drop_others_relation(columns: Columns) -> None:
    """`Relationship` after an heir's name is about the heir, and the row is still the owner's."""
    role = columns.find("contact_role")
    if not (role and role.may_move):
        return
    people = [c for c in columns if c.holds_people and not c.says(words.SECOND)]
    party = next((c for c in reversed(people) if c.at < role.at), None)
    if not party or party.says(words.OWNER):
        return
    if party.is_anothers or any(c.says(words.OWNER) for c in people):
        if not party.is_anothers and role.holds(lambda value: read_relation(value) == "relative"):
            columns.reopen(party)
            party.words = f"relative {party.words}"
        columns.ask(role, "another person's relation to the owner")


def _claim_what_follows(columns: Columns, party: Column) -> None:
    """A bare `Phone` or `Address` just after `Attorney` is the attorney's."""
    if not (party.holds_people or party.holds_companies):
        return
    houses = [c for c in columns if c.holds_streets and (c.at < party.at or c.says(words.PROPERTY))]
    role, has_street = party.words.split()[0], False
    has_own = any(c.says(rf"{role}\b") and c.holds(read_phones) for c in columns)
    for column in columns.after(party, 8):
        if column.says("relation"):
            continue
        if not column.may_move or column.says(rf"{words.OWNER}|{words.PROPERTY}|lead"):
            break
        is_street = column.holds_streets and bool(houses) and not column.overlaps(houses[0])
        is_contact = column.holds(lambda value: read_phones(value) or read_emails(value))
        if has_own and not column.is_anothers and column.holds(read_phones):
            break
        # The same party has the same phone each time, though a law firm has many.
        is_leads = party.repeats and column.varies and not (is_contact and party.says(_LAWYER))
        is_theirs = (is_street or is_contact) and not is_leads
        if not (is_theirs or (has_street and column.meaning in _PLACES)):
            break
        has_street |= is_street
        if not column.is_anothers:
            columns.reopen(column)
            column.words = f"{party.words} {column.words}"
