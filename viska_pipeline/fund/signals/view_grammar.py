"""The sentence shapes in which research states a view.

A sentence arrives with each instrument replaced by one mark. The shapes list who may be speaking
and which words may stand between speaker and verb. So "we do not upgrade" and "we would upgrade"
match nothing, and need no list of their own.
"""

import re

from viska_pipeline.fund.signals.money import MONEY
from viska_pipeline.fund.signals.ratings import RATINGS, SPELLINGS, STANCES

MARK = "\x01"

_GRADES = "|".join(
    re.sub("[ -]", "[ -]?", name)
    for name in sorted(RATINGS, key=len, reverse=True)
    if name not in STANCES and not name.endswith("star")
)
GRADE = rf"""["']?(?:{_GRADES}|OW|UW|EW|[OU]-PF)\b["']?"""
PARTS = {
    "GRADE": GRADE,
    "MONEY": MONEY,
    # An instrument or a list of them. The rating is of the company, not of "Apple suppliers".
    "NAMES": rf"(?:both )?{MARK}(?:(?:, ?|,? and | & |/){MARK})*",
    # "Unlike A, B is a Sell" and "we like A and B is a Sell" rate only B.
    "SUBJECTS": rf"(?:{MARK}(?:, {MARK})*,? and {MARK}(?! (?:is|was|remains|stays|has|gets)\b)"
    rf"|{MARK})",
    "WHOLE": (
        r"(?=$|[.,;:!)(|]| [-(|]| (?:to|from|at|on|after|as|and|but|with|following|given|because"
        r"|ahead|into|for|in|today|this|while|despite|here|now|since|due|by|over|amid|until|again"
        r"|through|via|against|based|heading|though|although|before)\b)"
    ),
    "SHARES": r"(?:(?:the )?(?:shares|stock) (?:of|in) |(?:our|its|their|the|my) "
    r"(?:rating|recommendation|stance|view) (?:on|for|of) )",
    "OWN": r"(?:(?:'s)? (?:shares|stock|rating))",
    "IT": r"(?:it|them|the (?:stock|shares|name|company)|shares|(?:our|the|my) "
    r"(?:rating|recommendation))",
    "HOLDS": r"(?:is (?:unchanged|based|predicated)|stands|remains|reflects|rests|implies|assumes)",
    "BY": r"(?: (?:by|at) (?-i:[A-Z][\w&.]*)(?: (?-i:[A-Z&][\w.]*)){0,3})?",
    "ASIDE": r"(?:,? (?:for us|today|this morning|here|now|again|up|down))*,?",
    "STEP": r"(?:,? (?:by )?(?:one|two|a) notch(?:es)?)?(?: (?:back|up|down))?",
    "TARGET": r"(?:(?:(?:12|twelve)[- ]?(?:month|m)|year-end|(?:Dec|FY)[- ]?\d+|20\d\d|new|revised"
    r"|DCF-based|SOTP-based|base-case|unchanged|higher|lower) )*"
    r"(?P<noun>price[- ]targets?|target price|price objective|fair value(?: estimate)?|PT|TP|PO"
    r"|target)\b",
    "UP": r"rais(?:e[sd]?|ing)|lift(?:s|ed|ing)?|increas(?:e[sd]?|ing)|boost(?:s|ed|ing)?"
    r"|hik(?:e[sd]?|ing)|bump(?:s|ed|ing)?|up(?:s|ped|ping)?|rises?|climbs?",
    "DOWN": r"cut(?:s|ting)?|lower(?:s|ed|ing)?|reduc(?:e[sd]?|ing)|trim(?:s|med|ming)?"
    r"|slash(?:es|ed|ing)?|drop(?:s|ped|ping)?|decreas(?:e[sd]?|ing)|falls?|declines?|down"
    r"|slips?",
    "MOVE": r"mov(?:e[sd]?|ing)|tak(?:es?|ing)|took|revis(?:e[sd]?|ing)|adjust(?:s|ed|ing)?"
    r"|chang(?:e[sd]?|ing)|nudg(?:e[sd]?|ing)|bring(?:s|ing)?|go(?:es|ing)?|set(?:s|ting)?",
    "KEEP": r"reiterat(?:e[sd]?|ing)|maintain(?:s|ed|ing)?|keep(?:s|ing)?|kept|retain(?:s|ed|ing)?"
    r"|(?:re)?affirm(?:s|ed|ing)?|(?:re-?)?initiat(?:e[sd]?|ing)|resum(?:e[sd]?|ing)|rat(?:e[sd]?)"
    r"|start(?:s|ed|ing)?|launch(?:es|ed|ing)?|assum(?:e[sd]?|ing)|begin|stick(?:ing)? with"
    r"|leav(?:e|ing)|ha(?:ve|s)"
    r"|(?:assign|repeat|confirm|recommend)(?:s|ed|ing)?|reinstat(?:e[sd]?|ing)",
    "BE": r"(?: (?:is|are|was|were|has been|have been|gets|got|goes|moves|comes))?"
    r"(?: (?:now|also|being|today))?",
}
PARTS["CHANGE"] = (
    r"(?:,? from (?:an? )?(?P<was>{GRADE}))?(?:,? to (?:an? )?(?P<rating>{GRADE})(?: rating)?"
    r"(?:,? \(?(?:from|was) (?:an? )?(?P<was2>{GRADE}))?)"
).format(**PARTS)
PARTS["OBJECT"] = r"(?: {SHARES}?(?P<who>{NAMES}){OWN}?| (?P<it>{IT}))".format(**PARTS)
PARTS["AMOUNT"] = (
    r"(?: (?:up|down|higher|lower|slightly|modestly|again))?"
    r"(?: by (?:[$€£]?[\d.]+%?|an? \w+)| [\d.]+%)?"
    r"(?:,? from (?P<from>{MONEY}))?,? to (?P<target>{MONEY})(?: (?:per|a) share)?"
    r"(?:,? \(?(?:up |down )?(?:from|was|vs\.?|prev\w*\.?|prior) (?P<from2>{MONEY}))?"
).format(**PARTS)


