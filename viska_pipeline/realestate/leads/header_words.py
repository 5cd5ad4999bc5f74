"""The words in which vendors, counties and people name a list's columns.

Each pattern is searched for in what `split_header` gives, from the start of a word.
"""

import re
import unicodedata
from functools import lru_cache

from viska_pipeline.core.parsing.tables import is_nameless

# People.
TENANT = r"tenant|renter|lessee|(?<!owner )occupant|resident\b"
STRANGER = (
    rf"{TENANT}|agent|realtor|broker|(?<!owner )office|attorney|lawyer|law\b|counsel|firm\b|trustee"
    r"|lender|mortgagee|bank\b|servicer|beneficiary|lien ?holder|creditor|plaintiff|buyer|neighbo"
    r"|inspector|adjuster|caseworker|hoa\b|title (?:co|rep|exam)|assign|campaign|tracking|sender"
    r"|fax|contractor|from(?: number| phone| name| address)?$|complainant|manage|clerk|sending"
    r"|constable (?:name|phone)|auctioneer|funeral|wholesaler|investor|vendor|lienor|affiant"
    r"|caller id|outbound|emergency|applicant|referr|notary|escrow|builder|assoc(?:iate)?\b|friend"
    r"|show(?:ing)?\b|appointment|care ?(?:giver|taker)|sales ?(?:person|man)|(?:rep|my|our)\b"
    r"|^(?:la|lo|pm|va) |return (?:address|city|state|zip|phone|name)|prior owner"
    r"|(?:contact|lead|account|deal|opportunity|task) owner(?: name| full name| email| phone)?$"
)
SPOUSE = r"spouse|wife|husband|espos"
RELATIVE = (
    rf"{SPOUSE}|relative|rel\b|sons?\b|daughter|heir|kin\b|nok\b|exec(?:ut|\b)|pr\b|petitioner"
    r"|guardian|personal rep|administrat|fiduciary|brother|sister|mother|father|mom\b|dad\b|niece"
    r"|nephew|sibling|family (?:member|phone|contact)|survivor"
)
# From the surest word for the owner to the least sure.
HOLDER = (
    r"own|taxpayer|landlord|lessor|propietario|dueno|(?:title|deed)(?: ?holder|e?d to)|vest"
    r"|assessee"
)
OWNER = (
    rf"{HOLDER}|home ?owner|seller|mortgagor|trustor|obligor|borrower|defendant|debtor|decedent"
    r"|deceased|estate(?: of| name|$)(?<!real estate)|grantee|grantor|respondent"
)
PERSON = rf"{OWNER}|lead|contact|prospect|name\b|nombre|who\b|responsible|customer|client|recipient"
_PART = r"\b(?=$| (?:name|\d|first|middle|mi\b|last|and))"
FIRST = rf"(?:first|1 st){_PART}|fn\b|f name|given|forename"
LAST = rf"last{_PART}|ln\b|l name|surname|family name|apellido"
SECOND = (
    rf"{SPOUSE}|2(?!\d)|sec(?:ond|\b)|two|co ?(?:{OWNER})|joint|additional|other owner|also on|else"
    r"|owner b$"
)
NAME_PARTS = r"name|first|last|full|line|second|secondary|additional|joint|two|nd|[fl]n?|\d"
STAFF = (
    r"(?<!owned )by\b|(?<!mail )(?<!bill )(?<!billed )(?<!assessed )(?<!deeded )(?<!titled )"
    r"to$|assign|user|va\b"
    r"|driver|scout|source|acqui|staff|member|team"
)
NOT_A_NAME = (
    r"type|status|source|occupi|occ\b|prev|prior|former|list(?:ing)?\b|(?<!first )middle|suffix"
    r"|method|note|comment|care|c o\b|subdiv|street|city|county(?: name)?(?<!per county)$"
    r"|file(?! as)|relation|neighborhood|district|state\b|country|surviv"
)
REMARKS = r"\w*(?:note|comment|remark|disposition|outcome)|\w*(?:tags?|status|result)$"

# Kinds of list, by their headers and first rows.
EVICTIONS = r"evict|forcible|landlord|tenant|rent\b|writ\b|premises|jp\b|justice of|non.?payment"
FORECLOSURES = (
    r"foreclos|trustees? (?:sale|name|phone)|substitute|^trustee$|auction|bid\b|mortgagor"
    r"|beneficiary|sale (?:time|location)|notice (?:of|date|no)|default|adjudged|cause|lis pendens"
)
DEEDS = r"deed|grantee|instrument|doc(?:ument)? (?:number|no|type)|consideration|sale price"
UTILITIES = r"water|meter|utilit|shut ?off|cut ?off|service (?:address|location|street)"
COUNTY_RECORDS = (
    r"situs|legal|assess|apprais|adjudged|tax|\w?cad\b|(?:land|market|total) value|violation"
    r"|market$|deli?n?q|exempt|homestead|deed|cause"
)

