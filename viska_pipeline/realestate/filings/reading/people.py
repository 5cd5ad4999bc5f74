"""Reads a name, or a row of names, forwards from a label or backwards from a role."""

import re

from viska_pipeline.realestate.filings.reading.clues import Clue, take
from viska_pipeline.realestate.filings.reading.script import BREAK, GAP, WRAP, Script

_WINDOW = 260
# What no name contains, even where a whole sentence is in capitals.
_STOP = (
    r"(?i:(?:and|as|at|by|for|from|in|is|are|was|of|on|or|to|with|the|this|that|said|not|if"
    r"|all|also"
    r"|its|his|her|whose|who|which|whereas|joined|joining|non|pro|et|etal|vs|versus|against|dated?"
    r"|provides|secur(?:es|ing|ed)|executed|payable|recorded|recording|conveyed|signing|herein\w*"
    r"|original|current|substitute|grantors?|mortgag[eo][er]s?|trustors?|trustees?|borrowers?"
    r"|debtors?|makers?|beneficiary|lender|servicer|plaintiffs?|defendants?|respondents?"
    r"|petitioners?|claimant|applicant|deceased|decedent|owner|execut(?:or|rix)|attorneys?|deed"
    r"|notice|pendens|sale|lot|address|residence|ssn|dob|county|clerk|deputy|filed|name|none"
    r"|unknown|see"
    r"|amount|instrument|judge|husband|wife|spouse|cause|p\.? ?o\.? box|c/o|n/a)(?![\w'-])"
    r"|texas[,.]|(?:property|legal|loan|note|mortgage) (?:address|county|descr|date|amount|servicer"
    r"|to\b|n[ou])|v\. )|[\w()/']{1,30}:"
)
# A full stop ends a name, unless it is an initial's or an abbreviation's.
_WORD = (
    rf"(?!{_STOP})[A-ZÀ-Þ][^\W\d_]{{0,30}}+(?:['.-][^\W\d_]{{1,20}}+){{0,4}}+(?![\w/])"
    r"(?:(?:(?<!\w{3})|(?<=(?i:inc|ltd|mrs|orp)))\.)?"
)
_ONE = (
    rf"{_WORD}(?:(?: de(?: la| los)?| del| (?i:of)(?: (?i:the))?| v[ao]n| [1l|]"
    rf"(?= ))? {_WORD}){{0,7}}"
)
_FORM = r"(?i:p?l\.? ?l\.? ?[cp]|l\.? ?p|inc|ltd|corp(?:oration)?|company|n\.? ?a|p\.? ?c)\b\.?"
_ENDING = rf"(?:, (?:{_FORM}|(?i:[js]r\b\.?|i[iv]i?\b)))?"
_FIRM = rf"(?:(?:\d[\w-]*|{_WORD}) ){{0,3}}\d[\w-]*(?: {_WORD}){{0,5}},? {_FORM}"
_MORE = rf"(?:,? (?i:and|&),? {_ONE}{_ENDING}|, (?={_WORD} {_WORD}){_ONE}{_ENDING}){{0,5}}"
_NAMES = rf"{_FIRM}|(?:(?i:the) (?=.{{0,60}}(?i:trust|llc|inc|estate)\b))?{_ONE}{_ENDING}{_MORE}"
# A speck, or the value of the label in the next column, may come first.
_FORWARDS = re.compile(
    rf"(?:[\d/]{{6,10}}\W? |[A-Z][a-z]+ \d\d?, \d{{4}} |[^\w\s]+ ?|[a-z]? ){{0,3}}"
    rf"(?P<name>{_NAMES})"
)
_BACKWARDS = re.compile(rf"(?<![\w'.-])(?P<name>(?!{_WORD}, (?!{_FORM})){_NAMES})[ ,.]*$")
_SPOUSE = r"(?:wife|husband|spouse)"
_ASIDES = [
    (re.compile(aside), said)
    for aside, said in (
        (WRAP, " "),
        (rf"(?i),? \(?(?:as )?{_SPOUSE} (?:and|&) {_SPOUSE}\b\)?", ""),
        (
            rf"(?i),? (?:(?:and|&) (?:his |her )?{_SPOUSE}|et (?:ux|vir)\.?),? (?!as\b)(?=\w)",
            " and ",
        ),
        (
            r"(?i),? \(?(?:as )?(?:(?:an? |both |each )?(?:un-?married|married|single|widow(?:ed"
            r"|er)?)"
            r"(?: (?:m[ae]n|wom[ae]n|persons?|individuals?|(?:fe)?male|couple|people))?"
            rf"|an? \w+ (?:man|woman|person)|(?:his|her) {_SPOUSE}|an individual|individually"
            r"|(?:dealing (?:in|with) )?(?:his|her) sole (?:and|&) separate \w+|community property"
            r"|joint tenants(?: with \w+ of survivorship)?|jointly(?: and severally)?|et\.? ?al"
            r"|an? (?:\w+ ){1,3}?(?:liability company|corporation|partnership))\b\)?",
            "",
        ),
        (
            rf",? \(?(?i:[adfn][/.]? ?[kb][/.]? ?a\.?|(?:also|formerly|now) known as),? {_ONE}\)?",
            "",
        ),
        (r", an? [a-z ]{3,40}?(?=,| and | as |$)", ""),
        # Whoever only joins in, and the office in which someone signs.
        (
            r"(?i),? (?:(?:and |herein )?joined|joining|(?:signing )?pro[ -]?forma|whose"
            r"|also signed|(?:as )?(?:co-)?trustees? (?:of|for|under))\b"
            r"(?:(?!grantor|mortgag[eo][er]|borrower|debtor|defendant|plaintiff|executed).)*",
            "",
        ),
        (r"\.(?= (?:and|AND) )(?<=\w{4}\.)", ""),
    )
]
# A surname that was left alone on the next line, or a given name that was left alone on this one.
_LONE_BELOW = re.compile(
    rf"(?<=[A-Z.]){BREAK}(?=(?!\w*[a-z]){_WORD}(?: [JS]R\.?| II+)?(?:\s*$|[{BREAK}{GAP}]| AND |,"
    r"(?! T[EX])))"
    rf"|(?<=[a-z]){BREAK}(?=(?=\w[a-z]){_WORD}(?: and |, (?:an?|husband|wife) ))"
)
_LONE_ABOVE = re.compile(rf"\W*{_WORD}(?: [A-Z]\.?)?(?=[{BREAK}{GAP}])")
_CLOSING_COLON = re.compile(f":[{WRAP}{BREAK}{GAP}]")
# However short its line, a sentence goes on until a mark ends it.
_MID_SENTENCE = re.compile(
    rf"(?:(?<=[A-Za-z])|(?<= [A-Z]\.))(?:{BREAK}(?![^{BREAK}{GAP}{WRAP}:]{{0,36}}:)"
    rf"|{GAP}(?={_ONE},? (?:[a-z]|AND\b)))(?!(?i:lot|being)\b)"
)
_UNFINISHED = re.compile(
    rf"\b(?i:with|by|whereas|from)\b[^:{BREAK}{GAP}]*(?:[A-Za-z]| [A-Z]\.)[{BREAK}{GAP}]"
)
_LINE_END = re.compile(f"[{BREAK}{GAP}]")