def _shape(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern.format(**PARTS), re.I)


# Shapes that begin with a verb, and so need a speaker before them.
SPOKEN = {
    "rating change": _shape(
        r"\b(?:double[- ])?(?P<verb>(?:up|down)grad(?:e[sd]?|ing))"
        r"(?:{OBJECT}?{STEP}{CHANGE}(?: on (?P<who3>{NAMES})(?=$|[.,;]))?"
        r"|(?= (?:{SHARES})?(?:both )?\x01| {IT})"
        r"(?: {SHARES}?(?P<who2>{NAMES}){OWN}?| (?P<it2>{IT})){WHOLE}(?! (?:to|from) ))"
    ),
    "rating move": _shape(
        r"\b(?P<verb>{UP}|{DOWN}|{MOVE}){OBJECT}?{STEP}{CHANGE}"
        r"(?: on (?P<who2>{NAMES}))?{WHOLE}"
    ),
    "rating kept": _shape(
        r"\b(?:{KEEP})(?: coverage)?(?: o[nf])?{OBJECT}?(?: (?:at|with|as|on))?"
        r"(?: (?:our|an?|its|their|my|the))? (?P<rating>{GRADE})"
        r"(?: (?:rating|recommendation|stance|call)s?)?"
        r"(?: (?:on|for|to) {SHARES}?(?:(?P<who2>{NAMES}){OWN}?|{IT}))?"
        r"{WHOLE}"
    ),
    "stance": _shape(
        r"\b(?:am|are|remain(?:ing)?|stay(?:ing)?|went|turn(?:ed|ing)?|become"
        r"|(?<=')(?:m|re))"
        r"(?: (?:still|now|also|very|more|firmly|increasingly|currently|going|staying|turning))*"
        r" (?P<rating>long|short|bullish|bearish|{GRADE})(?:[- ]rated)?"
        r"(?:(?: on| about)? {SHARES}?(?:(?P<who>{NAMES}){OWN}?|(?P<it>the (?:stock|shares|name)))"
        r"{WHOLE}|(?=[.,;]| with| and|$))"
    ),
    "target change": _shape(
        r"\b(?P<verb>{UP}|{DOWN}|{MOVE})(?: up| down)?(?: (?:our|the|its|their|my|his|her))?"
        r"(?: (?:estimates|forecasts|numbers) and(?: our)?)?"
        r"(?: (?P<who>{NAMES})(?:'s)?)? {TARGET}(?: (?:on|for) {SHARES}?"
        r"(?:(?P<who2>{NAMES}){OWN}?|{IT}))?(?:{AMOUNT}(?: (?:on|for) (?P<who3>{NAMES}){WHOLE})?"
        r"|{WHOLE}(?! (?:on|for|to|from|by) ))"
    ),
}

