"""Deeds add unless they say that they are whole, and an import can be taken back."""

import random
from datetime import UTC, date, datetime

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming import undoing
from viska_pipeline.core.parsing.wholeness import says_whole
from viska_pipeline.realestate.buyers import gates
from viska_pipeline.realestate.replacing import Offered, Stored, judge
from viska_pipeline.wiring.realestate.buyers.feature import submit

EARLY, LATE = (datetime(2026, 1, day, tzinfo=UTC) for day in (1, 2))


def sales(numbers, price="", street="Elm St", code="76541"):
    lines = (f"Oak {n} LLC,{n} {street},{code},2026-02-03,{price}\n" for n in numbers)
    return "Buyer,Address,Zip,Sale Date,Price\n" + "".join(lines)


@pytest.fixture
def give(ingest, clock):
    def later(name, content):
        clock.advance(seconds=1)
        return ingest("deeds", name, content)

    return later


@pytest.fixture
def stored(tx):
    query = "SELECT split_part(address, ' ', 1)::int, price_cents / 100 FROM zip_buyers"
    return lambda code="76541": sorted(tx.execute(f"{query} WHERE zip = %s", [code]))


@pytest.mark.parametrize(
    ("offered", "action"),
    [
        (Offered(2, False, LATE), "add"),
        (Offered(2, True, LATE), "replace"),
        (Offered(2, True, LATE, "rows were left out"), "hold"),
        (Offered(23, True, LATE, "rows were left out"), "replace"),
        (Offered(99, True, EARLY), "outdated"),
    ],
)
def test_the_rule(offered, action):
    assert judge(offered, Stored(24, LATE)).action == action


def test_what_says_whole():
    assert says_whole("Bell_WHOLE.csv", {}) and says_whole("a.csv", {"whole": True})
    assert not any(says_whole(name, {}) for name in ("wholesale.csv", "not whole.csv", "full.csv"))


def test_a_file_adds_and_a_sale_that_is_known_gains_its_new_facts(give, stored, tx):
    give("a.csv", sales([1, 2]))
    assert give("b.csv", sales([2, 3], 9, "ELM STREET")).rows == {"deeds": 2}
    receipt = give("c.csv", sales([2, 4]))
    assert receipt.rows == {"deeds": 1, "repeated": 1} and "had 3 deeds" in receipt.reason
    assert stored() == [(1, None), (2, 9), (3, 9), (4, None)] and gates.rows_landed(tx).ok


def test_a_held_pull_never_overwrites_a_newer_one(app, give, stored):
    give("a.csv", sales(range(1, 11)))
    for name in ("b whole.csv", "c whole.csv"):
        assert give(name, sales([ord(name[0])]) + "Bad,1 Elm St,Texas,,\n").rows["held"] == 1
    give("d.csv", sales([50]))
    submit(app, "pull-decision", pull_id=3, action="approve")
    with pytest.raises(Refused, match="outdated"):
        submit(app, "pull-decision", pull_id=2, action="approve")
    assert stored() == [(50, None), (99, None)]


@pytest.mark.parametrize(
    "content",
    [
        "Owner,Address,Zip,Phone\nAnn Lee,1 Elm St,76541,5125550100\n",
        "Owner,Address,Zip,Last Sale Date\nAnn Lee,1 Elm St,76541,1998-02-03\n",
        "Owner,Address,Zip,Sale Date\nAnn Lee,1 Elm St,76541,2031-02-04\n",
        "Owner,Address,Zip,Last Sale Date\nAl,1 A St,76541,2025-01-02\nBo,2 A St,76541,1999-01-02",
        "Owner,Address,Zip,Last Sale Date,Auction Date\nAl,1 A St,76541,2025-01-02,2027-02-02",
    ],
)
def test_a_list_of_sellers_is_refused(give, stored, content):
    assert "list of sellers" in give("whole.csv", content).reason and not stored()


@pytest.mark.parametrize("seed", range(6))
def test_undoing_a_file_equals_never_importing_it(app, give, stored, tx, seed):
    pick = random.Random(seed)
    files = [
        (pick.choice(["part", "part", "whole"]), pick.sample(range(1, 9), 4), pick.choice(["", n]))
        for n in range(1, 5)
    ]
    ids = [give(f"{name}.csv", sales(*rest)).id for name, *rest in files]
    gone = pick.randrange(4)
    with app.db.transaction() as writing:
        undoing.undo(writing, app.kinds, ids[gone], app.now())
    for name, *rest in files[:gone] + files[gone + 1 :]:
        give(f"{name}.csv", sales(*rest, code="78664"))
    assert stored() == stored("78664") and gates.rows_landed(tx).ok


def test_investorbase_gives_a_flippers_purchase_and_how_to_reach_them(give, tx):
    give(
        "a.csv",
        "Entity Name,Buyer Type,Wireless 1,Landline 1,Address,Zip,Most Recent Sale Date,"
        "Most Recent Sale Price,Prior Sale Date,Prior Sale Price,Beta: Possible Email\n"
        "Oak LLC,flipper,5125550101,5125550102,1 Elm St,76541,2026-05-06,9,2026-01-02,5,o@o.test\n"
        "Ash LLC,landlord,,,2 Elm St,76541,2026-05-06,9,2001-01-02,5,\n",
    )
    query = "SELECT sale_date, price_cents, buyer_phones, buyer_emails FROM zip_buyers ORDER BY 1"
    assert tx.execute(query).fetchall() == [
        (date(2026, 1, 2), 500, ["+15125550101", "+15125550102"], ["o@o.test"]),
        (date(2026, 5, 6), 900, None, None),
    ]


@pytest.mark.corpus
def test_the_cases(ingest, shared, value):
    for name in ("full", "two-new", "investorbase"):
        ingest("deeds", shared / f"cases/lists/deeds-{name}.csv")
    assert value("SELECT count(*) FROM zip_buyers WHERE zip = '76541'") == 24
    assert value("SELECT count(*) FROM zip_buyers WHERE buyer_phones[1] || buyer_emails[1] > ''")
