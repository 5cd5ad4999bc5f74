"""Who is who in an index: from a role column, or from the style of a court case."""

import re
from collections.abc import Iterator

from viska_pipeline.realestate.filings.names import spell
from viska_pipeline.realestate.filings.records import Party
from viska_pipeline.realestate.leads.owners import parse_owner

OTHER = "other"
_WORDS = {
    "estate": "DECEDENT, DECEASED, ESTATE, TESTATOR, TESTATRIX",
    "debtor": "DEBTOR, JUDGMENT DEBTOR, BORROWER, MORTGAGOR, TAXPAYER",
    "owner": "OWNER, PROPERTY OWNER, HOMEOWNER",
    "defendant": "DEFENDANT, DEF, RESPONDENT",
    "petitioner": "PETITIONER",
    "plaintiff": "PLAINTIFF, CREDITOR, CLAIMANT",
    "grantor": "GRANTOR, DIRECT, R, OR, GTR",
    "grantee": "GRANTEE, REVERSE, INDIRECT, E, EE, GTE",
}
_ROLES = {word.strip(): role for role, words in _WORDS.items() for word in words.split(",")}
# The living are no probate leads, though the same court hears their cases.
GUARDIANSHIP = re.compile(r"\b(?:GUARDIANSHIP|INCAPACITATED|A MINOR|MENTAL HEALTH)\b", re.I)
_ESTATE = re.compile(
    r"\b(?:ESTATE|HEIRSHIP) OF:? (.+?)(?:,? (?:A/?K/?A|DECEASED|DEC'?D)\b|$)", re.I
)
_DECEASED = re.compile(r"^(?:IN RE:? |IN THE MATTER OF:? )?(.+?),? DECEASED\W*$", re.I)
_MARRIAGE = re.compile(r"\bMARRIAGE OF:? (.+?) (?:AND|&) (.+?)(?:,? (?:AND )?IN THE .*)?$", re.I)
_SUIT = re.compile(r"^(.+?) (?:VS\.?|V\.|VERSUS) (.+?)(?:,? ET\.? ?AL\.?)?$", re.I)


def read_role(cell: str, doc_type: str | None) -> str:
    """An applicant, heir, attorney or any role that is not known is never the lead."""
    role = _ROLES.get(spell(cell).rstrip("0123456789 ").removesuffix("S"), OTHER)
    if doc_type == "probate":
        return role if role in ("estate", "grantor", "grantee") else OTHER
    return "plaintiff" if role == "petitioner" and doc_type != "divorce" else role


def read_style(style: str, doc_type: str | None) -> Iterator[Party]:
    suit = _SUIT.search(style)
    if suit and doc_type != "probate":
        yield Party(_put_surname_first(suit[1]), "plaintiff")
        yield Party(_put_surname_first(suit[2]), "defendant")
    elif marriage := _MARRIAGE.search(style):
        yield Party(_put_surname_first(marriage[1]), "petitioner")
        yield Party(_put_surname_first(marriage[2]), "defendant")
    elif not suit and (estate := _ESTATE.search(style) or _DECEASED.search(style)):
        yield Party(_put_surname_first(estate[1]), "estate")


def _put_surname_first(text: str) -> str:
    """A style gives names as they are spoken, and the rest of an index does not."""
    name = re.sub(r"(?i), (?=(?:JR|SR|II|III)\b)", " ", text.strip(" ,."))[:200]
    owner = parse_owner(name, surname_first=False)
    if "," in name or owner.kind != "person" or owner.co_owner or not owner.last_name:
        return name
    at = name.upper().rfind(owner.last_name.upper())
    end = at + len(owner.last_name)
    return f"{name[at:end]}, {name[:at].strip()}{name[end:]}" if at > 0 else name