# Places. PACS, the appraisal districts' software, marks the owner's columns with `py`.
ADDRESSEE = r"own|taxpayer|landlord|py\b|recipient|to (?:address|street|city|state|zip)"
UNIT = r"unit\b|apt\b|apartment\b|suite|ste\b|space$|sec range|sub address"
MAILING = r"mail|bill(?:ing| to| address)|correspond|forwarding|(?:send|ship) (?:\w+ )?to"
PROPERTY = (
    r"prop(?!iet)|situs|site|house|subject|(?<!sale )(?<!owner )location|physical|listing|parcel"
    r"|premise|service|violation|incident|rental|collateral|target|vacant|structure"
)
RESIDENCE = r"home|resid|current|lives|postal|deliver|fwd|noti[cf]|new|updated|best|alt|ncoa|2$"
ADDRESS = rf"{PROPERTY}|addr|street|where|domicilio|direccion"
ELSEWHERE = (
    r"(?:sale|auction|hearing|court|birth|death|comp(?: \d)?) (?:location|address|place|site"
    r"|city|state|zip)|(?:place|city|state) of|other (?:prop|house)|employer"
)
NOT_A_UNIT = r"type|count\b|of\b|total|taxing|price|ward|precinct|district|bed|bath|floor"
NOT_A_TOWN = r"subdiv|school|district|isd|neighborhood|plaintiff|unit|entit|campaign"

# Contacts.
PHONE = r"(?:tele|cell)?phones?\b|tel\b|cel|mob(?:ile)?\b|wireless|land ?line|dial|movil|whats"
WHICH_PHONE = (
    r"numbers?|no|best|next|call(?:ed|ing|back)?|ll|tertiary|home|work|prim\w*|sec\w*|third"
    r"|alt\w*|other|main|day\w*|eve\w*|night|voip|text|sms|business|backup|additional"
    r"|preferred|personal|direct|their|your|reach|hm|wk"
)
"""Words that say which of a person's phones it is. These and the next do not say whose."""
ANYONES = (
    r"[a-z]|\d+|st|nd|rd|th|e?mails?|address|correo|line|land|app|info|full|to|on|at|of|you|file"
    r"|skip\w*|trace\w*|append\w*|found|verified|valid\w*|confirmed|good|possible|likely|match\w*"
    r"|result|new|old|current|last|known|top|extra|more|all|back|input|person|formatted"
    r"|one|two|three|four|five|consumer|subject|resolved|latest|recent|active|priority|select\w*"
    r"|first|office|curr|pref|cass|any|if|per|household|enriched|suggested"
)
NOT_A_LINE = r"carrier(?! type)|provider|gender|sex|marital|initial|prop|land use|home$"
IDENTIFIER = r"\w*id\b|apn|parcel|account|case|loan|doc|instrument|mls|ref|key|tax|pin\b"
NOT_ABOUT_CONTACT = (
    r"homestead|exempt|over 65|pool|mobile home|bankrupt|lien|judg|trace|called|texted|sent|mailed"
    r"|vacan|occup|absent|equity|probate|free|corporate|veteran|senior|contacted|interested"
)

_LEFT = r"opt(?:ed)? ?out|unsub"
_DO_NOT = r"(?:do ?no?t|no|never) (?:\d+ )?"
_OF_CALLS = r"call\w*|phone|cell|mobile|contact|sms|text\w*|\d"
FLAGS = {
    "do_not_email": rf"do ?no?t e ?mail|no e ?mails|e ?mail.* (?:{_LEFT}|bounce)"
    rf"|(?:{_LEFT}).*e ?mail",
    "do_not_mail": rf"{_DO_NOT}mail|mail (?:{_LEFT})",
    # A column for both kinds bars as do-not-call, which is not for good.
    "litigator": r"^(?!.*(?:dnc|do ?no?t call)).*\b(?:litig(?!ation(?! risk))|troll|serial plain"
    r"|lit(?: flag| ind)?$|tcpa(?!.*(?:consent|opt|safe|ok|compl)))",
    "callable": r"(?:ok|okay|safe|good|clear) to (?:call|dial|contact)|(?:can|may) (?:we )?call"
    r"|callable|dialable|call (?:ok|allowed)|tcpa (?:safe|ok|compl)",
    "opt_out": rf"{_LEFT}|dnd|{_DO_NOT}(?:text|sms|contact|disturb)|cease contact"
    r"|(?:remov\w+|take\w*) (?:\w+ )?(?:from|off) (?:\w+ )?list",
    "dnc": rf"\w*dnc|{_DO_NOT}(?:call|dial|llamar|solicit)|do ?no?t phone|not to (?:be )?call"
    r"|black ?list|call restrict|exclude from call|on registry|(?:federal|national|ftc) reg"
    r"|ftc list"
    # A driveway is blocked too, and a route has stops.
    rf"|(?:^|(?:{_OF_CALLS}|is|internal|said|replied) )(?:block(?:ed|list)|suppress\w*|stop)"
    rf"(?:$| (?:{_OF_CALLS}|list|flag|received|request))",
    "wrong": r"wrong|incorrect",
    "disconnected": r"disconnect(?!.*date)|(?:bad|dead|invalid) (?:num|ph|cell)"
    r"|(?:phone|number).* (?:bad|dead)",
}
MAY_BAR = (
    r"remov|exclu|restrict|registry|scrub|complian|litig|sue|lawsuit|call|risk|block|suppress|stop"
)

