"""Finds the parties in a document, each with its role, and picks the one who is the lead."""

import re
from collections.abc import Iterator, Sequence

from rapidfuzz import fuzz

from viska_pipeline.realestate.filings import names
from viska_pipeline.realestate.filings.reading.clues import Choice, Clue, list_stacks, weigh
from viska_pipeline.realestate.filings.reading.people import list_names, read_after, read_before
from viska_pipeline.realestate.filings.reading.script import Script
from viska_pipeline.realestate.filings.records import Party
from viska_pipeline.realestate.filings.settings import DocType
from viska_pipeline.realestate.leads.owners import parse_owner

MAX_PARTIES = 40
_MAX_MENTIONS = 200
_SAME_PERSON = 72

LEAD_ROLES = ("estate", "debtor", "borrower", "owner", "defendant", "respondent", "petitioner")
# Where a type's lead has a role of its own. Elsewhere an estate may be the one who sues.
_LEADS_BY_TYPE = {
    "probate": ("estate",),
    "divorce": ("respondent", "defendant", "petitioner"),
    "mechanics_lien": ("owner", "debtor", "borrower", "estate"),
}
# Whoever pledged the land comes before whoever signed the note.
_USUAL_LEADS = ("debtor", "borrower", "owner", "defendant", "respondent", "estate")
_ROLE_WORDS = {
    "estate": r"decedent|deceased",
    "debtor": r"grant[oe]r|mortgagor|trustor|(?:judgment )?debtor|taxpayer|employer",
    "borrower": r"borrower|obligor|maker",
    "owner": r"(?:reputed |property |record |present |home ?|unit |lot )?owner",
    "defendant": r"defendant",
    "respondent": r"respondent",
    "petitioner": r"petitioner",
    "lender": r"mortgagee|beneficiary|lender|(?:mortgage )?servicer|(?:note|lien)? ?holder|payee",
    "trustee": r"(?:substitute )?trustee",
    "plaintiff": r"plaintiff|(?:judgment )?creditor|claimant",
    "applicant": r"applicant|(?:independent )?execut(?:or|rix)|administrat(?:or|rix)",
    "attorney": r"attorney",
}
_ROLE = "(?i:{})".format("|".join(f"(?P<{role}>{words})" for role, words in _ROLE_WORDS.items()))
_PLURAL = r"(?i:s| ?[({]s[)}]?)?"
_QUALIFIER = r"(?i:(?:names? of|original|current|the) )*"
_LABEL = re.compile(
    rf"(?<![\w/])(?<!for )(?<!'s )(?<!(?i:note) ){_QUALIFIER}{_ROLE}{_PLURAL}"
    r"(?:(?: ?/ ?| or | and )[\w()]+(?: owner)?| \([\w ]{3,30}\)"
    r"|(?i:(?:'s)? names?(?: and (?:\w+ )?address)?| in judgment| of record))? ?[:;]\s*"
)
# On a form, a label needs no colon.
_FORM_LABEL = re.compile(
    rf"(?:(?i:name of )|^(?=.{{0,20}}\b(?i:name)\b)|^(?=[A-Z]){_QUALIFIER}(?=\w+\(s\)|(?i:grantor"
    r"|mortgagor|borrower)s?\n))"
    rf"{_ROLE}{_PLURAL}(?:/[\w()]+)?(?i:(?:'s)? name(?: and (?:\w+ )?address)?)?\.?\s+(?=[A-Z])",
    re.MULTILINE,
)
_ROLE_AFTER = re.compile(
    r"(?:,? (?i:as|is|are)|,? \((?i:the |collectively,? |here\w+,? |called |referred to as "
    r"|whether one or more,? )*|,? (?i:hereinafter (?:called|referred to as))|,| (?=Deceased))"
    rf" ?[\"'*]{{0,2}}{_QUALIFIER}{_ROLE}{_PLURAL}(?![\w(]|'s| ?:|,? recovered"
    r"| (?:has|seeks|was|will|may|and holder|of the (?:note|debt|indebt))"
    r"| (?i:of|for|under) [\w .,]{1,50}(?i:trust)\b)"
    r"|,? (?:solely )?in \w+ capacity as (?P<officer>(?i:(?:substitute )?trustee))(?! of| for"
    r"| under)"
    r"| (?=(?P<bare>(?i:grantor|mortgagor)\(s\),? and ))"
)
_ROLE_BEFORE = re.compile(rf"(?<![,\d] )\b{_ROLE}{_PLURAL}(?:,| is| are|, namely,?)? (?=[A-Z])")
_LOAN = r"(?:deeds? of trust|note\b|mortgage\b|security (?:instrument|agreement)|contract lien)"
_LAND = r"(?:real |said |above[- ]described |following )*(?:property|land|premises|estate|lot)"
_KIN = r"son|daughter|child|wife|husband|spouse|mother|father|brother|sister|married\b.{0,20}to"
_SOME_PAPER = re.compile(
    rf"(?i)(?P<loan>{_LOAN}|indebtedness|debt\b|lien contract|\bdefault\b|\bthe lien\b)"
    r"|\b(?:appointment|assignment|notice|affidavit|judgment|decree|release|order|contract)\b"
    r"|(?P<land>property|land|lot|premises)\b"
)
_SIGNED_BY = (
    r"\b(?:executed|made|given|granted|signed|created|owned)(?: and delivered)?"
    r"(?: on (?:or about )?(?:\w+ \d+, \d+|[\d/]+),?)? by:? "
)
# What stands before a name, and what after.
_BEFORE = [
    (role, re.compile(phrase))
    for role, phrase in (
        ("borrower", rf"(?i){_LOAN}[^.;]{{0,60}}? from (?=[^;]{{5,120}} to )"),
        (
            "owner",
            rf"(?i)\bowners?(?: or reputed owners?)?(?: of (?:the )?{_LAND}[^.:]{{0,80}}?)?"
            r" (?:is|are):? |\b(?:as|on|upon|against) the property of |"
            r"\b(?:home|house|property|land) belonging to |\b(?:lien"
            r"|assessments?) against (?!the\b)",
        ),
        ("owner", r"(?i)\b(?:purchaser|buyer)(?:s|\(s\))?: "),
        ("borrower", r"(?i)\b(?:owing|owed|due) (?:by|from) "),
        (
            "defendant",
            # After a given name, a capital V is an initial.
            r"\b(?:(?i:against|vs\.?|versus)|v\.?|(?:(?<![A-Za-z] )|(?<=(?i:tiff) ))V\.?)"
            r" (?i:defendants?,? )?",
        ),
        ("respondent", r"(?i)\bmarriage of:? "),
    )
]
_AFTER = [
    (role, re.compile(phrase, re.IGNORECASE))
    for role, phrase in (
        (
            "borrower",
            r",? (?:did,? )?(?:on [^;]{8,40}?\d{4},? )?(?:executed?|granted|gave|made|signed)"
            r"(?:,? (?:and )?deliver\w*)?"
            rf"(?: (?!assign|appoint|release|transfer|by\b)[\w-]+){{0,6}} {_LOAN}"
            r"|,? (?:did )?convey(?:ed)? (?:un)?to [^;]{0,60}?trustee"
            r"|(?<!,) (?:ha(?:s|ve) )?(?:defaulted|failed to pay|borrowed|mortgaged|pledged)"
            r'| \((?:the )?"?(?:buyer|purchaser)s?"?\)',
        ),
        ("estate", r" died (?:on|intestate|testate)"),
    )
]
_RECITAL = re.compile(
    rf"(?i)\bwhereas,? (?=[^;]{{5,90}}?,? (?:by|under|in) (?:\w+ ){{0,3}}{_LOAN})(?!the |by |an? )"
    r"|\bnotice is (?:hereby )?given to (?!all |the )"
)
_STATUS = re.compile(
    r"(?i),? (?:an? (?:single|(?:un)?married) (?:man|woman|person)|a widow|husband and wife"
    r"|and (?:wife|husband|spouse),|et ux)"
)
_RECEIVES = re.compile(
    r"(?i)\b(?:to|favor of|benefit of|secure|held by|seller|payee|lender)\b[^;]*$"
)
_ESTATE = re.compile(r"(?i)\b(?<!eal )estate of:? ")
_LENDS = re.compile(r"(?i)(?:lender|holder|mortgagee|beneficiary|payable)\b[^.;]{0,20}$")
_RELATIVE = re.compile(rf"(?i)\b(?:{_KIN}),? [^,]*$")
# The court's half of a caption, which shares its lines with the parties' half.
_CAPTION = re.compile(
    r"(?:(?:[§$8S)] ?\s)?\b(?:IN THE [A-Z ]*COURT|(?:IN THE )?\d+\w* JUDICIAL|AT LAW N)[^\r\n\v]*"
    r"|§ (?:OF )?[A-Z]+ COUNTY, TEXAS|§|(?<!\S)[$8)](?=[\r\n\v]))\s?"
)


