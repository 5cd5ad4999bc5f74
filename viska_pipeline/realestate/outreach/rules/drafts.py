"""What Viska may say by itself, and the lines that every first text and every email carry."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from string import Template
from zoneinfo import ZoneInfo

from rapidfuzz import fuzz

from viska_pipeline.realestate.outreach.rules.wording import simplify

MAX_CHARS = {"sms": 480, "email": 2000}
OPT_OUT_LINE = "Reply STOP to opt out."
_EMAIL_RULE = "\n\n--\n"
_TEXT_SIGNATURE = re.compile(rf"(?: - .{{1,80}}\.)? {re.escape(OPT_OUT_LINE)}$")
_NEAR_REPEAT = 80

_FORBIDDEN = {
    "names a price or a figure": (
        r"[\d$€£%]|\b(?:hundred|thousand|million|grand|dollars?|bucks|percent|figures"
        r"|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|mil|millones|dolares|cien(?:tos?)?"
        r"|(?:full|asking|market|top) (?:price|value)|(?:above|over) (?:asking|market))\b"
    ),
    "makes a commitment": (
        r"\b(?:guarantee\w*|promise\w*|(?:its|have|got) a deal|agreed?|accept\w*|booked|confirmed"
        r"|scheduled|see you|garantiz\w+|promet\w+|trato hecho|(?:comprar|pagar)(?:e|emos)"
        r"|(?:(?:i|we) (?:will|can|shall|would|could|are going to|am going to)|ill|well"
        r"|(?:im|were) going to) (?:\w+ )?(?:buy|purchase|pay|close|cover|offer|give|match|beat"
        r"|stop|save|sign|take|be there|come|meet|call|send|handle|waive))\b"
    ),
    "names a time": (
        r"\b(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight|noon|oclock|lunes"
        r"|martes|miercoles|jueves|viernes|sabado|domingo|manana"
        r"|this (?:morning|afternoon|evening|weekend))\b"
    ),
}
_LINK_OR_BLANK = re.compile(r"://|www\.|\w\.(?:com|net|org|io|ly|co|us)\b|@|[\[\]{}<>]", re.I)


def find_fault(text: str, channel: str, names: Iterable[str | None]) -> str | None:
    """Why a model's draft may not go out. `names` may hold figures: a street address, say."""
    if not any(character.isalpha() for character in text):
        return "is empty"
    if len(text) > MAX_CHARS[channel]:
        return "is too long"
    for name in filter(None, names):
        text = re.sub(re.escape(name), "it", text, flags=re.I)
    if _LINK_OR_BLANK.search(text):
        return "holds a link or an unfilled blank"
    words = simplify(text)
    return next((fault for fault, rule in _FORBIDDEN.items() if re.search(rule, words)), None)


def is_near_repeat(text: str, earlier: Iterable[str]) -> bool:
    words = _core(text)
    return any(
        max(fuzz.ratio(words, other), fuzz.token_sort_ratio(words, other)) >= _NEAR_REPEAT
        or (len(words) > 40 and words in other)
        for other in map(_core, earlier)
    )


def has_same_words(one: str, other: str) -> bool:
    return "".join(one.split()) == "".join(other.split())


def is_echo(sent: str, listed: str) -> bool:
    """The CRM reflows what it is given, and may add an opt-out line of its own."""
    return simplify(listed).replace(" .", "").startswith(_core(sent))


def _core(text: str) -> str:
    own = _TEXT_SIGNATURE.sub("", text.partition(_EMAIL_RULE)[0])
    return simplify(own).replace(" .", "")


def fill_templates(file: str, fields: Mapping[str, str]) -> list[str]:
    """The wordings of a template file, which lines of `---` part."""
    parts = re.split(r"^-{3,}\s*$", file, flags=re.M)
    return [Template(part.strip()).safe_substitute(fields) for part in parts if part.strip()]


def sign_text(body: str, sender: str, first: bool) -> str:
    if first and sender.lower() not in body.lower():
        body = f"{body} - {sender}."
    return f"{body} {OPT_OUT_LINE}" if first and OPT_OUT_LINE not in body else body


def sign_email(body: str, sender: str, postal_address: str) -> str:
    return (
        f"{body.partition(_EMAIL_RULE)[0]}{_EMAIL_RULE}{sender}\n{postal_address}\n"
        f"This is a solicitation to buy property. {OPT_OUT_LINE}"
    )


def offer_times(slots: Sequence[datetime], zone: ZoneInfo, spanish: bool) -> str:
    local = [slot.astimezone(zone) for slot in slots]
    if spanish:
        days = ("lun", "mar", "mié", "jue", "vie", "sáb", "dom")
        times = (f"{days[at.weekday()]} {at.day} a las {at:%-I:%M %p %Z}" for at in local)
        return f"¿Le viene bien {' o '.join(times)}?"
    return f"Would {' or '.join(f'{at:%a %b %-d at %-I:%M %p %Z}' for at in local)} work?"
