"""The vision model and the geocoder."""

import pytest

from viska_pipeline.demo.filing_samples import typeset
from viska_pipeline.demo.research_samples import make_scan
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.geocoders import CensusSimulator, KnownPlace
from viska_pipeline.realestate.filings.reading.vision import Seen
from viska_pipeline.wiring.realestate.filings.feature import catch_up

ODD = """Public sale

The house of Marisol Delgado goes to auction on October 6, 2026. Ask the servicer at 900 Lender
Pkwy, Plano, TX 75024."""


@pytest.fixture
def census():
    with CensusSimulator() as simulator:
        yield simulator


@pytest.fixture
def config(model, census):
    return [model.settings(), {"llm": {"vision_model": "example/eyes"}}, census.settings()]


def seen(**fields):
    parties = [{"name": "Marisol Delgado", "role": "debtor"}]
    return (
        dict.fromkeys(Seen.model_fields) | {"doc_type": "trustee_sale", "parties": parties} | fields
    )


def test_the_model_reads_what_rules_cannot_but_never_picks_the_lenders_address(
    ingest, model, load_roll, filings, counted
):
    load_roll()
    legal = "Lot 12, Block C, Larkspur Meadows Section 2"
    said = seen(
        legal_description=legal, property_address="900 Lender Pkwy", auction_date="2026-10-06"
    )
    model.script("filing", said)
    ingest("filings", "odd.tif", make_scan(typeset(f"{ODD}\n\n{legal}, Williamson County"), "TIFF"))
    (filing,) = filings()
    assert (filing["read_by"], filing["stated_address"]) == ("vision", None)
    assert (filing["owner_name"], filing["address"][:4]) == ("Marisol Delgado", "1418")
    picture = model.calls[0].json()["messages"][-1]["content"][1]["image_url"]["url"]
    assert picture.startswith("data:image/jpeg") and counted()["vision_calls_made"] == 1


def test_a_text_layer_that_rules_can_read_is_not_sent_out(ingest, model, notice):
    assert ingest("filings", "a.pdf", notice()).status == "landed"
    assert not model.calls


def test_while_the_model_is_down_the_document_waits(ingest, model, filings):
    assert "kept for another try" in ingest("filings", "odd.pdf", typeset(ODD)).reason
    assert not filings()
    model.script("filing", "not JSON")
    assert ingest("filings", "odd.pdf", typeset(ODD)).rows["error"] == 1
    model.script("filing", seen())
    assert ingest("filings", "odd.pdf", typeset(ODD)).rows["needs_address"] == 1
    assert [filing["status"] for filing in filings()] == ["needs_address"]


def test_the_geocoder_is_asked_only_after_the_roll(ingest, census, load_roll, index, filings):
    load_roll()
    census.places = [
        KnownPlace("Hutto", "Williamson", "5 Oak St", "78634"),
        KnownPlace("Hutto", "Williamson", "6 Oak St", "78634"),
        KnownPlace("Taylor", "Williamson", "6 Oak St", "76574"),
    ]
    addresses = ("702 Yarrow Cove", "5 Oak St #2", "6 Oak St", "7 Oak St, Hutto, TX 78634")
    lines = (f"{n}|LP|A BANK|VANCE HOLLIS||{address}" for n, address in enumerate(addresses, 1))
    ingest("filings", "williamson.csv", index(*lines))
    assert [(f["address"], len(f["candidates"])) for f in filings()] == [
        ("702 Yarrow Cv, Round Rock, TX 78664", 0),
        ("5 OAK ST Unit 2, Hutto, TX 78634", 0),
        (None, 2),
        (None, 1),
    ]
    assert len(census.calls) == 3


def test_a_geocoder_that_is_down_is_no_miss(app, ingest, census, index, filings, value):
    census.places = [KnownPlace("Hutto", "Williamson", "5 Oak St", "78634")]
    census.fail(Fault(Reply("down", 503)))
    ingest("filings", "williamson.csv", index("1|LP|A BANK|DOE JANE||5 Oak St"))
    assert filings()[0]["reason"] == "its address is waiting for the geocoder"
    catch_up(app)
    assert (filings()[0]["status"], value("select array_agg(state) from leads")) == (
        "complete",
        ["prep"],
    )


def test_a_tax_rolls_own_addresses_are_not_geocoded(ingest, census):
    roll = "Quick Ref,Tax Year,Fee Balance,Situs Address\nR1,2025,10,5 ELM ST LEANDER 78641"
    assert ingest("filings", "tax.csv", roll).rows["complete"] == 1
    assert not census.calls
