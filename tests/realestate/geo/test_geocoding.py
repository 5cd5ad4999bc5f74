import json

import jsonschema
import pytest

from viska_pipeline.core.faults import Transient, Waiting
from viska_pipeline.core.vendors.paid import Payer
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.geocoders import (
    CensusSimulator,
    GoogleGeocodingSimulator,
    KnownPlace,
)
from viska_pipeline.wiring.realestate.geo.feature import geocoding

PAYER = Payer("realestate", "tests")
HOUSE = KnownPlace("Leander", "Travis", "12 Example Dr", "78641", latitude=30.57, longitude=-97.9)


@pytest.fixture
def census():
    with CensusSimulator() as simulator:
        yield simulator


@pytest.fixture
def google():
    with GoogleGeocodingSimulator() as simulator:
        yield simulator


@pytest.fixture
def config(census, google):
    return [census.settings(), google.settings()]


@pytest.fixture
def find(app):
    return lambda address="12 Example Dr, Leander, TX": app.once(geocoding).find_address(
        address, PAYER
    )


def test_census_is_asked_first_and_once(find, census, google):
    census.places.append(HOUSE)
    (match,) = find()
    assert (match.street, match.zip, match.county) == ("12 EXAMPLE DR", "78641", "Travis")
    assert (match.latitude, match.longitude) == (30.57, -97.9)
    assert find("12 example dr,  leander, tx") == [match]
    assert (len(census.calls), google.calls) == (1, [])


def test_google_follows_a_miss_and_its_partial_match_is_no_match(find, google):
    google.places.append(HOUSE)
    assert [match.source for match in find()] == ["google_geocoding"]
    assert find("99 Nowhere Ln, Leander, TX") == []


def test_an_outage_is_not_a_miss(find, census):
    census.fail(Fault(Reply("<html>Down for maintenance</html>")))
    with pytest.raises(Transient):
        find()
    assert find() == []


@pytest.mark.parametrize(
    ("status", "fault"), [("OVER_QUERY_LIMIT", Transient), ("REQUEST_DENIED", Waiting)]
)
def test_googles_errors_come_inside_a_200(find, google, status, fault):
    google.fail(Fault(Reply({"status": status, "results": []})))
    with pytest.raises(fault, match=status):
        find()


def test_a_city_has_to_come_back_under_its_own_name(app, google):
    google.places.append(KnownPlace("Brushy Creek", "Williamson"))
    find_city = app.once(geocoding).find_city
    assert find_city("Brushy Creek", "TX", PAYER) == ("Williamson", "TX")
    assert find_city("Brushy Creek Condition", "TX", PAYER) is None
    assert find_city("Brushy Creek", "OK", PAYER) is None


def test_nothing_is_asked_unless_it_is_switched_on(make_app, census):
    off = make_app({"geocoding": {"census_url": census.url}}).once(geocoding)
    assert (off.find_address("12 Example Dr", PAYER), census.calls) == ([], [])


@pytest.mark.corpus
def test_the_simulator_follows_googles_schema(find, google, shared):
    spec = json.loads((shared / "reference/openapi/google/geocoding-subset.json").read_text())
    google.places.append(HOUSE)
    find()
    schema = spec | {"$ref": "#/components/schemas/GeocodingResponse"}
    jsonschema.Draft202012Validator(schema).validate(google.answer(google.calls[0]).body)
