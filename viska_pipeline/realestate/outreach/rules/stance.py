"""Where a reply leaves its writer. Rules bar or clear only what is plain; the rest is a doubt."""

import re
from typing import Literal

from viska_pipeline.realestate.outreach.rules import wording
from viska_pipeline.realestate.outreach.rules.wording import any_of, as_meant

Stance = Literal["opt_out", "wrong_number", "decline", "willing", "doubtful", "unread"]
"""`doubtful` has a sign of a refusal, and only the operator can clear it. `unread` has no sign
either way, so a language model can."""
CLEAR = ("decline", "willing")

_MONEY = r"\$|\d{2,4} ?k|\d{2,3} \. \d{3}|\d{6,7}|\d+ (?:thousand|grand|mil|million)"
_WILLING = any_of(
    _MONEY,
    r"how much|cuanto|(?:whats?|what is|hear) (?:your|the) (?:best |cash )?(?:offer|price)",
    r"(?:make|send|give|e ?mail|text|shoot)(?: me| us)? (?:an?|your|the) (?:\w+ )?offer",
    r"(?:would|will|can|could|are) you (?:pay|paying|give|offer|offering)",
    r"(?:want|like|love|ready|willing|need|looking|open|happy|id|would|will|might|may|ill)"
    r"(?: to)? (?:sell|selling|consider)|(?:thinking|thought) (?:of|about) selling",
    r"for sale|inte?re?sted|open to|depends|lets (?:talk|meet|do it)|tell me more",
    r"(?:call|text|e ?mail) me|give me a call|send (?:me )?(?:the |more )?(?:details|info\w*)",
    r"(?:come|stop|swing) (?:by|over|see)|take a look|(?:\w+day|tomorrow|\d\w*|that) works",
    r"me interesa|(?:quiero|queremos|quisiera) vender|en venta|llameme|llamame|hableme",
)
_YES = re.compile(
    r"(?:\. )?(?:(?:yes|yeah?|yep|yup|sure|maybe|possibly|perhaps|absolutely|si|claro|tal vez"
    r"|sounds good) (?:(?:\.|please|i|we|am|are|do|would|sir|maam|thanks|que|por favor) )*)+"
)
_NEGATION = any_of(
    r"no+|not|nope|never|none|nothing|nobody|zero|dont|doesnt|didnt|wont|wouldnt|cant|cannot"
    r"|isnt|arent|aint|nunca|jamas|ni|nada|nadie"
)
# What somebody who will sell puts beside a "don't": a condition, or whom and when to leave out.
_TERMS = any_of(
    r"unless|otherwise|except|instead|until|only|but (?:yes|i|we|you can)|a menos que|mejor|solo",
    r"if (?:you (?:cant|cannot|arent|wont|are not|can)|youre|its|it is|the|your|that)|si no",
    r"tenants?|renters?|inquilinos?|neighbou?rs?|lowball\w*|low ball\w*|serious|closing|showing",
    r"my other (?:number|cell|phone)|deed|title|probate|bankruptcy|liens?|mortgage",
    r"appointment|reschedule|(?:mon|tues|wednes|thurs|fri|satur|sun)day|cita",
)
_ONGOING = any_of(r"again|one more time|any ?more")
# Far wider than the rules that bar: all that it costs is a look by the operator.
_HOSTILE = any_of(
    r"out|off|lose|loose|forget|end|cease|leave|quit|rid|shove|stick it|hell|die|suck\w*|screw",
    r"f|fu|stfu|gtfo|ass|piss\w*|creep\w*|parasites?|leech\w*|scum\w*|los(?:er|ers)|disgust\w*",
    r"trespass\w*|shoot(?! me)|guns?|cops|sheriff|complaint|registry|dnc|bye|goodbye|wrong",
    r"(?:my|this|our) (?:\w+ )?(?:number|info\w*)|passed|died|dead|deceased|minor|freezes|fly",
    r"ching\w+|pendej\w+|verga|puta|mierda|carajo|vete|vaya\w*|equivoc\w+|fallecio|numero",
)
_HOSTILE_SIGNS = re.compile("[👎😡🤬😠📵💩]")
_REACTION = re.compile(r'(?:Liked|Loved|Laughed at|Emphasized|Questioned) ["“][^"“”]*["”]')


def _affirms(words: str) -> bool:
    """Some clause says that they would sell or talk, and nothing before it there denies that."""
    found = ((clause, _WILLING.search(clause)) for clause in words.split(" . "))
    return bool(re.search(_MONEY, words)) or any(
        cue and not _NEGATION.search(clause[: cue.start()]) and not _ONGOING.search(clause)
        for clause, cue in found
    )


def is_mixed(text: str) -> bool:
    """Beside whatever it refuses, it has words of somebody who may yet sell."""
    words = as_meant(text)
    return _affirms(words) or bool(_TERMS.search(words))


def has_a_sign(text: str) -> bool:
    """Of a refusal, however faint."""
    words = as_meant(text)
    return bool(
        wording.may_refuse(text)
        or _NEGATION.search(words)
        or _HOSTILE.search(words)
        or _HOSTILE_SIGNS.search(text)
    )


def read(subject: str, body: str) -> Stance:
    # A reaction quotes Viska's words, which say nothing of theirs.
    if _REACTION.fullmatch(body):
        return "unread"
    if wording.revokes(subject, body):
        return "doubtful" if is_mixed(body) and not wording.opens_with_stop(body) else "opt_out"
    if wording.is_wrong_number(body):
        return "doubtful" if is_mixed(body) else "wrong_number"
    # A subject of their own may refuse, whatever the body says.
    if not subject.lower().startswith("re:") and wording.may_refuse(subject):
        return "doubtful"
    if wording.is_a_plain_no(body):
        return "decline"
    if has_a_sign(body):
        return "doubtful"
    words = as_meant(body)
    return "willing" if _YES.fullmatch(f"{words} ") or _affirms(words) else "unread"