# Shapes that carry their own subject.
STATED = {
    "rating change": _shape(
        r"(?:(?P<who>{SUBJECTS}){OWN}?|\brating):?{BE} (?P<verb>(?:up|down)graded|raised|lifted|cut"
        r"|lowered|moves|moved|goes)(?:{BY}{STEP}{CHANGE}|(?<=graded){WHOLE}(?! (?:to|from) ))"
    ),
    "rating": _shape(
        r"(?P<who>{SUBJECTS}){OWN}?(?: (?:is|are|remains?|stays?)(?: still| now)?(?: rated)?"
        r"(?: an?| at| our)?|,? (?:rated|initiated at|reiterated at|maintained at|kept at))"
        r" (?P<rating>(?-i:(?=[\"']?[A-Z])){GRADE}"
        r"|(?<= a )(?:strong )?(?:buy|sell|hold|short)"
        r"|top pick)(?:[- ]rated| rating)?{WHOLE}"
    ),
    "rating label": _shape(
        r"(?P<who>{SUBJECTS})(?: ?[:(,]| -) ?(?:rated |rating:? )?"
        r"(?P<rating>(?-i:(?=[A-Z])){GRADE})"
        r"(?=$|[.,;)/|]| [-(|]| (?:rating|with|PT|TP|maintained|reiterated)\b)"
    ),
    "rated name": _shape(r"\b(?P<rating>{GRADE})-rated (?P<who>\x01)"),
    "rating field": _shape(
        r"\b(?:rating|recommendation)(?: (?:on|for) (?P<who>{NAMES}))?"
        r"(?: ?:| is| remains| stays)(?: unchanged)?(?: at)? (?P<rating>{GRADE})"
        r"(?: \((?:from|was|previously) (?P<was>{GRADE}))?"
    ),
    "our rating": _shape(
        r"\b(?:our|my) (?P<rating>{GRADE}) (?:rating|recommendation)"
        r" (?:on|for) (?P<who>{NAMES}) {HOLDS}"
    ),
    "top pick": _shape(
        r"\b(?:our|my) (?P<rating>top pick)(?: in [\w -]{{1,30}}?)?"
        r" (?:is|remains) (?P<who>\x01){WHOLE}"
    ),
    "rating list": _shape(
        r"^\W*(?:(?P<verb>upgrade|downgrade)s?|initiations?|(?:starting|initiating|new) coverage):"
        r" (?P<who>{NAMES})(?:{CHANGE}| at (?P<rating2>{GRADE})){WHOLE}"
    ),
    "exit": _shape(
        r"\b(?:we|I) (?:have )?(?:sold|exited) (?:our|my) (?:whole|entire) "
        r"(?:stake|position|holding) in (?P<who>{NAMES}){WHOLE}"
    ),
    "call": _shape(r"^\W*(?P<rating>buy|sell|short) (?P<who>{NAMES}){WHOLE}"),
    "target change": _shape(
        r"(?:(?P<who>{SUBJECTS})(?:'s|:)? )?\b{TARGET}(?: (?:on|for) (?P<who2>{NAMES}))?{BE}"
        r"(?: (?P<verb>{UP}|{DOWN}|{MOVE}))?{AMOUNT}"
    ),
    "target": _shape(
        r"(?:(?P<who>{SUBJECTS})(?:'s)? )?\b{TARGET}(?: (?:on|for) (?P<who2>{NAMES}))?"
        r"(?: ?:| of| is| remains| stays)?(?: unchanged| now)?(?: at)? (?P<target>{MONEY})"
        r"(?:,? \(?(?:up |down )?(?:from|was|prev\w*\.?|prior) (?P<from>{MONEY}))?"
        r"(?: (?:on|for) (?P<who3>{NAMES}){WHOLE})?"
    ),
    "target first": _shape(
        r"(?<![\w.,$])(?=[$€£]|US|EUR|CHF)(?P<target>{MONEY}) {TARGET}"
        r"(?: (?:on|for) (?P<who>{NAMES})(?:{WHOLE}|(?= {HOLDS})))?"
    ),
}

