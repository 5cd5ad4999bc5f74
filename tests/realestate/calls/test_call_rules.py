"""The rules of slots, offers, stages and speech."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.adapters.highlevel_calls import read_report
from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.realestate.calls.rules import offer, outcomes, slots, speech, wording
from viska_pipeline.realestate.calls.settings import CalendarSettings, CallSettings, OfferSettings

HOURS, OFFER = CalendarSettings(), OfferSettings()
# Saturdays before the clocks change.
EVES = [datetime(2027, 3, 13, tzinfo=UTC), datetime(2027, 11, 6, tzinfo=UTC)]


@given(
    st.sampled_from(EVES),
    st.lists(st.tuples(st.integers(0, 5000), st.integers(1, 600)), max_size=6),
    st.integers(5, 240),
)
def test_a_free_slot_is_in_hours_and_clear_of_everything(eve, events, minutes):
    minute = timedelta(minutes=1)
    busy = [slots.Span(eve + at * minute, eve + (at + long) * minute) for at, long in events]
    window = slots.Span(eve, eve + timedelta(days=4))
    working = list(slots.list_working_slots(window, minutes * minute, HOURS))
    assert {slot.start.astimezone(CHICAGO).hour for slot in working} >= {9, 14}
    for start, end in slots.keep_free(working, window, busy, 15 * minute):
        assert start.astimezone(CHICAGO).weekday() < 6 and end - start == minutes * minute
        assert start.astimezone(CHICAGO).time() >= HOURS.opens
        assert end.astimezone(CHICAGO).time() <= HOURS.closes
        assert all(max(start - b.end, b.start - end) >= 15 * minute for b in busy)


@pytest.mark.parametrize(
    ("prices", "most", "reason"),
    [
        ((190, 200, 210), 100_000_00, "70% of $200,000"),
        ((190, 210), None, "the deeds hold 2"),
        ((120, 200, 300), None, "disagree"),
        ((50, 50, 50), None, "leaves nothing"),
    ],
)
def test_thin_evidence_gives_no_number(prices, most, reason):
    sales = [offer.Comparable("sale", "deeds", None, 1000_00 * each, sqft=1000) for each in prices]
    hopes = [offer.Comparable("listing", "RentCast", None, 900_000_00, sqft=1000)] * 5
    found = offer.calculate_offer(offer.House(1000), sales + hopes, offer.Terms(), OFFER)
    assert found.max_offer_cents == most and reason in found.reason


@pytest.mark.parametrize(
    ("history", "stage", "plan", "days"),
    [
        ("no_answer", "contacted", "rest", 1),
        ("no_answer " * 4, "contacted", "rest", 4),
        ("no_answer " * 9, "contacted", "rest", 30),
        ("offer no_answer", "offer", "call_back", 1),
        ("offer appointment", "offer", "call_back", 2),
        ("contract not_interested", "not_interested", "rest", 180),
        ("not_interested appointment", "appointment", "call_back", 2),
    ],
)
def test_stages_and_plans(history, stage, plan, days):
    now = datetime(2027, 3, 13, 23, tzinfo=CHICAGO)
    made = outcomes.make_plan(history.split(), None, None, CallSettings(), now)
    assert outcomes.find_stage(history.split()) == stage
    assert made == (plan, now.replace(hour=0) + timedelta(days=days))


TURNS = speech.read_turns(
    "[00:01] Agent: Would you take 90?\nSeller: No.\nSeller: I can’t go under $185k. Rep: Fine."
)


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("Seller: i can't go under 185K", "I can’t go under $185k"),
        ("fine", "Fine"),
        ("under", None),
        ("take 90? No.", None),
        ("I can't go ... $185k", None),
        ("go under $18", None),
        ("", None),
    ],
)
def test_a_quote_is_the_transcripts_own(quote, found):
    assert speech.find_quote(quote, TURNS) == found


def test_a_price_must_be_the_one_quoted():
    assert all(
        speech.bears_out_price(185_000, each) for each in ("185k", "$185,000.", "one eighty-five")
    )
    assert not any(speech.bears_out_price(each, "under 185") for each in (185, 158_000, 200_000))


@pytest.mark.parametrize(
    ("words", "heard"),
    [
        ("Seller: Take me off your list.", [("opt_out", True)]),
        ("Speaker 1: No me llame más.", [("opt_out", True)]),
        ("yeah stop calling this number", [("opt_out", True)]),
        ("Seller: There's nobody here by that name.", [("wrong_number", True)]),
        ("Speaker 2: Is this the wrong number?", [("wrong_number", False)]),
        ("Seller: If you lowball me, don't call again.", [("opt_out", False)]),
        ("Operator: Just say stop calling me, any time.", []),
        ("Seller: It has to stop. We had to cancel.", [("opt_out", False)]),
        ("Seller: Don't call me before five.", []),
    ],
)
def test_what_is_heard(words, heard):
    assert [(each.kind, each.is_plain) for each in speech.listen(speech.read_turns(words))] == heard


@given(st.text(), st.text())
def test_any_words_can_be_read(transcript, quote):
    found = speech.find_quote(quote, speech.read_turns(transcript))
    assert found is None or found in " ".join(transcript.split())


ANYTHING = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["text", "startTime", "id", "speaker"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(["phone", "message", "status", "transcript"]), ANYTHING))
def test_any_payload_is_a_report(payload):
    assert isinstance(read_report(payload, "inbound").transcript, str)


def test_a_co_owner_is_named_once():
    assert wording.find_other_owner("ROE, AL & BO", "Bo Roe") is None
    assert wording.find_other_owner("Al Roe", "Bo Roe") == "Bo Roe"
