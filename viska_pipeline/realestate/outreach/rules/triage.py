"""Whether a reply is answered by Viska or put before a human."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, Field

from viska_pipeline.realestate.outreach.rules.stance import CLEAR, Stance

# Past this many in a day, the other side is probably a machine too.
MAX_ANSWERS_A_DAY = 4

REASONS = {
    "legal": "a legal threat or question",
    "anger": "they are angry",
    "offer": "they are talking about an offer",
    "price": "they are talking about price",
    "unclear": "it may be an opt-out",
    "opt_out": "the model read it as an opt-out",
    "wrong_number": "the model read it as a wrong number",
    "accepts_time": "they named a time to talk or meet",
    "other": "it fits no known intent",
}


class Reading(BaseModel):
    """A language model's view of a reply."""

    intent: Literal[
        "interested",
        "question",
        "wants_call",
        "accepts_time",
        "not_now",
        "not_interested",
        "price",
        "offer",
        "anger",
        "legal",
        "wrong_number",
        "opt_out",
        "other",
    ]
    motivation: Literal["high", "medium", "low", "unknown"]
    confidence: float = Field(ge=0, le=1)
    spanish: bool
    reply: str


@dataclass(frozen=True)
class Decision:
    handling: Literal[
        "answered", "escalated", "opted_out", "wrong_number", "declined", "superseded"
    ]
    reason: str = ""
    reading: Reading | None = None
    held: bool = False


def holds(taken_as: Stance, reading: Reading | None, min_confidence: float) -> bool:
    """Whether the operator must say what was meant. The model never bars, nor clears a sign."""
    intent = reading.intent if reading else None
    if taken_as == "doubtful" or intent in ("opt_out", "wrong_number", "anger", "legal"):
        return True
    if taken_as in CLEAR:
        return taken_as == "willing" and intent == "not_interested"
    is_sure = reading is not None and reading.confidence >= min_confidence
    return not is_sure or intent in ("not_interested", "other")


def decide(reading: Reading, min_confidence: float, answers_today: int) -> Decision:
    """For a reply in which the rules found nothing. An answer has yet to pass its own checks."""
    intent = reading.intent
    if reading.confidence < min_confidence:
        return Decision("escalated", "the model is unsure what they mean", reading)
    if intent in REASONS:
        return Decision("escalated", REASONS[intent], reading)
    if reading.motivation == "high":
        return Decision("escalated", "they sound highly motivated", reading)
    if intent == "not_interested":
        return Decision("declined", "not interested", reading)
    if answers_today >= MAX_ANSWERS_A_DAY:
        return Decision("escalated", f"{answers_today} automatic answers today already", reading)
    return Decision("answered", "", reading)
