"""The words in which vendors, counties and people name a list's columns.

Each pattern is searched for in what `split_header` gives, from the start of a word.
"""

import re
import unicodedata

from viska_pipeline.core.parsing.tables import is_nameless

STRANGER = (
    r"agent|realtor|broker|office|attorney|atty|lawyer|law\b|trustee|lender|mortgagee|bank|servicer"
    r"|beneficiary|plaintiff|buyer|tenant|neighbou?r|inspector|officer|hoa\b|title(?! ?holder)"
    r"|assign|campaign|tracking|sender|from(?: number| phone)?$|fax|contractor|complain|manager"
    r"|court|caller|emergency|applicant|occupant|referr|notary|escrow|builder|assoc(?:iate)?\b"
    r"|rep\b|my\b|our\b|(?:contact|lead|account|deal|opportunity) owner(?: name| email| phone)?$"
)
RELATIVE = (
    r"relative|rel\b|wife|husband|spouse|son\b|daughter|heir|kin\b|execut|pr\b|petitioner"
    r"|guardian|personal rep|administrator|brother|sister|mother|father|mom\b|dad\b"
)
OWNER = (
    r"own|seller|mortgagor|borrower|defendant|debtor|decedent|taxpayer|landlord|propietario|dueno"
    r"|title ?holder|grantee|vest(?:ed|ing|ee)"
)
PERSON = rf"{OWNER}|lead|contact|prospect|name\b|nombre|who\b|responsible|customer|client"
FIRST, LAST = r"fi?rst|fn\b|f name|given", r"la?st\b|ln\b|l name|surname|family name|apellido"
SECOND = r"2|second|co (?:own|borrow)|coown|cobor|joint|additional"
SPOUSE = r"spouse|wife|husband|espos"
STAFF = r"by\b|(?<!mail )to$|assign|user|va\b|driver|scout|source|acq|staff|member|team"
NOT_A_NAME = (
    r"type|status|source|occ|prev|prior|former|list|middle|suffix|method|note|comment|care|c o\b"
    r"|subdiv|street|city|county|file|relation"
)
# PACS, the appraisal districts' software, marks the owner's columns with `py`.
ADDRESSEE = r"own|taxpayer|landlord|py\b"
UNIT = r"unit\b|apt\b|apartment\b|suite|ste\b"
REMARKS = r"\w*(?:note|comment|remark|disposition|outcome)|\w*(?:tags?|status|result)$"
MAILING = r"mail|bill(?:ing| to)|correspond|forwarding"
PROPERTY = r"prop(?!iet)|situs|site|house|subject|location|physical|listing|parcel|premises|service"
ADDRESS = rf"{PROPERTY}|addr|street|where|domicilio"
PHONE = r"(?:tele|cell)?phones?\b|ph\b|phn|tel\b|cel|mobile|wireless|landline|dial|movil|whats"
WHICH_PHONE = r"number|best|call|home|work|primary|second|alt|other|main|day|evening|night|voip"
IDENTIFIER = r"\w*id\b|apn|parcel|account|case|loan|doc|instrument|mls|ref|key|tax|pin\b"

