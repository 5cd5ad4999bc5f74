"""How the world's research prints a call: the labels of its boxes, and its stock phrases."""

import re
from typing import NamedTuple

from viska_pipeline.fund.signals.money import CURRENCY, MONEY
from viska_pipeline.fund.signals.view_grammar import GRADE, MARK, PARTS


class Claim(NamedTuple):
    """One place that gives the rating or the target. `way` says how, and so how far to trust it."""

    way: str
    value: str
    span: tuple[int, int]
    move: int = 0
    prior: str | None = None
    prior_span: tuple[int, int] | None = None


_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?"
_PARTS = PARTS | {
    "CURRENCY": CURRENCY,
    "MARK": MARK,
    "GRADE": rf"(?:(?:high[- ])?conviction |speculative |trading |moderate )?{GRADE}",
    "MONEY": MONEY,
    "MONTH": _MONTH,
    "OLD": r"(?:previous(?:ly)?|prev\b\.?|prior|old|earlier|former(?:ly)?|was|from|last|before)",
    "ARROW": r"(?:→|->|=>|>>?|to)",
    "HORIZON": r"(?:(?:\d{1,2} ?(?:-|to) ?)?(?:\d{1,2}|twelve|six|one|two)[- ]?"
    rf"(?:months?|mths?|mos?|m|years?|yrs?|y)|{_MONTH}[- ']{{0,2}}(?:20)?\d\dE?"
    r"|(?:YE|FY|CY|end[- ]|year[- ]end )(?:20)?\d\dE?)\b",
    "RATING": r"(?:ratings?|recommendations?|reco?(?:/view)?\b\.?|opinion|(?:investment|stock|our) "
    r"(?:view|call|stance|decision)|call|verdict|action)",
    "NOUN": r"(?P<noun>(?:share )?price[- ](?:target|obj(?:ective)?)"
    r"|target[- ](?:share |stock )?price"
    r"|(?:fair|intrinsic) (?:value|price)(?: estimate)?|target value|implied (?:share )?price"
    r"|(?-i:PT|TP|PO|FV|FVE)|target|tgt)\b(?:(?<=obj)\.)?",
    "STATUS": rf"(?:{PARTS['KEEP']}|(?:up|down)grad\w+|initiation|unchanged|no change|remains?"
    r"|stays?)",
}
_PARTS["ABOUT"] = (
    r"(?: ?(?:\([^()]{{1,28}}\)|[-,]? ?{HORIZON}|(?:in )?{CURRENCY}(?! ?\d)|/ ?sh\w*|per share"
    r"|\(?(?:new|current|revised)\)?))*"
).format(**_PARTS)


def _shape(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.format(**_PARTS), re.I)


HORIZON = _shape(r"(?<![\w.,]){HORIZON}")
HORIZON_LABEL = _shape(r"(?:(?:time|investment|target) )?(?:horizon|frame|period):?")
ANY_GRADE = _shape(r"(?<![\w-]){GRADE}(?![-/]\w{{3}})")

# Whose rating or target it is, when it is not the note's own of these shares.
FOREIGN = _shape(
    r"\b(?:industry|sector|country|credit|debt|bond|esg|risk|consensus|cons|street|mean|median"
    r"|average|avg|analysts|brokers?|five[- ]year|5[- ]?y\w*|short[- ]term|technical|histor\w+|rank"
    r"|volatility|moat|uncertainty|outlook|sentiment|momentum|insiders?|bull|bear|upside|downside"
    r"|high|low|best|worst|s&p|moody's|fitch|index|peers?|revenues?|sales|margin|eps|ebitda"
    r"|dividend|quality|valuation|impact|earnings|thesis|quantitative)\b|(?:price|cmp) /|\(%\)"
)
OLD = _shape(r"\b{OLD}(?![a-z])")
NEW = _shape(r"\b(?:new|cur(?:r|rent)?|revised|now|to)\b")
OLD_LABEL = _shape(
    r"\W*(?:(?P<verb>(?:up|down)grad\w+|{UP}|{DOWN}|{MOVE})(?: [-+]?[\d.]+%)? )?{OLD}{ABOUT}[ :]*"
    r"(?P<value>(?<=[ :]).*)?"
)
# After a label, these leave its value to the next cell.
KEPT = _shape(r"\W*{STATUS}\W*|/ \D*")
METHOD_LABEL = _shape(
    r"\b(?:DCF|DDM|relative|multiples?|comps|comparables?|fair|intrinsic|implied|fve?)\b"
)

