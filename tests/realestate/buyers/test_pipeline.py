"""Buyer intel through real Dagster and real dbt."""

import csv
import statistics
from collections import Counter

import dagster as dg
import pytest

from assets.tables import key
from tests.ticks import tick_resources
from viska_pipeline.bootstrap.derived import dbt, dbt_variables
from viska_pipeline.definitions.build import build_definitions
from viska_pipeline.demo.buyer_samples import make_deeds, make_thread, split_pull, write_xleads
from viska_pipeline.wiring.realestate.buyers.feature import submit

MODELS = ["zip_buyer_roll", "zip_ranking", "county_buy_box"]
REAL_ESTATE_ALONE = {"fund": False}


@pytest.fixture
def config():
    return [REAL_ESTATE_ALONE, {"buyers": {"propose_daily": True}}]


@pytest.fixture
def tick(app, definitions, instance):
    def evaluate(name):
        repository = definitions.get_repository_def()
        context = dg.build_sensor_context(
            instance, repository_def=repository, resources=tick_resources(app)
        )
        return [
            each.job_name
            for each in repository.get_sensor_def(name).evaluate_tick(context).run_requests
        ]

    return evaluate


def test_each_table_has_its_real_upstreams(definitions):
    graph = definitions.resolve_asset_graph()
    expected = {
        "posts": {"arrivals/capture", "arrivals/post-location"},
        "posters": {"arrivals/capture"},
        "commenters": {"arrivals/capture"},
        "commenter_verdicts": {"posts", "commenters", "arrivals/verdicts"},
        "deed_chunks": {"arrivals/deeds", "arrivals/zip-buyers"},
        "zip_buyers": {"deed_pulls", "deed_chunks", "forgotten_houses", "suppressions"},
        "zip_buyer_roll": {"zip_buyers"},
        "county_buy_box": {"zip_buyers"},
        "zip_ranking": {"zip_buyers", "zip_progress"},
        "zip_progress": {"posts", "deed_pulls", "listsource_zips", "zip_status", "operator_scores"},
        "proposer_runs": {"commenter_verdicts"},
        "proposals": {
            *(
                "commenter_verdicts",
                "commenters",
                "proposer_runs",
                "arrivals/proposal",
                "arrivals/county-decision",
            )
        },
        "outreach": {
            *("proposals", "commenter_verdicts", "county_buy_box", "commenters", "deed_pulls"),
            *("arrivals/buyer-drafts", "arrivals/draft-status"),
        },
        "zip_county_shares": {"arrivals/geo"},
    }
    parents = {name: graph.get(key(name)).parent_keys for name in expected}
    assert {
        name: {each.to_user_string() for each in found} for name, found in parents.items()
    } == expected


def test_the_proposer_runs_from_its_schedule_which_is_off_by_default(
    app, make_app, definitions, run, materialize, value
):
    submit(app, "capture", **make_thread(1, "In 76541", dict.fromkeys("ABC", "Interested")))
    assert materialize("proposals").success
    assert value("SELECT count(*) FROM proposer_runs") == 0
    schedule = definitions.resolve_schedule_def("propose_counties_schedule")
    assert schedule.cron_schedule == ["0 8 * * *"]
    assert schedule.execution_timezone == "America/Chicago"
    assert run(schedule.job_name).ok
    assert value("SELECT county FROM proposals") == "Bell"
    default = build_definitions(make_app(REAL_ESTATE_ALONE))
    assert schedule.name not in {each.name for each in default.schedules}