def find_parties(script: Script) -> list[Clue]:
    """Labelled parties come first, so that a form's word outranks a guess from its prose."""
    script = script.sub(_CAPTION, "")
    found: dict[tuple[object, ...], Clue] = {}
    for _, clue in zip(range(_MAX_MENTIONS), _list_mentions(script), strict=False):
        if clue:
            first = clue.spots[0]
            found.setdefault((first.page.number, first.word, clue.role), clue)
    clues = list(found.values())
    if not any(clue.role in LEAD_ROLES for clue in clues) and re.search(_LOAN, script.flat, re.I):
        clues += _infer_borrower(script)
    return clues


def _infer_borrower(script: Script) -> list[Clue]:
    """With no word for the role, a recital still opens with the borrower or gives their status."""
    text = script.flat
    named = [read_after(script, match.end(), "owner") for match in _RECITAL.finditer(text)]
    for match in _STATUS.finditer(text):
        if not _RECEIVES.search(script.before(match.start(), 70)):
            named.append(read_before(script, match.start(), "owner"))
    return [clue for clue in named if clue][:1]


def _role_of(match: re.Match[str]) -> str:
    return next(role for role in _ROLE_WORDS if match[role])


def _list_mentions(script: Script) -> Iterator[Clue | None]:
    text, stacked = script.flat, set()
    for labels, end in list_stacks(script):
        stacked.add(end)
        yield _read_stack(script, labels, end)
    for label in (*_LABEL.finditer(script.lines), *_FORM_LABEL.finditer(script.lines)):
        is_stacked = label.start() + len(label[0].rstrip()) in stacked
        if not (
            is_stacked or re.search(r"(?i)address (?:of )?$", script.before(label.start(), 12))
        ):
            yield read_after(script, label.end(), _role_of(label))
    for match in _ESTATE.finditer(text):
        lends = _LENDS.search(script.before(match.start(), 60))
        yield read_after(script, match.end(), "lender" if lends else "estate")
    for match in _ROLE_AFTER.finditer(text):
        role = "trustee" if match["officer"] else "debtor" if match["bare"] else _role_of(match)
        # "Tom Vane, Owner" signs for his firm, and "her son, Tom Vane, deceased" left no estate.
        related = role == "estate" and _RELATIVE.search(script.before(match.start(), 60))
        if not related and match[0].lower() != ", owner":
            yield read_before(script, match.start(), role)
    for match in re.finditer(_SIGNED_BY, text, re.IGNORECASE):
        if signer := _find_signer(match[0], script.before(match.start(), 300)):
            yield read_after(script, match.end(), signer)
    for role, phrase in _BEFORE:
        yield from (read_after(script, match.end(), role) for match in phrase.finditer(text))
    for role, phrase in _AFTER:
        for match in phrase.finditer(text):
            if not (role == "estate" and _RELATIVE.search(script.before(match.start(), 60))):
                yield read_before(script, match.start(), role)
    # In "X, Plaintiff, Y, Defendant" the role belongs to the name before it.
    for match in _ROLE_BEFORE.finditer(script.prose):
        if not match[0].isupper():
            yield read_after(script, match.end(), _role_of(match))