RATING_LABEL = _shape(
    r"(?P<before>(?:[\w&.'/-]+ ){{0,3}}?)\b{RATING}(?P<after>(?: ?\([^()]{{1,24}}\))?"
    r"(?: for (?:[\w-]+ ){{0,2}}?\d{{4}})?)(?: ?[:=-]+ ?| |$)(?:is )?"
)
TARGET_LABEL = _shape(
    r"(?P<before>(?:[\w&.'/-]+ ){{0,3}}?)\b{NOUN}(?P<after>{ABOUT})(?: ?[:=@]+ ?| - | |$)"
)
# A rating as a box gives it: `Buy`, `2-Buy`, `Upgrade to Buy`, `Hold → Buy`, `BUY (from HOLD)`.
RATING_VALUE = _shape(
    r"\W*(?:(?P<verb>{STATUS})(?: coverage)?(?: at| with| to)?\W+)?"
    r"(?:(?:from )?(?P<was>{GRADE}) ?{ARROW} ?)?(?:\d ?[-/] ?)?(?P<value>{GRADE})"
    r"(?: ?\(\w{{1,2}}\))?"
    r"(?: \((?P<was3>{GRADE})\)|[ ,(-]*(?P<verb2>{STATUS})?[ ,(]*(?:{OLD}[ :]+(?P<was2>{GRADE}))?)?"
)
_PER_SHARE = r"(?: ?(?:per|an?|/) ?(?:diluted |ordinary )?(?:share|sh|unit|ADS|ADR)\b|/-)?"
_FROM = _PER_SHARE + (
    r"(?: \([-+]?[\d.]+%(?: \w+side)?\))?"
    r"(?:[ ,(]*(?:(?:up|down|{UP}|{DOWN}|revised) )?(?:from (?:our |the )?)?{OLD}"
    r"(?: (?:TP|PT|target price|price target|target))?(?: of| at)?[ :]+(?P<was2>{MONEY})"
    r"(?! (?:current|today|at|clos))"
    r"|[ ,(]+(?:(?:vs\.?|versus|against) )?(?P<was3>{MONEY})"
    + _PER_SHARE
    + r" (?:earlier|previous|prior|before))?"
)
# Much of Europe prints the earlier figure in brackets after the new one.
_BRACKETED = r"(?: ?(?:[↑↓] ?|\((?!20\d\d\)|\d\)))(?P<was4>{MONEY})(?:\)|$))?"
TARGET_VALUE = _shape(
    r"(?:base(?: case)?)?[^\w$€£¥₹₩]*(?:(?:from )?(?P<was>{MONEY}) ?{ARROW} ?)?(?P<value>{MONEY})"
    r"(?!/\d| ?- ?{CURRENCY}?\d+(?![\d.]*%)| (?:months?|years?|{MONTH})\b)" + _FROM + _BRACKETED
)
# What else may share a line with a rating that has no label.
BESIDE_RATING = _shape(
    r"{NOUN}|{STATUS}|{HORIZON}|{MONTH} \d+|{MONEY}|\b(?:price|cmp|rating|rated|upside|downside"
    r"|(?:high|medium|low) risk|coverage|equity|nyse|nasdaq|us|inc|corp|ltd|plc|of|with|a)\b|[\W\d]"
)