# "We upgrade A to Buy and B to Hold": the verb is not said again.
_ALSO_RATED = _shape(r"\)?,?(?: and)? (?P<who>{NAMES}){CHANGE}")
_ALSO_HELD = _shape(
    r",? (?:and|but) (?P<rating>long|short|bullish|bearish|overweight|underweight|neutral)"
    r"(?: on)? (?P<who>{NAMES}){WHOLE}"
)
_ALSO_KEPT = _shape(
    r",? and (?:(?P<who>{NAMES})(?: at)? (?P<rating>{GRADE}){WHOLE}"
    r"|(?:our |an? )?(?P<rating2>{GRADE})(?: rating)? on (?P<who2>{NAMES}){WHOLE})"
)
_ALSO_TARGET = _shape(r"\)?,?(?: and)?(?: on| for)? (?P<who>{NAMES})(?:'s)?{AMOUNT}")
CONTINUATIONS = dict.fromkeys(("rating change", "rating move", "rating list"), _ALSO_RATED)
CONTINUATIONS |= {"rating kept": _ALSO_KEPT, "stance": _ALSO_HELD, "target change": _ALSO_TARGET}
# The rest of a rating change, when other words stand between: "a Hold for us, down from Buy".
LATE_PRIOR = _shape(r"{ASIDE}[ (]+\b(?:from|was|previously) (?:an? )?(?P<was>{GRADE})")
LATE_RATING = _shape(
    r"(?: \(|(?:, an? [a-z -]{{3,40}},|{ASIDE}) to )(?P<rating>(?-i:(?=[A-Z])){GRADE}){WHOLE}"
)
# Any other word before "price target" says whose or what it is: "the gold price target".
BEFORE_TARGET = _shape(
    r"(?:^|[^\w\s]|'s|\b(?:our|my|the|an?|its|their|his|her|and|with|announces|sets"
    r"|{KEEP}|{GRADE}|\d+)) ?$"
)
# "A Buy rating and a $250 target on A": the second shape names the subject of both.
SHARED = re.compile(r",? (?:and|with)(?: an?| our| its)? |, ")
THEIRS = re.compile(r"(?:[A-Z][\w&]+'s?|\b(?:[Ii]ts|[Tt]heir|[Hh]is|[Hh]er)) $")

