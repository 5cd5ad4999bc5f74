from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.realestate.ranking import scoring
from viska_pipeline.realestate.ranking.rules import find_signals
from viska_pipeline.realestate.ranking.settings import Weights
from viska_pipeline.wiring.realestate.ranking.feature import rescore

FITS = {"Beds": 3, "Baths": 2, "Sqft": 1650, "Year Built": 1998, "Lot Sqft": 7200, "Value": 285000}
ODD = {"Sqft": 6000, "Year Built": 1920, "Lot Sqft": 90000, "Value": 2000000}


@pytest.fixture
def score(tx):
    return lambda lead_id=1: scoring.read_score(tx, lead_id)


@pytest.fixture
def file(app, tx):
    def add(doc_type, filed, auction=None):
        tx.execute(
            "insert into lis_pendens (status, reason, doc_type, filed_date, auction_date, lead_id,"
            " read_by, identity, inbox_id, created_at, updated_at)"
            " values ('complete', '', %s, %s, %s, 1, 'text', %s, 1, now(), now())",
            [doc_type, filed, auction, doc_type],
        )
        rescore(app)

    return add


@pytest.mark.parametrize(
    ("name", "signals"),
    [
        ("travis pre-foreclosures jan", {"foreclosure"}),
        ("trustee sale", {"foreclosure"}),
        ("Lis_Pendens 2026", {"lis_pendens"}),
        ("federal tax lien", {"federal_tax_lien"}),
        ("liens", {"lien"}),
        ("vacant probate", {"vacant", "probate"}),
        ("fsbo90", {"fsbo"}),
        ("clients", set()),
        ("their houses", set()),
    ],
)
def test_a_list_signals_by_its_name(name, signals):
    assert find_signals(name, Weights().signals) == signals


@given(st.text(max_size=40), st.text(min_size=1, max_size=10))
def test_any_list_name_gives_only_weighted_signals(name, custom):
    weighted = Weights(signals={custom: 5}).signals
    assert find_signals(name, weighted) <= weighted.keys()


def test_fit_is_judged_on_known_facts_only(load, box, rows):
    houses = [
        FITS,
        {"Beds": 3, "Baths": 2},
        {"Beds": 3},
        {"Beds": 3, "Baths": 2, **ODD},
        ODD,
        FITS | {"Beds": 6},
        {"Beds": 1, "Baths": 1},
        FITS | {"Sqft": 2300},
        FITS | {"Zip": "78701"},
    ]
    load(*({"Address": f"{n} Oak St", **house} for n, house in enumerate(houses, 1)))
    box()
    scores = rows("select * from lead_scores order by lead_id")
    assert [(s["buybox_fit"], s["buybox_score"], s["call_tier"]) for s in scores] == [
        ("STRONG", 100, "T2"),
        ("STRONG", 100, "T2"),
        ("UNKNOWN", None, "T4"),
        ("FAIR", 55, "T3"),
        ("FAIR", 0, "T3"),  # Area, year, lot and price never veto.
        ("FAIR", 70, "T3"),
        ("WEAK", 0, "T5"),
        ("STRONG", 92, "T2"),
        ("UNKNOWN", None, "T4"),
    ]
    assert scores[1]["buybox_why"] == (
        "3 beds, within the usual 3 to 4; 2 baths, within the usual 2 to 2.5;"
        " not judged: area, year, lot, price"
    )
    assert scores[2]["buybox_why"].startswith("too few facts to judge")
    assert scores[3]["buybox_misses"] == ["area", "year", "lot", "price"]
    assert "2,300 sq ft, near the usual 1,400 to 2,000" in scores[7]["buybox_why"]
    assert scores[8]["buybox_why"] == "no buy box for Travis County"


def test_a_new_box_rescores_its_county_and_no_other(load, box, score):
    load({"Address": "1 Oak St", **FITS}, {"Address": "2 Oak St", "Zip": "78701"})
    assert (box(), box()) == (1, 0)
    assert box(beds_low=4.0, baths_low=2.5) == 1
    assert (score()["buybox_fit"], score()["buybox_misses"]) == ("WEAK", ["beds", "baths"])
    box(beds_low=4.0, beds_weak=True, priced_deeds=2)
    assert score()["buybox_why"].endswith("not judged: beds, price")
    box(status="blocked")
    assert score()["buybox_fit"] == "UNKNOWN"
    assert score()["buybox_why"] == "the buy box of Williamson County is blocked"