def test_sensors_carry_a_quiet_pull_to_a_new_box(
    app, gateway, clock, tick, run, materialize, ingest
):
    today, bell = app.now().date(), {"county": "Bell"}
    ingest("deeds", "a.csv", write_xleads(make_deeds("76542", 30, today, days=2000)))
    gateway.post("/operator-score", json={"zip": "76541", "score": 8})
    for chunk in split_pull(make_deeds("76541", 100, today), None):
        gateway.post("/zip-buyers", json=chunk)
    assert "apply_zip_buyers" in tick("webhooks")
    assert materialize("deed_pulls").success
    tick("quiet_deed_pulls")
    assert "apply_deeds_quiet" not in tick("webhooks")

    clock.advance(minutes=2)
    tick("quiet_deed_pulls")
    assert "apply_deeds_quiet" in tick("webhooks")
    report = run("apply_deeds_quiet")
    assert report.ok and not [step for step in report.steps if step.outcome == "check failed"]
    box = gateway.get("/county-buy-box", params=bell).json()
    assert (box["status"], box["deeds"], box["stale"]) == ("served", 130, False)
    assert box["listsource"]["BEDROOMS_NBR"] == [3, 4]
    best = gateway.get("/zip-ranking", params=bell).json()["zips"][0]
    assert (best["zip"], best["tier"], best["operator_score"]) == ("76541", "hot", 8)

    def roll_is_fresh():
        check = dg.AssetCheckKey(key("zip_buyer_roll"), "roll_is_as_new_as_its_deeds")
        job = app.once(build_definitions).resolve_implicit_global_asset_job_def()
        only = job.get_subset(asset_selection=set(), asset_check_selection={check})
        return only.execute_in_process(raise_on_error=False).get_asset_check_evaluations()[0].passed

    assert roll_is_fresh() and not gateway.get("/zip-ranking").json()["stale"]
    assert tick("stale_markets") == []
    clock.advance(minutes=1)
    ingest("deeds", "b.csv", write_xleads(make_deeds("76542", 30, today)))
    assert len(tick("stale_markets")) == 1
    assert not roll_is_fresh()
    assert gateway.get("/county-buy-box", params=bell).json()["stale"]
    assert gateway.get("/zip-ranking").json()["stale"]


def grow_band(values):
    """The rule as it is stated: from the mode, take in the fuller neighbour until 80% is held."""
    counts = Counter(values)
    low = high = statistics.mode(values)
    while (held := sum(counts[n] for n in range(low, high + 1))) < 0.8 * len(values):
        low, high = (low - 1, high) if counts[low - 1] >= counts[high + 1] else (low, high + 1)
    return {"low": low, "high": high, "coverage": pytest.approx(held / len(values))}


@pytest.mark.corpus
def test_the_models_pass_their_unit_tests_and_agree_with_king_county(app, gateway, ingest, shared):
    path = shared / "data/homes/king_county_sales.csv"
    assert ingest("deeds", path).rows == {"deeds": 21_612}
    tight = [deed | {"beds": 3} for deed in make_deeds("76541", 40, app.now().date())]
    typo = [deed | {"zip": "78664"} for deed in (*tight, tight[0] | {"beds": 33, "price": 0})]
    ingest("deeds", "tight.csv", write_xleads(tight + typo))

    results = app.once(dbt).run(
        ["build", "--select", *MODELS, "--indirect-selection=cautious"], dbt_variables(app)
    )
    assert {
        name: r.message for name, r in results.items() if r.status not in ("pass", "success")
    } == {}
    assert sum(name.startswith("unit_test.") for name in results) == 4

    box = gateway.get("/county-buy-box", params={"county": "King", "state": "WA"}).json()
    sales = list(csv.DictReader(path.read_text().splitlines()))
    beds = [int(sale["bedrooms"]) for sale in sales if 0 < int(sale["bedrooms"]) < 13]
    assert box["beds"] == grow_band(beds) | {"mode": 3, "weak": False}
    assert (box["beds"]["low"], box["beds"]["high"], round(box["beds"]["coverage"], 3)) == (
        2,
        4,
        0.901,
    )
    baths = [count for sale in sales if (count := float(sale["bathrooms"]))]
    assert (box["baths"]["low"], box["baths"]["high"], box["baths"]["weak"]) == (1, 2.5, False)
    assert box["baths"]["coverage"] == pytest.approx(sum(1 <= n <= 2.5 for n in baths) / len(baths))
    columns = {
        "price": "price",
        "sqft": "sqft_living",
        "year_built": "yr_built",
        "lot_sqft": "sqft_lot",
    }
    for measure, column in columns.items():
        values = [float(sale[column]) for sale in sales]
        assert list(box[measure].values()) == statistics.quantiles(values, method="inclusive")
    assert (box["status"], box["zips"]) == ("served", 70)

    clean, with_typo = (
        gateway.get("/county-buy-box", params={"county": name}).json()
        for name in ("Bell", "Williamson")
    )
    assert clean["beds"] == {"low": 3, "high": 3, "mode": 3, "coverage": 1, "weak": False}
    assert (with_typo["beds"], with_typo["price"]) == (clean["beds"], clean["price"])
    assert (clean["status"], with_typo["deeds"]) == ("narrow", 41)