# Facts.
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
LISTING = r"mls|list(?:ing|ed)|(?:on|off) market|(?:market|list) stat|for sale"
NOT_A_LISTING = (
    r"list$|permit|case|licen|tag|source|type|campaign|group|lead|note|call|deal|account"
)
AUCTION = r"auction|foreclos|trustee|sheriff|constable|tax sale|f ?cl?\b|ts date|bid date"
PURCHASE = (
    r"(?:last|prior|prev\w*|recent) (?:sale|transaction|clos)|purchase|sold|transfer|deed|acqui"
    r"|bought|convey|vest|new owner|own\w* (?:since|change|date|start)"
)
SALE = rf"sale|{PURCHASE}"
RECORDING = r"rec\b|record(?:ed|ing| date)|clos(?:e|ing)|settle|doc|instrument|title date"
EARLIER = r"prior|prev|original|2 nd|second"
NOT_A_SALE = (
    r"loan|mortgage|lien|of trust|note\b|fil(?:ed|ing)|notice|default|pre ?foreclos|birth|dob|death"
    r"|dot\b|expect|offer|contract|case|permit|payment|list(?!.*sold)|seen|updated|created|modified"
)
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
        rf"^(?!.*(?:{AUCTION}|{NOT_A_SALE})).*\b"
        rf"(?:(?:{SALE}|clos)\w* (?:\d )?(?:price|amount|value|cost|for)"
        r"|(?<!tax )(?<!taxes )paid$|consideration|(?:price|amount) (?:of )?sale$)",
        1,
        1e10,
    ),
    "loan_balance_cents": (r"(?:loan|mortgage|unpaid|principal) balance|payoff|^owed$", 1e3, 1e10),
    "tax_due_cents": (r"tax(?:es)? (?:amount )?(?:due|owed)", 1, 1e10),
    "assessed_cents": (r"assess|(?:adjudged|parcel|tax\w*) (?:total )?value|av$", 1e3, 1e10),
    "value_cents": (
        r"valu|avm|\w?estimate\b|estimated price|worth|apprais|market(?: price| total)?$|[eft]?mv\b"
        r"|zillow$|zillow est|redfin|as is|^\w?cad$",
        1e3,
        1e10,
    ),
}
COUNTYS_VALUE = r"apprais|county|\w?cad\b|tax|certified|market value|total"
ABOUT_A_SALE = r"type|time|book|page|vol|number|no$|id$|code|flag|score|years|count\b"
OTHER_FIGURES = (
    r"loan|mortgage|lien|equity|bid|offer|balance|due|owed|debt|judg(?:e?ment)|income|birth|dob"
    r"|death|case|cause|permit|job|claim|payment|note\b|instrument"
    r"|(?:deal|opportunity) (?:value|amount)"
)
SURELY_VALUE = r"(?:market|estimated|home|house|property|assessed) value|apprais|avm|zestimate"
NOT_THE_WHOLE = (
    r"half|partial|change|per (?:square|acre|month|unit)|min|max|low\b|high\b|tenant|rent\b"
    r"|repair|ag\b|exempt"
    r"|^(?!.*\bland\b.*\b(?:imp|building)).*\b(?:land(?!lord)|imp(?!ort)|(?:building|lot) .*value)"
    r"|(?:valu|apprais|assess)\w* building"
)
PARCEL = (
    r"apn\b|pidn?$|pin$|^r number|folio|^can$|quick ref|geo\w* (?:id|number|no|code)|\w?[ct]ad$"
    r"|parcel(?: key| ident\w*)?$|(?:parcel|tax|\w?[ct]ad|assessor|apprais\w+|county)"
    r"(?: roll| district| prop\w*)? ?(?:account|num|no\b|id\b|ref|key)"
)
MAY_BE_PARCEL = r"account(?: number| no| id)?$|prop\w* (?:id|number|no)$"

