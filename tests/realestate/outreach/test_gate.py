from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.realestate.permission import gate, hours, rules, scrubs

NOON = datetime(2027, 3, 10, 12, tzinfo=CHICAGO)
CLEAR = gate.Standing("+15125550101", "a@example.com", frozenset({"scrubbed", "consented"}))


def answer(marks, purpose):
    return gate.judge(replace(CLEAR, marks=frozenset(marks.split())), purpose, NOON).answer


@pytest.mark.parametrize("purpose", rules.PURPOSES)
def test_consent_lifts_no_suppression(purpose):
    willing = "scrubbed consented enquired texted answering owner_in_talks"
    assert answer(willing, purpose) == "yes"
    for mark in ("opt_out", "wrong_number", "internal", "litigator", "owner_opt_out"):
        assert answer(f"{willing} {mark}", purpose) == "no"
    assert answer(f"{willing} owner_held", purpose) == "not_yet"


@pytest.mark.parametrize(
    ("marks", "purpose", "expected"),
    [
        ("scrubbed", "text", "not_yet"),
        ("scrubbed cold_texts_allowed", "text", "yes"),
        ("scrubbed", "dial", "yes"),
        ("scrubbed texted", "text", "yes"),
        ("cold_texts_allowed", "text", "not_yet"),
        ("", "dial", "not_yet"),
        ("", "email", "yes"),
        ("consented", "text", "yes"),
        ("dnc cold_texts_allowed", "text", "no"),
        ("dnc consented", "text", "yes"),
        ("dnc enquired", "dial", "yes"),
        ("dnc", "mail", "yes"),
        ("consented landline", "text", "no"),
        ("consented landline", "dial", "yes"),
        ("bounce", "email", "no"),
        ("consented bounce", "text", "yes"),
        ("consented dead", "dial", "no"),
        ("consented owner_declined", "dial", "not_yet"),
        ("consented owner_declined answering", "text", "yes"),
        ("scrubbed relative", "dial", "no"),
        ("scrubbed relative deceased", "dial", "yes"),
    ],
)
def test_who_may_be_reached(marks, purpose, expected):
    assert answer(marks, purpose) == expected


def test_a_text_needs_a_phone():
    assert gate.judge(replace(CLEAR, phone=None), "text", NOON).reason == "no phone number"


@pytest.mark.parametrize(
    ("loaded", "today", "is_current"),
    [
        ("2027-01-01", "2027-05-30", True),
        ("2027-03-31", "2027-05-31", False),
        ("2027-04-01", "2027-05-31", True),
        ("2026-10-02", "2027-01-15", True),
    ],
)
def test_a_texas_list_lasts_until_the_next_edition_binds(loaded, today, is_current):
    gap = scrubs.find_texas_gap(date.fromisoformat(loaded), date.fromisoformat(today))
    assert (gap is None) == is_current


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
        ("+14055550101", "78664", "2027-03-10 20:00", "2027-03-11 09:00"),
        ("+15125550101", "73102", "2027-03-10 20:00", "2027-03-11 09:00"),
        ("+14055550101", "73102", "2027-03-10 19:59", None),
        ("+18005550101", "78664", "2027-03-10 09:00", None),
    ],
)
def test_hours_are_the_recipients(phone, zip_code, now, opens):
    def chicago(text):
        return datetime.fromisoformat(text).replace(tzinfo=CHICAGO).astimezone(UTC)

    who = replace(CLEAR, phone=phone, zip_codes=(zip_code,))
    assert gate.judge(who, "text", chicago(now)).until == (opens and chicago(opens))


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
