"""The charts' geometry, and the parcel reader's HTML."""

import math

from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.console import charts, parcel_text
from viska_pipeline.console.distributions import choose_bins, read_distributions
from viska_pipeline.demo.buyer_samples import make_deeds, write_xleads
from viska_pipeline.realestate.geo.zips import County

PIECES = [*"*_`#|>[]()\n !", "\n\n", "word", "<script>", "![a](http://example.com/a.png)"]
PIECES += ["[a](javascript:alert(1))", "<img src=x>", "\ufdd0", "&lt;"]


def soup(body, quote=None, number=1):
    return BeautifulSoup(parcel_text.render_part(body, number, quote, "/p").html, "lxml")


def test_an_unknown_figure_breaks_the_line():
    assert charts.trace([(0, 1), (1, None), (2, 3), (4, 2)]) == "M0 100h0M50 0h0L100 50"
    assert charts.trace([(0, 0), (1, 0)], from_zero=True) == "M0 100h0L100 100"
    assert charts.trace([(0, 1), (1, None)]) == ""


@given(st.lists(st.tuples(st.floats(25, 49), st.floats(-124, -67), st.integers(0, 999))))
def test_every_zip_is_inside_the_plot_with_north_up(places):
    dots = charts.plot(places)
    assert all(d.radius <= d.x <= charts.MAP_WIDTH - d.radius for d in dots)
    assert all(d.radius <= d.y <= charts.MAP_HEIGHT - d.radius for d in dots)
    labels = [dot.label for dot in dots if dot.label]
    assert all(math.dist(label, (d.x, d.y)) > d.radius for label in labels for d in dots)
    from_north = [
        dot.y for _, dot in sorted(zip(places, dots, strict=True), key=lambda p: -p[0][0])
    ]
    assert from_north == sorted(from_north)


@given(st.integers(1, 10**8), st.integers(0, 10**8))
def test_the_bins_hold_the_box(low, width):
    start, step, bins = choose_bins(low, low + width)
    assert start <= low and low + width < start + step * bins and bins <= 22


def test_a_distribution_counts_each_deed_that_has_its_measure(app, ingest, tx, value, read):
    ingest("deeds", "deeds.csv", write_xleads(make_deeds("78664", 80, app.now().date())))
    unknown = dict.fromkeys(("low", "high", "p25", "p75"))
    box = dict.fromkeys(("baths", "price", "year_built", "lot_sqft"), unknown)
    box |= {"beds": {"low": 3, "high": 4}, "sqft": {"p25": 1500, "p75": 1600}}
    drawn = read_distributions(tx, County("Williamson", "TX"), box)
    assert drawn["beds"].counts[2] == value("SELECT count(*) FROM zip_buyers WHERE beds = 3") > 0
    assert sum(drawn["sqft"].counts) == value("SELECT count(sqft) FROM zip_buyers")
    assert drawn["beds"].band == (28.57, 57.14)
    page = read("/markets")
    assert "<circle" in page and "is rebuilding" in page and "histogram" not in page
    tx.execute("""
        CREATE TABLE county_buy_box AS SELECT 'Williamson' AS county, 'TX' AS state,
            'narrow' AS status, 1500.0::float8 AS sqft_p25, 1550.0::float8 AS sqft_median,
            1600.0::float8 AS sqft_p75
    """)
    page = read("/markets")
    assert "1,500 to 1,600" in page and page.count('"deeds inside"') == 5


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(0, 99), st.integers(1, 99))
def test_a_parcel_brings_no_markup_of_its_own(body, start, length):
    start = min(start, len(body))
    page = soup(body, (start, min(start + length, len(body))))
    assert not page.select("script, img, [style]") and "\ufdd0" not in str(page)
    assert all(link["href"].startswith("http") for link in page.select("a[href]"))


def test_a_quote_is_marked_across_elements_and_only_at_its_offset():
    quote = "**We** cut to **Sell**"
    body = f"<!-- page 1 -->\n\n{quote}\n\n![Chart](figures/a-p1-1.png)\n\n- {quote} today."
    page = soup(body, (body.rindex(quote), body.rindex(quote) + len(quote)))
    assert "".join(mark.text for mark in page.select("li mark")) == "We cut to Sell"
    assert not page.select("p mark") and len(page.select("#quote")) == 1
    assert page.img["src"] == "/p/figures/a-p1-1.png" and page.small.text == "Page 1"


def test_a_long_parcel_is_read_in_parts_that_lose_nothing():
    body = "\n\n".join(f"Paragraph {n}." for n in range(9000))
    count = parcel_text.render_part(body, 1, None, "").count
    parts = [soup(body, number=number) for number in range(1, count + 1)]
    assert count > 2 and [p.text for part in parts for p in part("p")] == body.split("\n\n")
    assert soup(body, (body.index("8888"), body.index("8888") + 4)).mark.text == "8888"
