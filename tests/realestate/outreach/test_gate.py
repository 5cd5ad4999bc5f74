from dataclasses import replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.realestate.permission import gate, hours

NOON = datetime(2027, 3, 10, 12, tzinfo=CHICAGO)
CLEAR = gate.Standing("+15125550101", "a@example.com", scrubbed=True, consented=True)
COLD = replace(CLEAR, consented=False)


def marked(who, *marks):
    return replace(who, marks=frozenset(marks))


@pytest.mark.parametrize("reach", ["sms", "email", "call"])
@pytest.mark.parametrize("mark", ["opt_out", "wrong_number", "internal", "litigator"])
def test_consent_lifts_no_suppression(reach, mark):
    assert gate.judge(CLEAR, reach, NOON, True) is None
    refusal = gate.judge(replace(marked(CLEAR, mark), has_texted=True), reach, NOON, False)
    assert refusal and refusal.until is None


@pytest.mark.parametrize(
    ("who", "reach", "need_consent", "allowed"),
    [
        (COLD, "sms", True, False),
        (COLD, "sms", False, True),
        (COLD, "call", True, True),
        (replace(COLD, has_texted=True), "sms", True, True),
        (replace(COLD, scrubbed=False), "sms", False, False),
        (replace(COLD, scrubbed=False), "call", False, False),
        (replace(COLD, scrubbed=False), "email", True, True),
        (replace(CLEAR, scrubbed=False), "sms", True, True),
        (marked(COLD, "dnc"), "sms", False, False),
        (marked(CLEAR, "dnc"), "sms", True, True),
        (replace(marked(COLD, "dnc"), enquired_at=NOON - timedelta(days=90)), "call", True, True),
        (replace(marked(COLD, "dnc"), enquired_at=NOON - timedelta(days=91)), "call", True, False),
        (marked(CLEAR, "landline"), "sms", True, False),
        (marked(CLEAR, "landline"), "call", True, True),
        (marked(CLEAR, "bounce"), "email", True, False),
        (marked(CLEAR, "bounce"), "sms", True, True),
        (marked(CLEAR, "dead"), "call", True, False),
        (replace(CLEAR, phone=None), "sms", True, False),
    ],
)
def test_who_may_be_reached(who, reach, need_consent, allowed):
    assert (gate.judge(who, reach, NOON, need_consent) is None) == allowed


@pytest.mark.parametrize(
    ("phone", "zip_code", "now", "opens"),
    [
        ("+15125550101", "78664", "2027-03-10 08:59", "2027-03-10 09:00"),
        ("+15125550101", "78664", "2027-03-10 20:59", None),
        ("+15125550101", "78664", "2027-03-10 21:00", "2027-03-11 09:00"),
        ("+15125550101", "78664", "2027-03-13 21:00", "2027-03-14 12:00"),
        ("+15125550101", "78664", "2027-11-06 22:00", "2027-11-07 12:00"),
        ("+19155550101", "78664", "2027-03-10 09:30", "2027-03-10 10:00"),
        ("+15125550101", "94110", "2027-03-10 09:30", "2027-03-10 11:00"),
        ("+12125550101", "78664", "2027-03-10 20:15", "2027-03-11 09:00"),
        ("+18005550101", "78664", "2027-03-10 09:00", None),
    ],
)
def test_hours_are_the_recipients(phone, zip_code, now, opens):
    def chicago(text):
        return datetime.fromisoformat(text).replace(tzinfo=CHICAGO).astimezone(UTC)

    who = replace(CLEAR, phone=phone, zip_codes=(zip_code,))
    refusal = gate.judge(who, "sms", chicago(now), True)
    assert (refusal and refusal.until) == (opens and chicago(opens))


@given(
    st.integers(0, 366 * 96),
    st.sets(st.sampled_from(["Chicago", "Denver", "Phoenix", "New_York", "Adak"]), min_size=1),
)
def test_the_opening_is_the_first_moment_within_hours(quarter, names):
    zones = [ZoneInfo(f"America/{name}") for name in names]
    now = moment = datetime(2027, 1, 1, tzinfo=UTC) + timedelta(minutes=15 * quarter)
    while not all(
        (12 if (local := moment.astimezone(zone)).isoweekday() == 7 else 9) <= local.hour < 21
        for zone in zones
    ):
        moment += timedelta(minutes=15)
    assert hours.next_opening(now, zones) == moment