def _drop_asides(passage: Script) -> Script:
    for aside, said in _ASIDES:
        passage = passage.sub(aside, said)
    return passage


def read_after(script: Script, at: int, role: str, wraps: bool = True) -> Clue | None:
    passage = script[at : at + _WINDOW]
    if wraps and ":" not in script.before(at, 3) and not script.lines.endswith(BREAK, 0, at):
        # In a sentence, a colon at the end of a line closes the name. On a form it closes a label.
        passage = passage.sub(_MID_SENTENCE, " ").sub(_CLOSING_COLON, GAP)
    if wraps:
        passage = passage.sub(_LONE_BELOW, " ")
        if lone := _LONE_ABOVE.match(passage.raw):
            raw = f"{lone[0]} {passage.raw[lone.end() + 1 :]}"
            passage = Script(raw, passage.spots)
    end = _LINE_END.search(passage.raw)
    passage = _drop_asides(passage[: end.start() if end else None])
    return _make_clue(script, at, passage, _FORWARDS.match(passage.raw), role)


def read_before(script: Script, at: int, role: str) -> Clue | None:
    passage = script[max(0, at - _WINDOW) : at].sub(_LONE_BELOW, " ")
    for line in _UNFINISHED.finditer(passage.raw):
        end = line.end()
        passage = Script(f"{passage.raw[: end - 1]} {passage.raw[end:]}", passage.spots)
    passage = _drop_asides(passage[passage.prose.rstrip().rfind("\n") + 1 :])
    match = _BACKWARDS.search(passage.flat)
    # "... and Tom Orr": whoever came first was not read, and may be the lead.
    earlier = passage.flat[: match.start()] if match else ""
    if re.search(
        r"(?i)(?<!\(s\))(?<!or)(?<!ors)(?<!ee)(?<!ff)(?<!er)(?<!,),? (?:and|&) $", earlier
    ):
        return None
    return _make_clue(script, max(0, at - 60), passage, match, role)


def _make_clue(
    script: Script, at: int, passage: Script, match: re.Match[str] | None, role: str
) -> Clue | None:
    name = match["name"].strip(" ,") if match else ""
    if not match or len(re.findall(r"\w{2,}", name)) < 2:
        return None
    telling = len(list_names(name)[0].split())
    clue = take(passage, *match.span("name"), name, role, telling)
    return clue._replace(words=script.flat[max(0, at - 40) : at + len(name) + 40].strip())


def list_names(row: str) -> list[str]:
    return re.split(rf"(?i),? and |, (?!{_FORM}|[js]r\b|i[iv]i?\b)", row)