_RATED = r"(?P<value>{GRADE}|(?<= a )long|(?<= a )short)"
_WAS = r"(?:[- ](?:rating|recommendation|call))?(?:[ ,(]+{OLD}[ :]+(?:an? )?(?P<was2>{GRADE}))?"
_ENDS = r"(?=$|[^\w\s-]| [^\w\s]| (?:rating|recommendation|call|stance)|{WHOLE}|(?-i:(?<=[A-Z]) ))"
_IT = r"(?: (?:on |of )?(?:shares of )?(?:{MARK}(?:'s)?(?: shares| stock)?|{IT}))?"
RATING_PHRASES = (
    _shape(
        r"\b(?P<verb>(?:up|down)grad\w+|{UP}|{DOWN}|{MOVE})" + _IT + _IT + r"(?: from (?:an? )?"
        r"(?P<was>{GRADE}))?,? to (?:an? )?" + _RATED + _ENDS + _WAS
    ),
    _shape(
        r"\b(?:{KEEP}|issu\w+|recommending|giv\w+|deserves?|warrants?|merits?|earns|remains?|stay"
        r"|continue with|arrive at|suggests?)(?: (?:our )?coverage)?"
        + _IT
        + r"(?: (?:at|with|as|to))?"
        r"(?: (?:our|an?|the|my))?(?: [a-z-]+(?= (?-i:[A-Z]{{3}})))? " + _RATED + _ENDS + _WAS
    ),
    _shape(
        r"\b(?:our|my|an?) "
        + _RATED
        + r"(?: \(\w{{1,2}}\))?[- ](?:rating|recommendation|call)\b"
        + _WAS
    ),
    _shape(
        r"\b(?:rating|recommendation)"
        + _IT
        + r" (?:of|is|to|remains|stays|(?:maintained|unchanged) at)"
        r"(?: an?| to)? " + _RATED + _ENDS + _WAS
    ),
    _shape(
        r"\b(?P<value>{GRADE})(?:[- ]rated {MARK}| (?:maintained|reiterated|retained|confirmed)\b)"
    ),
    _shape(
        r"(?:^|[;:] | - )(?P<value>(?-i:(?=[A-Z])){GRADE})"
        r"(?:\.?$| with an? (?=.{{0,30}}(?:TP|target)))"
    ),
)
TARGET_PHRASES = (
    _shape(
        r"(?:\b(?P<verb>{UP}|{DOWN})(?: (?!and\b|but\b|{KEEP})[\w'{MARK}/-]+){{0,4}}? )?"
        r"\b{NOUN}{ABOUT}(?: (?:on|for) (?:[a-z]+-[a-z]+ )?(?:{MARK}|{IT}))?{BE}"
        r"(?: (?P<verb2>{UP}|{DOWN})| {MOVE}| {STATUS}| slightly)*"
        r"(?: by (?:c\.|~|about |around )? ?(?:[\d.]+%|{MONEY})| [\d.]+(?:%|c|cps))?"
        r"(?: from (?P<was>{MONEY})(?: per share)?,?)?"
        r"(?: of| to| at| ?[:=@]|(?<=is)|(?<=remains)|(?= {CURRENCY})) ?(?P<value>{MONEY})"
        r"(?! ?(?:-|to) ?{CURRENCY}?\d)" + _FROM + _BRACKETED
    ),
    _shape(
        r"(?<![\w.,$])(?={CURRENCY}|\d+p)(?P<value>{MONEY})(?:/sh\w*| per share)?(?: {HORIZON})?"
        r"(?: \w+-based)? {NOUN}" + _FROM
    ),
)
METHOD = _shape(r"[\w/-]+[- ](?:based|derived)|{HORIZON}|\b(?:SOTP|DDM|RNAV|CMP|WACC)\b|{CURRENCY}")
ELSEWHERE = _shape(
    r"(?:[- ](?:rating|recommendation|call))? (?:on|for|to) (?:shares of )?"
    r"(?-i:(?=[A-Z\x01]))"
)
