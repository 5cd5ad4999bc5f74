import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from viska_pipeline.realestate.buyers.capture.location import list_unverified_cities, locate
from viska_pipeline.realestate.buyers.capture.thread import Capture, Commenter
from viska_pipeline.realestate.buyers.capture.verdicts import judge
from viska_pipeline.realestate.buyers.capture.zip_mentions import find_zips

HOME = ["TX"]


def where(text, *comments, given_zip=""):
    said = [{"author": author, "text": words} for author, words in comments]
    capture = Capture(post={"author": "Seller", "text": text}, comments=said)
    return locate(given_zip, text, capture.commenters, HOME)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("3/2 in 78664, needs work", ["78664"]),
        ("Round Rock TX 78664-1234", ["78664"]),
        ("78664 3/2 1500 sqft", ["78664"]),
        ("78745 ARV 310k, asking 200k", ["78745"]),
        ("78750 cash buyers only", ["78750"]),
        ("Buying in 78664/78665,78681 and 76541.", ["78664", "78665", "78681", "76541"]),
        ("I buy 786 houses... 78664 78665", ["78664", "78665"]),
        ("78664 on a quiet street", ["78664"]),
        ("Asking 76541. 12 Oak Dr, Hutto, TX 78634", ["78634"]),
        ("Close to 76541. House is 12 Oak Dr, Hutto TX 78634", ["78634", "76541"]),
        ("12400 Lamar Blvd, Austin 78753", ["78753"]),
        ("3/2 1500 sqft 78664", ["78664"]),
        ("Round Rock,TX78664", ["78664"]),
        ("Good comps\n78664", ["78664"]),
        ("Zip: 85001", ["85001"]),
        ("Phoenix, AZ 85004", ["85004"]),
        ("deal in 30310", ["30310"]),
        ("Call 512-555-0142 78664", ["78664"]),
    ],
)
def test_zips_are_found(text, found):
    assert [place.zip for place in find_zips(text, HOME)] == found


@pytest.mark.parametrize(
    "text",
    [
        "$78664", "$ 78664", "asking 78750", "Asking price: 75001", "ARV is about 77002",
        "78750 obo", "75001 firm", "78750 cash", "rehab ~ 75002", "78664.00", "178664", "1,78664k",
        "lot is 78664 sqft", "10001 sq ft lot", "77002 SF warehouse", "Lot size: 10890",
        "78664 Main St", "77002 N. Old Mill Road", "13501 Metric", "78664 FM 1431", "615 CR 76541",
        "call 512-55-78664", "5125578664", "512.555.78664", "+1 51255 78664", "PO Box 78664",
        "MLS# 78664", "https://example.com/homes/78664", "joe78664@example.com", "85000", "00000",
        "I can do 95500", "will take 75080", "selling at 78750", "75080 assignment fee",
        "3/2 needs work 19950", "3/2, 79995",
        "Price\n78664", "reduced to 79901", "77494 Willow Creek, Katy", "House at 78664 Oak Hollow",
    ],
)  # fmt: skip
def test_prices_areas_house_numbers_and_phones_are_not_zips(text):
    assert find_zips(text, HOME) == []


def test_the_zip_rules_run_in_order():
    lone, pair = [("Ann", "is it 76541?")], [("Bo", "78640 right?"), ("Cy", "78640")]
    reply = [("Seller", "It's in 78634")]
    answers = [
        where("78664", *lone, *pair, *reply, given_zip="78701"),
        where("78664", *lone, *pair, *reply),
        where("In Austin", *lone, *pair, *reply),
        where("In Austin", *lone, *pair),
        where("In Austin", *lone),
        where("In Austin"),
    ]
    assert [(answer.source, answer.zip) for answer in answers] == [
        ("given", "78701"),
        ("in_text_regex", "78664"),
        ("author_reply", "78634"),
        ("commenter_agreement", "78640"),
        ("unverified", "76541"),
        ("known_city", None),
    ]


def test_one_person_twice_or_a_tie_is_no_agreement():
    assert where("Deal", ("Ann", "78640"), ("Ann", "yes 78640")).source == "unverified"
    assert where("Deal", ("Ann", "78640 76541"), ("Bo", "76541, 78640")).source == "unverified"


@pytest.mark.parametrize(
    ("text", "source", "city", "county"),
    [
        ("Deal in north richland hills", "known_city", "North Richland Hills", "Tarrant"),
        ("Richland Hills 3/2", "known_city", "Richland Hills", "Tarrant"),
        ("KILLEEN fixer upper", "known_city", "Killeen", "Bell"),
        ("20 minutes from San Antonio, in Seguin", "known_city", "Seguin", "Guadalupe"),
        ("12 Houston St, Taylor", "known_city", "Taylor", "Williamson"),
        ("Call Austin about this Hutto house", "known_city", "Hutto", "Williamson"),
        ("Duplex in Ft. Worth", "known_city", "Fort Worth", "Tarrant"),
        ("House in Spring", "known_city", "Spring", "Harris"),
        ("Acre in West, TX", "known_city", "West", "McLennan"),
        ("Deal in Springtown, TX", "known_city", "Springtown", "Parker"),
        ("In Austin, Williamson County side", "known_city", "Austin", "Williamson"),
        ("Flip in Broken Arrow, OK", "city_pattern", "Broken Arrow", "Tulsa"),
        ("Flip in Atlanta GA", "city_pattern", "Atlanta", "Fulton"),
        ("Five acres in Fort Bend County", "county_name", None, "Fort Bend"),
    ],
)
def test_a_city_suggests_a_county_and_never_a_zip(text, source, city, county):
    found = where(text)
    assert (found.source, found.city, found.county, found.zip) == (source, city, county, None)


@pytest.mark.parametrize(
    "text",
    [
        "Best price! Call Tyler. Closing in early spring, in Great Condition.",
        "Ranch in West Texas, closing in May",
        "Deal in Nowhereville, TX",
        "Thanks Austin, new roof, 123 Dallas Ave",
    ],
)
def test_words_and_people_are_not_cities(text):
    assert where(text).source == "none"


def test_an_unknown_name_is_offered_to_the_geocoder_with_stated_ones_first():
    text = "In Great Condition, in Brushy Creek, TX"
    assert [city.name for city in list_unverified_cities(text, [], "TX")] == [
        "Brushy Creek",
        "Great Condition",
    ]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text(), st.integers(10_000, 99_999), st.sampled_from(["${}", "{} sqft", "{} Elm St"]))
def test_no_text_breaks_the_rules_and_no_quantity_is_a_zip(text, number, form):
    found = locate("", text, [], HOME)
    assert found.zip is None or found.source == "in_text_regex"
    assert find_zips(f"Nice house. {form.format(number)}", HOME) == []


@pytest.mark.parametrize("unit", ["a", "1", "1 ", "in Aa ", "a.", "78664 ", "a@", "we ", "- "])
def test_repetitive_text_takes_linear_time(unit):
    def cost(repeats):
        started = time.process_time()
        person = Commenter("k", "Ann", None, False, [unit * repeats])
        judge(person, HOME), locate("", person.text, [], HOME)
        return time.process_time() - started

    cost(10)
    # A garbage collection of the whole test process may fall into any one run.
    assert min(cost(8000) for _ in range(3)) < 30 * cost(800) + 0.05
