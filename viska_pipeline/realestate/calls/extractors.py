"""The two readings of a call. Each has its own prompt and shape, and is given only the words."""

from collections.abc import Iterator, Sequence
from typing import Generic, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field, create_model

from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.vendors.llm import Prompt
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.realestate.calls.requests import Condition
from viska_pipeline.realestate.calls.rules import speech
from viska_pipeline.realestate.calls.settings import CALL_EXT, DOMAIN

V = TypeVar("V")

# Each field of the coach, with what doing it well looks like.
SKILLS = {
    "introduction": "Say who you are and why you are calling",
    "permission": "Ask whether this is a good time",
    "identity_check": "Confirm that you have the owner",
    "agenda": "Say how the call will go",
    "rapport": "Pick up on something personal that they said",
    "tone": "Stay calm and courteous",
    "plain_language": "Leave out the jargon",
    "open_questions": "Ask questions that a yes cannot answer",
    "follow_up_questions": "Ask about the answer before moving on",
    "listening": "Let them finish, and use what they said",
    "talk_share": "Talk less than the seller",
    "mirroring": "Repeat their key words to draw out more",
    "empathy": "Name the feeling before the facts",
    "summarising": "Say back what you heard",
    "motivation_discovery": "Find out why they would sell",
    "consequence_discovery": "Ask what happens if they do not sell",
    "condition_discovery": "Walk through the roof, foundation and systems",
    "timeline_discovery": "Ask when they need it done",
    "price_discovery": "Get their number first",
    "debt_discovery": "Ask what is owed on the house",
    "occupancy_discovery": "Ask who lives there",
    "decision_makers": "Find out who else must agree",
    "alternatives": "Ask what else they have tried or considered",
    "credibility": "Explain how you buy, with something that they can check",
    "objection_handling": "Explore an objection before answering it",
    "price_framing": "Tie your number to repairs and sales",
    "honesty": "Promise only what you can do, and apply no pressure",
    "respect_for_no": "Take a refusal or an opt-out at once",
    "closing_ask": "Ask for the appointment",
    "next_step": "End with a time and who does what",
}


class Said(BaseModel, Generic[V]):
    value: V
    note: str = Field("", description="One short sentence.")
    quote: str = Field(description="The exact words of one speaker that show it.")


class Deal(BaseModel):
    motivation: Said[Literal["high", "medium", "low", "none"]] | None = None
    condition: Said[Condition] | None = None
    timeline: Said[Literal["30 days", "90 days", "6 months", "later"]] | None = None
    price: Said[int] | None = Field(None, description="What the seller wants, in dollars.")
    opt_out: Said[bool] | None = None
    wrong_number: Said[bool] | None = None


class Rated(Said[Literal["strong", "adequate", "weak"]]):
    pass


Coaching: type[BaseModel] = create_model(
    "Coaching",
    **{name: (Rated | None, Field(None, description=aim)) for name, aim in SKILLS.items()},  # type: ignore[call-overload]
)


class Extractor(NamedTuple):
    prompt: Prompt
    shape: type[BaseModel]
    counter: str


EXTRACTORS = {
    "deal": Extractor(Prompt("call_deal", Payer(DOMAIN, CALL_EXT), 800), Deal, "calls_extracted"),
    "coach": Extractor(
        Prompt("call_coach", Payer(DOMAIN, CALL_EXT), 4000), Coaching, "calls_coached"
    ),
}


class Finding(NamedTuple):
    field: str
    value: str
    note: str
    quote: str | None
    """None when the transcript does not bear it out."""


def check_findings(answer: BaseModel, turns: Sequence[speech.Turn]) -> Iterator[Finding]:
    """The deal must rest on the seller's words, not on what the operator suggested."""
    if isinstance(answer, Deal):
        turns = [turn for turn in turns if turn.role != "operator"]
    for field, said in answer:
        if said and said.value is not False:
            quote = speech.find_quote(said.quote, turns)
            if field == "price" and quote and not speech.bears_out_price(said.value, quote):
                quote = None
            yield Finding(field, str(said.value).lower(), plain(said.note)[:500], quote)