def _read_stack(script: Script, labels: list[str], end: int) -> Clue | None:
    """The first name after a run of labels answers the first label that asks for one."""
    asking = [found for label in labels if (found := _LABEL.search(f"{label.strip()}:"))]
    lines = re.finditer(
        r"\n(?=[^\n:]+(?:\n|$))|(?P<label>\n[^\n]*:)", script.lines[end : end + 900]
    )
    starts = []
    for line in lines:
        if line["label"]:
            break
        starts.append(end + line.end())
    # With fewer lines than names asked for, a value is missing or two share a line.
    if not asking or len(starts) < len(asking):
        return None
    role = _role_of(asking[0])
    read = (read_after(script, at, role, wraps=False) for at in starts[: len(labels)])
    return next(filter(None, read), None)


def _find_signer(phrase: str, lead_in: str) -> str | None:
    """A loan is signed by its debtor and owned by its lender. Other papers are signed by anyone."""
    # "Signed by", opening a sentence, is the document's own signature.
    if phrase.split()[0].istitle() and not phrase.endswith(": "):
        return None
    owns = phrase.lower().startswith("owned")
    papers = [paper for paper in _SOME_PAPER.finditer(lead_in) if owns or not paper["land"]]
    if owns == bool(papers and papers[-1]["loan"]):
        return None
    return "owner" if owns else "borrower"


