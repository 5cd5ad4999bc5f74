from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.realestate.contacts.dnc_files import find_date
from viska_pipeline.realestate.enrichment import rules
from viska_pipeline.realestate.enrichment.vendors import FoundPerson, FoundPhone
from viska_pipeline.realestate.permission import scrubs

OWNER = rules.KnownOwner("Daniel", "Peña", "Christopher Moss")


@pytest.mark.parametrize(
    ("name", "flags", "relation"),
    [
        ("DANIEL PENA", {}, "owner"),
        ("Dan Pena-Ruiz", {}, "owner"),
        ("Chris Moss", {}, "owner"),
        ("Rosa Pena", {"property_owner": True}, "owner"),
        ("Daniela Pena", {}, "relative"),
        ("Daniel Pena Jr", {"relative": True}, "relative"),
        ("Daniel Smith", {}, "other"),
        ("New Buyer", {"property_owner": True}, "other"),
    ],
)
def test_an_owner_is_told_from_a_relative(name, flags, relation):
    first, _, last = name.partition(" ")
    person = FoundPerson(first_name=first, last_name=last, **flags)
    assert rules.find_relation(person, OWNER) == relation


def test_the_vendor_decides_for_a_company():
    company = rules.KnownOwner(None, None, None)
    people = (FoundPerson(last_name="Lee", property_owner=flag) for flag in (True, None))
    assert [rules.find_relation(person, company) for person in people] == ["owner", "other"]


@given(st.lists(st.text("0123456789()+- x", max_size=16), max_size=8), st.text(max_size=20))
def test_every_number_is_kept_or_counted(numbers, name):
    person = FoundPerson(last_name=name, phones=[FoundPhone(number=each) for each in numbers])
    found = rules.gather_findings([person], OWNER)
    assert len(found.phones) + found.undialable == len(numbers)


@pytest.mark.parametrize(
    ("latest", "usual", "told"),
    [
        ({"matched": 30, "no_match": 20}, {"matched": 70, "no_match": 30}, None),
        ({"blocked": 19}, {"matched": 70}, None),
        ({"matched": 15, "no_match": 35}, {}, None),
        ({"matched": 15, "blocked": 35}, {"matched": 70, "no_match": 30}, "70% (mostly blocked)"),
        ({"no_match": 20}, {}, "matched 0%"),
    ],
)
def test_a_falling_match_rate(latest, usual, told):
    verdict = rules.judge_match_rate(latest, usual)
    assert told in verdict if told else verdict is None


@pytest.mark.parametrize(
    ("email", "mended"),
    [
        ("a@gmial.com", "a@gmail.com"),
        ("a@yahoo.con", "a@yahoo.com"),
        ("a..b@example.com", "a.b@example.com"),
        ("a@ymail.com", None),
        ("a@gmail.com", None),
    ],
)
def test_a_slip_is_mended_and_a_real_host_is_not(email, mended):
    assert rules.suggest_email(email) == mended


def test_a_scrub_lasts_31_days():
    days = (date(2026, 8, 10), date(2026, 8, 9), None)
    assert [scrubs.is_fresh(day, date(2026, 9, 10)) for day in days] == [True, False, False]


@given(
    st.dates(date(2001, 1, 1), date(2099, 1, 1)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%Y_%m_%d", "%m-%d-%Y", "%m/%d/%Y", "%B %d, %Y"]),
)
def test_a_date_is_found_in_a_name(day, spelling):
    assert find_date(f"national dnc_{day:{spelling}} (2).csv") == day
