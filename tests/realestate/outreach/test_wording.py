from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.timing import within_cpu_seconds
from viska_pipeline.realestate.outreach.rules import drafts, wording
from viska_pipeline.realestate.outreach.rules.email_text import read_reply


def cases(name):
    """Invented replies, model-labelled."""
    lines = Path(__file__).with_name(name).read_text().splitlines()
    return [read_reply(line.replace("\\n", "\n")) for line in lines]


def test_opt_outs_are_caught():
    assert [text for text in cases("opt_outs.txt") if not wording.is_opt_out(text)] == []


def test_other_uses_of_the_words_are_not():
    assert [text for text in cases("not_opt_outs.txt") if wording.is_opt_out(text)] == []


@given(
    st.sampled_from(["stop", "quit", "end", "revoke", "opt out", "cancel", "unsubscribe"]),
    st.sampled_from([str.upper, str.title, str.lower]),
    st.text(" \n.!\"'*😡", max_size=4),
    st.text(" \n.!\"'*😡", max_size=4),
)
def test_the_legal_keywords_survive_any_dressing(word, case, before, after):
    assert wording.is_opt_out(before + case(word) + after)


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("What would you pay?", "price"),
        ("I want 250k", "price"),
        ("Make me an offer", "offer"),
        ("My attorney will hear of this", "legal"),
        ("you people are scammers", "anger"),
        ("don't call, text me", "unclear"),
        ("this has to stop somehow", "unclear"),
        ("Can you stop by Tuesday?", None),
        ("How does it work?", None),
    ],
)
def test_topics_for_a_human(text, topic):
    assert wording.find_topic_for_a_human(text) == topic


def test_wrong_numbers():
    for text in ("Wrong number", "you have the wrong #", "Número equivocado", "wrong person"):
        assert wording.is_wrong_number(text)
    for text in ("I gave you the wrong number, it has 3 beds", "what's wrong with the house?"):
        assert not wording.is_wrong_number(text)


def test_auto_replies():
    assert wording.is_auto_reply("Automatic reply: About your house", "Back soon")
    assert wording.is_auto_reply("Re: Out of Office", "")
    assert wording.is_auto_reply("", "I'm driving with Focus turned on.")
    assert wording.is_auto_reply("Re: hi", "I am out of the office with limited access to email.")
    assert not wording.is_auto_reply("Re: hi", "I'm out of the office today, but yes, I'd sell.")


FOOTER = "Sam\n1 Main St\nReply STOP to opt out."


@pytest.mark.parametrize(
    "content",
    [
        f"Yes please\n\nOn Mon, Jan 4, 2027 at 9:00 AM Sam <s@example.com>\nwrote:\n\n{FOOTER}",
        "On 4 Jan 2027, Sam wrote:\n> Would you sell?\n> unsubscribe\n\nYes please",
        f"Yes please\r\n\r\n-----Original Message-----\r\nFrom: Sam\r\n{FOOTER}",
        f"Yes please\nSent from my iPhone\n\nFrom: Sam\nSent: Monday\n{FOOTER}",
        "Yes please\n\nEl lun, 4 ene 2027, Sam escribió:\n> hola",
        '<div>Yes&nbsp;please</div><div class="gmail_quote"><div>On Mon, Jan 4, 2027 Sam wrote:'
        "<br></div><blockquote>unsubscribe<blockquote>x</blockquote></blockquote></div>",
        "<style>p{}</style><p>Yes please</p><hr><div><b>From:</b> Sam<br><b>Sent:</b> x</div>",
        "Yes please\n\nIf you are not the intended recipient,\nplease delete this email.",
    ],
)
def test_only_new_words_are_read(content):
    assert read_reply(content) == "Yes please"


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("Is 412 Larkspur Bend empty now? What shape is it in?", None),
        ("We can do $200,000.", "names a price or a figure"),
        ("Around two hundred thousand.", "names a price or a figure"),
        ("We'll definitely buy it.", "makes a commitment"),
        ("You are booked.", "makes a commitment"),
        ("How about Tuesday?", "names a time"),
        ("See evil.com", "holds a link or an unfilled blank"),
        ("Hi [name]", "holds a link or an unfilled blank"),
        (" ... ", "is empty"),
        ("word " * 100, "is too long"),
    ],
)
def test_drafts_are_checked(text, fault):
    assert drafts.find_fault(text, "sms", ["412 Larkspur Bend"]) == fault


def test_near_repeats():
    sent = [drafts.sign_text("Hi Dana, would you consider selling the house?", "Sam", first=True)]
    assert drafts.is_near_repeat("Hello Dana! Would you consider selling your house?", sent)
    assert not drafts.is_near_repeat("Has anything changed on your side?", sent)


@given(st.text(max_size=300))
def test_any_text_can_be_judged(text):
    assert wording.is_opt_out(f"{read_reply(text)}. Stop texting me")


@pytest.mark.parametrize("unit", ["please ", "stop the ", "s", "dont ", "On 1 ", "no ", "<div>"])
def test_long_repetitive_text_is_judged_quickly(unit):
    with within_cpu_seconds(3):
        text = read_reply(unit * (200_000 // len(unit)))[:10_000] + " x"
        (
            wording.is_opt_out(text),
            wording.find_topic_for_a_human(text),
            wording.is_auto_reply("", text),
        )


def test_a_keyword_added_to_a_replys_subject_counts():
    assert wording.revokes("Re: Your house on Oak St - STOP", "")
    assert wording.revokes("RE: unsubscribe", "")
    assert not wording.revokes("Re: Should I stop writing?", "No, tell me more")