_ASIDES = (
    r"(?: (?:are|am|have|also|now|today|therefore|thus|hereby|again|still|accordingly|finally"
    r"|just|formally|modestly|slightly|nonetheless|instead|then|do|continue to|decided to))*"
)
WE = re.compile(rf"(?:\b(?:we|I)(?:'re|'m|'ve|')?{_ASIDES}|\b(?:us|me) to) ?$", re.I)
NOBODY = re.compile(r"(?:^[\W\d]*|[:;|(] ?| - |\x01,? )$")
CARRIED_ON = re.compile(rf"(?:,|\band|\bbut|\bwhile){_ASIDES} $", re.I)
# "We cut our estimates and downgrade": the first verb's speaker is the second's too.
WE_AND = re.compile(
    r"\b(?:[Ww]e|I)\b(?! (?:think|believe|see|expect|hear|note|saw|watch))[^;:]*?"
    rf"(?: and{_ASIDES} |, )$"
)
SOMEBODY = re.compile(
    r"(?:\b[A-Z][\w&.]+|\b[Aa]nalysts?|\bbrokers?|\bbanks?|\x01)"
    r"(?: (?:has|have|just|also|today|yesterday))* $"
)
UP, DOWN = _shape(r"upgrad\w+|{UP}"), _shape(r"downgrad\w+|{DOWN}")

# Anywhere in the sentence, these make it a supposition, old news or a credit rating.
NOT_A_VIEW = re.compile(
    r"\?\W*$|\b(?:if|unless|whether|suppose|imagine|hypothetical\w*|were we|had we"
    r"|should (?:the|we)|rumou?r\w*|den(?:y|ies|ied)|not true|untrue|false"
    r"|incorrect\w*|erroneous\w*|mistaken\w*"
    r"|(?:bull|bear|blue.sky|upside|downside)[- ](?:case|scenario)|Moody's|Fitch|S&P(?! 500)"
    r"|according to consensus|credit rating|junk|investment.grade)\b",
    re.I,
)
PAST = re.compile(
    r"\b(?:last (?:year|quarter|month|spring|summer|autumn|fall|winter|time)|ago|back in|used to"
    r"|at the time|originally|(?:when|since|after|before) (?:we|I)|(?:we|I) (?:had|once|previously)"
    r"|in (?:early |late |mid-)?(?:20\d\d|January|February|March|April|May|June|July|August"
    r"|September|October|November|December)|on [\w ,]{5,14} 20\d\d)\b",
    re.I,
)
# Before a shape in its own clause, these deny it or only suppose it.
DOUBT = re.compile(
    r"n't\b|\b(?:not|no|never|neither|nor|nobody|none|without|hardly|would|could|may|might|will"
    r"|should|expect\w*|doubt\w*|rather than|instead of|previous\w*|prior|old|former\w*|earlier"
    r"|unlikely|hard to|tempt\w+|wrong|myth)\b",
    re.I,
)
# These give a shape that has no speaker of its own to somebody who is not an analyst, or retire it.
HEARSAY = re.compile(
    r"\b(?:consensus|(?:the|wall) street|average|median|some|many|others|withdr\w+|remov\w+"
    r"|suspend\w*|drop\w*|management|claims?|says?|argues?|insists?"
    r"|tells?|told|said|heard|thinks|believes|calls|calling|mean|analysts(?=')|reckons?"
    r"|(?<!we )(?<!I )(?:think|believe)|bulls|bears|idea|notion|everyone|everybody)\b",
    re.I,
)
CLAUSE = re.compile(r"[;:]|, | - |\b(?:but|while|whereas|although|though|so|and we|and I)\b", re.I)

# Every shape holds one of these words, so other sentences need not be tried.
_EXITS = (f"{a} {b}" for a in ("whole", "entire") for b in ("stake", "position", "holding"))
STEMS = ("upgrad", "downgrad", *_EXITS)
TARGET_WORDS = ("target", "targets", "objective", "fair value", "pt", "tp", "po")
RATING_WORDS = (*SPELLINGS, *(name.lower().replace("-", " ") for name in RATINGS))
# A rating in lower case, in a sentence with no instrument, needs one of these as well.
SPEAKS = re.compile(r"\b(?:we|i|rating|recommendation)\b")
AFTER_RATING = _shape(
    r"{WHOLE}|\W*(?:rat|recommendation|stance|call|about|the |shares|both|is |remains)"
)