def test_motivation_stacks_and_explains_itself(load, score):
    load({"Address": "1 Oak St"})
    assert (score()["score_tier"], score()["motivation_why"]) == ("D", "no sign of distress")
    load({"Address": "1 Oak St", "Equity Percent": 25}, name="tax delinquent")
    assert (score()["score_tier"], score()["motivation_score"]) == ("B", 43)
    load({"Address": "1 Oak St", "Vacant": "yes", "Absentee": "yes"}, name="probate")
    assert (score()["score_tier"], score()["motivation_score"]) == ("A2", 68)
    assert score()["motivation_why"] == (
        "probate +40; stacked with tax delinquent, vacant, absentee +20; equity 25% +8"
    )


def test_the_scores_are_never_summed(load, box, rows):
    load({"Address": "1 Oak St", "Beds": 1, "Baths": 1, "Equity Percent": 90}, name="foreclosure")
    load({"Address": "2 Oak St", **FITS})
    load({"Address": "3 Oak St", **FITS, "Equity Percent": 90}, name="probate")
    box()
    ranked = rows("select lead_id, call_tier, score_tier from lead_scores order by rank_key")
    assert [tuple(row.values()) for row in ranked] == [
        (3, "T1", "A2"),
        (2, "T2", "D"),
        (1, "T5", "A1-LP"),
    ]


def test_time_alone_moves_a_score_on_exactly_its_days(app, clock, load, file, score):
    load({"Address": "1 Oak St"}, name="trustee sale")
    file("trustee_sale", date(2026, 9, 1), date(2026, 12, 1))
    changes = {}
    for _ in range(95):
        if rescore(app):
            changes[str(clock().date())] = score()["motivation_score"]
        clock.advance(days=1)
    assert changes == {"2026-10-02": 68, "2026-11-01": 78, "2026-12-01": 70, "2026-12-02": 0}
    assert score()["motivation_why"].endswith("the auction of 2026-12-01 has passed")


def test_a_release_retires_the_signal_whatever_a_list_says(app, tx, load, file, score):
    load({"Address": "1 Oak St"}, name="lis pendens")
    file("lis_pendens", date(2026, 9, 1))
    assert (score()["score_tier"], score()["motivation_why"]) == (
        "A1-LP",
        "lis pendens +45; filed 2026-09-01 +15",
    )
    tx.execute("update lis_pendens set retired_at = now()")
    assert (rescore(app), score()["score_tier"]) == (1, "D")
    file("code_violation", date(2020, 1, 1))
    assert score()["motivation_why"] == "code violation +15; filed 2020-01-01 +0"


def test_new_weights_rescore_every_lead(app, tx, load, score):
    load({"Address": "1 Oak St"}, name="code violations")
    load({"Address": "2 Oak St"}, name="probate")
    weights = Weights(signals={"Code Violation": 60})
    assert [scoring.refresh(tx, weights, app.now()) for _ in range(2)] == [2, 0]
    assert (score(1)["score_tier"], score(2)["motivation_score"]) == ("A2", 40)


def test_only_what_changed_is_scored_and_the_check_sees_a_gap(app, tx, load, value):
    assert load(*({"Address": f"{n} Oak St"} for n in range(1, 30))) == 29
    assert load({"Address": "7 Oak Street", "Phone": "512-555-0107"}, name="probate") == 1
    assert value("select call_tier from master") == "T4"
    tx.execute("delete from leads where lead_id = 7")
    assert scoring.every_lead_is_scored(tx).ok
    rescore(app)
    assert value("select count(*) from lead_scores") == 28
    assert value("select count(*) from lead_list_ranks") == 0
    tx.execute("delete from lead_scores where lead_id = 3")
    assert not scoring.every_lead_is_scored(tx).ok
