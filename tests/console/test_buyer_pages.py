"""What the operator can put right on Proposals, Drafts and Markets."""

import pytest

from viska_pipeline.core.database.migrate import FOLDER
from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.buyer_samples import make_thread
from viska_pipeline.realestate.buyers.capture.location import read_place
from viska_pipeline.wiring.realestate.buyers.feature import submit


@pytest.mark.parametrize(
    ("typed", "county"),
    [
        ("killeen", "Bell"),
        ("Round Rock, TX", "Williamson"),
        ("round rock tx", "Williamson"),
        ("Austin", "Travis"),
        ("Austin County", "Austin"),
        ("Bell Co", "Bell"),
        ("Hays", "Hays"),
        ("Bastrop", "Bastrop"),
        ("Kyle, TX 78640", "Hays"),
        ("Tulsa, OK", "Tulsa"),
    ],
)
def test_a_place_is_a_zip_a_city_or_a_county(typed, county):
    assert read_place(typed, ["TX"]).county == county


@pytest.mark.parametrize(
    ("typed", "said"),
    [("Caldwell", "Caldwell County, TX or Burleson County, TX"), ("Nowhere", "no ZIP, city or")],
)
def test_a_doubtful_place_is_refused(typed, said):
    with pytest.raises(Refused, match=said):
        read_place(typed, ["TX"])


def test_a_dismissed_post_stays_so_until_it_is_placed(app, read, post, rows):
    thread = make_thread(1, "Who knows a plumber?", {"Ann": "Try 76541"})
    submit(app, "capture", **thread)
    assert "Posts that need a place" in read("/review/proposals")
    post("/posts/1/dismiss")
    submit(app, "capture", **thread)
    assert "Posts that need a place" not in read("/review/proposals")
    assert "plumber" in read("/review/proposals") and rows("SELECT FROM zip_progress") == []
    assert "Bell County" in post("/posts/1/place", where="Killeen")["notice"]
    assert "plumber" not in read("/review/proposals")


def test_drafts_go_with_their_county_and_can_come_back(app, tx, read, post, value):
    for county in ("Bell", "Hays"):
        submit(app, "county-decision", county=county, action="approve")
    tx.execute("""
        INSERT INTO outreach
            (person_key, name, county, status, state, message, format, drafted_at, inbox_id)
        SELECT *, 'TX', 'Hi', 'prose', now(), 1 FROM (VALUES ('a', 'Ana', 'Bell', 'draft'),
            ('b', 'Bo', 'Bell', 'sent'), ('c', 'Cy', 'Hays', 'draft'),
            ('forgotten:d', 'Gone', 'Hays', 'dropped')) AS given
    """)
    assert "dropped: 1" in post("/counties/decide", county="Bell, TX", action="decline")["notice"]
    statuses = "SELECT string_agg(status, ' ' ORDER BY draft_id) FROM outreach"
    assert value(statuses) == "dropped sent draft dropped"
    assert read("/review/drafts").count("Bring it back") == 1
    assert "is declined" in post("/drafts/1", 422, status="draft")["reason"]
    post("/drafts/4", 422, status="draft")
    post("/counties/decide", county="Bell, TX", action="approve")
    post("/drafts/1", status="draft")
    assert "Draft for Ana" in read("/review/drafts")

    tx.execute("UPDATE proposals SET status = 'declined' WHERE county = 'Hays'")
    tx.execute((FOLDER / "660_dismissed_posts.sql").read_bytes())
    assert value(statuses) == "draft sent dropped dropped"


def test_a_market_is_the_county_asked_for_and_takes_a_score(app, read, post, rows):
    submit(app, "operator-score", zip="76541", score=1, note="by the base")
    assert "ZIPs of Bell, TX" in read("/markets", county="bell")
    elsewhere = read("/markets", county="Hays, TX")
    assert "No market yet for Hays, TX" in elsewhere and "76541" not in elsewhere
    post("/markets/score", zip="76541", score="7.5", note="by the base")
    assert 'value="7.5"' in read("/markets") and 'value="by the base"' in read("/markets")
    post("/markets/score", 422, zip="76541", score="high")
    post("/markets/score", zip="76541", score="")
    assert rows("SELECT FROM operator_scores") == []