_LEFT = r"opt(?:ed)? ?out|unsub"
FLAGS = {
    "do_not_email": rf"(?:do ?n[o ]?t|no) e ?mail|e ?mail.* (?:{_LEFT}|bounce)"
    rf"|(?:{_LEFT}).*e ?mail",
    "do_not_mail": r"(?:do ?n[o ]?t|no) mail|mail opt(?:ed)? ?out",
    # A column for both kinds bars as do-not-call, which is not for good.
    "litigator": r"^(?!.*(?:dnc|do ?n[o ]?t call)).*\b"
    r"(?:litig|tcpa(?!.*(?:consent|opt|safe|ok|compl)))",
    "callable": r"(?:ok|okay|safe|good|clear) to (?:call|dial|contact)|(?:can|may) (?:we )?call"
    r"|callable|dialable|call (?:ok|allowed)|tcpa (?:safe|ok|compl)",
    "opt_out": rf"{_LEFT}|(?:do ?n[o ]?t|no) (?:\d+ )?(?:text|sms|contact|disturb)"
    r"|(?:remov\w+|take\w*) (?:\w+ )?(?:from|off) (?:\w+ )?list",
    "dnc": r"\w*dnc|(?:do ?n[o ]?t|no|never) (?:\d+ )?(?:call|phone|dial|llamar)|black ?list"
    r"|block(?:ed|list)|suppress|stop\b(?! number)",
    "wrong": r"wrong|incorrect",
    "disconnected": r"disconnect(?!.*date)|(?:bad|dead|invalid) (?:num|ph|cell)"
    r"|(?:phone|number).* (?:bad|dead)",
}
YES_OR_NO = {
    "listed": r"listed|on (?:the )?(?:mls|market)|for sale\b(?! by)|active listing|mls active",
    "preforeclosure": r"(?:pre ?)?foreclos",
    "vacant": r"vacant",
    "owner_occupied": r"own(?:er)? occ",
    "absentee": r"absentee",
    "owner_deceased": r"deceased",
    "tax_delinquent": r"tax(?:es)? delinq|delinquent tax",
    "inherited": r"inherited",
}
SALE = r"sale|sold|auction|purchase|transfer|deed|acqui|bought|new owner|own\w* (?:since|change)"
# The first that fits is taken. A year, a size and a sum of money are each given with their range.
NUMBERS = {
    "beds": (r"bed(?:room)?s?\b", 0, 200),
    "baths": (r"bath(?:room)?s?\b", 0, 200),
    "year_built": (r"year (?:\w+ )?built|built year", 1600, 2100),
    "lot_acres": (r"\w*acre", 0, 1e6),
    "lot_sqft": (r"lot\b.*(?:square|area)|square.* lot\b", 200, 1e10),
    "sqft": (r"(?:building|living|heated|finished) (?:area|size|square)|^square", 100, 1e6),
    "asking_price_cents": (r"ask(?:ing)?\b|list(?:ing)? price", 1e3, 1e10),
    "last_sale_cents": (
        rf"(?!auction)(?:{SALE})\w* (?:price|amount|for)|paid$|consideration",
        1,
        1e10,
    ),
    "loan_balance_cents": (r"(?:loan|mortgage|unpaid|principal) balance|payoff|^owed$", 1e3, 1e10),
    "tax_due_cents": (r"tax(?:es)? (?:amount )?(?:due|owed)", 1, 1e10),
    "assessed_cents": (r"assessed|(?:adjudged|parcel|tax\w*) (?:total )?value", 1e3, 1e10),
    "value_cents": (r"value|avm|\w?estimate\b|worth|appraised|market$", 1e3, 1e10),
}
OTHER_FIGURES = (
    r"loan|mortgage|lien|equity|bid|offer|balance|due|owed|debt|judg|income|birth|dob|death|case"
    r"|cause|doc|instrument|permit"
)
NOT_THE_WHOLE = (
    r"half|partial|prior|prev|original|land(?!lord)|impr?|per\b|min|max|low|high|tenant|rent|repair|arv"
    r"|ag\b|exempt|net\b|(?:equity|loan|lien|deal|lead|building|lot|opportunity)\b.* value"
)

_SPELT_OUT = {
    short: word
    for word, shorts in {
        "account": "acct",
        "address": "add addr adr",
        "amount": "amt",
        "appraised": "appr apprsd",
        "assessed": "assd asmt assess",
        "balance": "bal",
        "bath": "ba bth bths bthrm bthrms",
        "bed": "bd bds br bdrm bdrms",
        "building": "bldg",
        "built": "blt",
        "city": "cty",
        "county": "cnty condado",
        "date": "dt",
        "estimated": "est",
        "legal": "lgl",
        "location": "loc locn",
        "mail": "ml mlg pstl",
        "market": "mkt",
        "mortgage": "mtg",
        "name": "nm nme",
        "number": "nbr num numb",
        "original": "orig",
        "owner": "own ownr",
        "parcel": "par",
        "phone": "ph phn fone",
        "service": "svc",
        "square": "sq sf sqft",
        "street": "str strt",
        "subject": "subj",
        "total": "tot ttl",
        "transfer": "xfer txfr trans",
        "value": "val valor",
        "year": "yr",
    }.items()
    for short in (word, *shorts.split())
}
_ALSO_JOINED = """mailing home sale price state zip prop property site situs first last full
line code cell type dir unit pre post suffix house agent email dnc flag no id tax deed land"""
_PIECE = re.compile("|".join(sorted([*_SPELT_OUT, *_ALSO_JOINED.split()], key=len, reverse=True)))


def split_header(header: str) -> str:
    """`XferAmt` and `SALEPRICE` give `transfer amount` and `sale price`. No name gives nothing."""
    if is_nameless(header):
        return ""
    plain = unicodedata.normalize("NFKD", header.replace("#", " number ")).encode("ascii", "ignore")
    words = []
    for word in map(str.lower, re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", plain.decode())):
        words += _split_word(word)
    return " ".join(_SPELT_OUT.get(word, word) for word in words)


def _split_word(word: str) -> list[str]:
    """Enough known pieces vouch for a short unknown one before them, as in `CNTASSDVAL`."""
    for start in (0, *range(1, min(5, len(word) - 5))):
        pieces = _PIECE.findall(word, start)
        if "".join(pieces) == word[start:]:
            return [word[:start], *pieces] if start else pieces
    return [word]