def list_parties(clues: Sequence[Clue]) -> list[Party]:
    found: dict[tuple[str, str], Party] = {}
    for clue in clues:
        role = "debtor" if clue.role == "borrower" else clue.role
        found.setdefault((names.spell(clue.value), role), Party(clue.value, role))
    return list(found.values())[:MAX_PARTIES]


def list_eligible(clues: Sequence[Clue], doc_type: str | None) -> list[Clue]:
    """Best first. Never a lender, trustee or attorney, even when sued."""
    others = {
        names.spell(name).removeprefix("THE ").removeprefix("ESTATE OF ")
        for clue in clues
        if clue.role not in LEAD_ROLES
        for name in (clue.value, *list_names(clue.value))
    }
    return [
        clue._replace(value=name)
        for role in _LEADS_BY_TYPE.get(doc_type or "", _USUAL_LEADS)
        for clue in clues
        if clue.role == role and (name := _leave_out(clue, others))
    ]


def _leave_out(clue: Clue, others: set[str]) -> str | None:
    """A suit on a house often names its lender and its trustee beside its owner."""
    name, parts = clue.value, list_names(clue.value)
    # A firm with "Funding" in its name may well borrow.
    lends = names.is_institution if clue.role in ("debtor", "borrower") else names.is_creditor
    if not lends(name) and others.isdisjoint(map(names.spell, (name, *parts))):
        return name
    people = (
        part
        for part in parts
        if " " in part
        and not (names.is_creditor(part) or names.spell(part) in others)
        and parse_owner(part).kind == "person"
    )
    return next(people, None)


def _first_named(clue: Clue) -> str:
    """Without initials, which are often misread or left out."""
    first, *others = list_names(clue.value.replace(" & ", " and "))
    whole = first if " " in first else " ".join([first, *others])
    return " ".join(word for word in names.spell(whole).split() if len(word) > 1)


def choose_lead(clues: Sequence[Clue], doc_type: str | None) -> Choice:
    """The best placed name, if its other mentions and readings bear out its surname."""
    eligible = list_eligible(clues, doc_type)
    if not eligible:
        return Choice()
    # A faint first mention gives way to a clear one in the same role.
    best = max((c for c in eligible if c.role == eligible[0].role), key=lambda c: c.weight)
    own = _first_named(best)
    alike = [
        clue
        for clue in eligible
        if clue.is_at(best) or fuzz.partial_ratio(_first_named(clue), own) >= _SAME_PERSON
    ]
    surname = names.spell(names.read_owner(own, "text").last_name or own)

    def find_surname(clue: Clue) -> str:
        name = _first_named(clue)
        return surname if f" {surname} " in f" {name} " else name.rpartition(" ")[2]

    # Another owner of the same name is no misreading of this one.
    given = own.partition(" ")[0]
    alike = [
        c
        for c in alike
        if c.is_at(best) or fuzz.ratio(_first_named(c).partition(" ")[0], given) > 60
    ]
    # A spouse of the same surname is a second printing of it.
    alike = [
        clue._replace(
            weight=clue.weight
            * min(names.spell(clue.value).split().count(find_surname(clue)) or 1, 2)
        )
        for clue in alike
    ]
    choice = weigh(alike, find_surname, "the owner's name")
    if choice.clue and find_surname(choice.clue) == surname:
        # The best placed row names every owner, where a note may name one.
        rows = [c for c in alike if c.role == best.role and find_surname(c) == surname]
        # Where one reading stopped short, the other has the whole name.
        return Choice(max(rows, key=lambda c: (min(c.weight, 1), len(_first_named(c).split()))))
    return choice


def choose_indexed_lead(parties: Sequence[Party], doc_type: DocType | None) -> str | None:
    """An index only says grantor and grantee, and counties differ on which is the debtor."""
    doc_type = doc_type or DocType(either_side=True)

    def rate(party: Party) -> tuple[bool, ...]:
        kind = parse_owner(party.name).kind
        is_person = kind in ("person", "estate")
        return (
            party.role in LEAD_ROLES,
            kind == "estate" and not doc_type.names_property,
            is_person and doc_type.either_side,
            party.role == doc_type.debtor,
            is_person,
        )

    eligible = [
        party
        for party in parties
        if party.role in (*LEAD_ROLES, "grantor", "grantee")
        and not names.is_creditor(party.name)
        and not (
            party.role != doc_type.debtor and re.search(r"\b(?:TR|TRUSTEE)$", party.name.upper())
        )
    ]
    return max(eligible, key=rate).name if eligible else None
