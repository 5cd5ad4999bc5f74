from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.realestate.calls.rules import speech
from viska_pipeline.realestate.outreach.rules import stance
from viska_pipeline.realestate.outreach.rules.email_text import read_reply

LINES = Path(__file__).with_name("opt_outs.txt").read_text().splitlines()
OPT_OUTS = [read_reply(line.replace("\\n", "\n")) for line in LINES]

STANCES = {
    "opt_out": ("OUT", "out 2", "Stop4", "STOPx", "endend", "quit2stop", "STOP. Unless 1 mil"),
    "wrong_number": ("Wrong person", "número equivocado"),
    "decline": ("No thank you", "Not for sale.", "no se vende", "It's been sold"),
    "willing": ("Yes please", "I'd sell for 190k", "Interested", "¿Cuánto?", "Come by Friday"),
    "unread": ("Who are you?", "", "about", "send", "Thanks", 'Loved "Send an offer? Reply STOP"'),
    "doubtful": (
        "Under 350k, don't contact me",
        "Never call the renters. Make me an offer",
        "Wrong number, but I have a lot for sale",
        "How much to make you go away",
        "Yes, and you disgust me",
        "Not for you",
    ),
}


@pytest.mark.parametrize("expected", STANCES)
def test_each_kind_of_reply(expected):
    assert {text: stance.read("", text) for text in STANCES[expected]} == dict.fromkeys(
        STANCES[expected], expected
    )


def test_every_opt_out_bars_or_holds_whatever_a_model_says():
    assert {stance.read("", text) for text in OPT_OUTS} <= {"opt_out", "doubtful"}


@given(st.sampled_from(OPT_OUTS), st.sampled_from(STANCES["willing"]))
def test_willing_words_never_clear_a_refusal_beside_them(refusal, willing):
    if len(refusal.split()) > 2:
        assert stance.read("", f"{willing}. {refusal}") not in stance.CLEAR


@pytest.mark.corpus
def test_real_replies(shared):
    def read(name):
        lines = (shared / "cases/replies" / name).read_text().splitlines()
        return {stance.read("", line) for line in lines}

    assert read("sms-missed-opt-outs.txt") == {"opt_out"}
    assert read("sms-false-opt-outs.txt") <= {"willing", "doubtful"}


@pytest.mark.parametrize(
    ("said", "is_plain"),
    [
        ("Never call me again.", True),
        ("Do not call me. Just email me an offer.", False),
        ("I am so tired of these phone calls.", False),
        ("Go to hell.", False),
    ],
)
def test_on_a_call(said, is_plain):
    (heard,) = speech.listen(speech.read_turns(f"Agent: Hello.\nSeller: {said}"))
    assert (heard.kind, heard.is_plain) == ("opt_out", is_plain)
