"""Judges comments with the language model. One that it cannot judge costs no other its verdict."""

from collections.abc import Sequence

from pydantic import BaseModel

from viska_pipeline.core.faults import Refused, Transient
from viska_pipeline.core.monitoring.redact import plain
from viska_pipeline.core.vendors.llm import Llm, Prompt
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.realestate.community.rules import Comment, Judgement, Verdict
from viska_pipeline.realestate.community.settings import SIGNALS_KIND

_PROMPT = Prompt("jv_gatekeeper", Payer("realestate", SIGNALS_KIND))
_BATCH = 20


class _Entry(BaseModel):
    number: int
    verdict: Verdict
    reason: str


class _Verdicts(BaseModel):
    verdicts: list[_Entry]


def ask(llm: Llm, comments: Sequence[Comment], *, patient: bool) -> dict[Comment, Judgement]:
    """The verdicts that the model gave. While `patient`, an outage is raised for a later retry."""
    judged: dict[Comment, Judgement] = {}
    for start in range(0, len(comments), _BATCH):
        batch = comments[start : start + _BATCH]
        try:
            judged |= _ask_once(llm, batch)
            for comment in batch if len(batch) > 1 else ():
                if comment not in judged:
                    judged |= _ask_once(llm, [comment])
        except Transient:
            if patient:
                raise
    return judged


def _ask_once(llm: Llm, batch: Sequence[Comment]) -> dict[Comment, Judgement]:
    numbered = dict(enumerate(batch, 1))
    data = {"comments": [{"number": n, "text": each.text} for n, each in numbered.items()]}
    try:
        entries = llm.ask(_PROMPT, data, _Verdicts).verdicts
    except Refused:
        return {}
    return {
        numbered[entry.number]: Judgement(entry.verdict, plain(entry.reason)[:300], "model")
        for entry in entries
        if entry.number in numbered and entry.reason.strip()
    }