_SPELT_OUT = {
    short: word
    for word, shorts in {
        "account": "acct",
        "acquired": "acq",
        "additional": "addl",
        "address": "add addr adr",
        "agent": "agt",
        "amount": "amt",
        "appointment": "appt",
        "appraised": "apr appr apprsd apprd",
        "assessed": "assd asmt assess",
        "attorney": "atty attny",
        "auction": "auc auct",
        "balance": "bal",
        "bath": "ba bth bths bthrm bthrms",
        "bed": "bd bds br bdrm bdrms",
        "building": "bldg",
        "built": "blt",
        "city": "cty",
        "county": "cnty condado",
        "customer": "cust",
        "date": "dt dte",
        "decedent": "dec decd",
        "defendant": "def deft",
        "estimated": "est",
        "first": "frst",
        "flag": "flg",
        "improvement": "impr imprv impv",
        "inspector": "insp",
        "land": "lnd",
        "last": "lst",
        "legal": "lgl",
        "location": "loc locn",
        "mail": "ml mlg pstl",
        "manager": "mgr mgmt",
        "market": "mkt",
        "mortgage": "mtg",
        "name": "nm nme",
        "number": "nbr num numb",
        "original": "orig",
        "owner": "own ownr",
        "parcel": "par prcl",
        "phone": "ph phn fone",
        "plaintiff": "plf pltf",
        "premises": "prem",
        "price": "prc",
        "purchase": "pur purch",
        "sale": "sl",
        "service": "svc serv srv",
        "square": "sq sf sqft",
        "status": "sts",
        "street": "str strt",
        "subject": "subj",
        "total": "tot ttl",
        "transfer": "xfer txfr trans",
        "value": "val valor",
        "violation": "viol",
        "year": "yr",
    }.items()
    for short in (word, *shorts.split())
}
_ALSO_JOINED = """adjudged apn applicant appraisal apt assessor at best bill billing borrower bought
by cad call cell co code contact csz current deed dir dnc do dont email executor for foreclosure
full geo heir home house husband id input key land landlord lead line list listing lit litigator
mailing mobile mortgagor new no non not of on other owners person post pre prefix primary prior prop
property purchased rec recording relative sales scrub second secondary seller site situs sold spouse
state suffix tax taxpayer tel tenant their to trustee type unit valid wife wireless work zip"""
_PIECES = frozenset([*_SPELT_OUT, *_ALSO_JOINED.split()])
_LONGEST_JOINED = 40
_INITIAL = re.compile(r"^(?!estate)([a-z])(?=addr|city|state|zip|phone|name)")
_PLACE_INITIAL = re.compile(r"^[mop](?= (?:address|city|state|st|zip)\b)")
_PLACES = {"m": "mail", "o": "owner", "p": "property"}


def split_header(header: str) -> str:
    """`XferAmt` and `SALEPRICE` give `transfer amount` and `sale price`. No name gives nothing."""
    if is_nameless(header):
        return ""
    spelt = (
        header.removesuffix("__c")
        .replace("#", " number ")
        .replace("$", " amount ")
        .replace("'", "")
    )
    plain = unicodedata.normalize("NFKD", spelt).encode("ascii", "ignore").decode()
    text = " ".join(
        _INITIAL.sub(r"\1 ", word.lower())
        for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", plain)
    )
    pieces = (piece for word in text.split() for piece in _split_word(word))
    words = " ".join(_SPELT_OUT.get(piece, piece) for piece in pieces)
    return _PLACE_INITIAL.sub(lambda initial: _PLACES[initial[0]], words)


def _split_word(word: str) -> tuple[str, ...]:
    """Enough known pieces vouch for a short unknown one before them, as in `CNTASSDVAL`."""
    if len(word) > _LONGEST_JOINED:
        return (word,)
    for start in (0, *range(1, min(5, len(word) - 5))):
        if (pieces := _find_pieces(word[start:])) and (not start or pieces[1:]):
            return (word[:start], *pieces) if start else pieces
    return (word,)


@lru_cache(maxsize=4096)
def _find_pieces(word: str) -> tuple[str, ...]:
    """The known words that spell it, the longest first, or none."""
    if word in _PIECES:
        return (word,)
    for cut in range(len(word) - 2, 1, -1):
        if word[:cut] in _PIECES and (rest := _find_pieces(word[cut:])):
            return (word[:cut], *rest)
    return ()
