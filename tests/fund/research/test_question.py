from datetime import date

import pytest

from viska_pipeline.fund.research.periods import take_period
from viska_pipeline.fund.research.question import Names, read

TODAY = date(2026, 4, 15)


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("in March", "2026-03-01", "2026-03-31"),
        ("in may", "2025-05-01", "2025-05-31"),
        ("during 2024", "2024-01-01", "2024-12-31"),
        ("on March 3rd, 2025", "2025-03-03", "2025-03-03"),
        ("since 2026-02-10", "2026-02-10", None),
        ("after Jan 2025 before 2026", "2025-02-01", "2025-12-31"),
        ("between November and February 2024", "2023-11-01", "2024-02-29"),
        ("last week", "2026-04-06", "2026-04-12"),
        ("this month", "2026-04-01", None),
        ("the past 10 days", "2026-04-05", None),
        ("yesterday", "2026-04-14", "2026-04-14"),
    ],
)
def test_periods(text, since, until):
    period, rest = take_period(f"ships {text}", TODAY)
    assert ([day and str(day) for day in period], rest.strip()) == ([since, until], "ships")


@pytest.mark.parametrize("text", ["in margins", "on 31 February", "2026 guidance", "in 2026E"])
def test_what_is_no_period_stays_as_words(text):
    assert take_period(text, TODAY) == ((None, None), text)


@pytest.mark.parametrize(
    ("typed", "sources", "symbols"),
    [
        ("What did Alder say about Fenwick?", ["alder"], ["FEN"]),
        ("What did Fenwick say about COST?", ["fenwick"], ["COST"]),
        ("Fenwick's cost of deposits", [], ["FEN"]),
        ("$cost from Fenwick", ["fenwick"], ["COST"]),
        ('"Alder" -Fenwick', [], []),
    ],
)
def test_a_bank_writes_or_is_written_about(typed, sources, symbols):
    names = Names(["alder", "fenwick"], {}, {"FEN": ["Fenwick"], "COST": ["Costerly"]})
    asked = read(typed, names, TODAY)
    assert (asked.sources, list(asked.companies)) == (sources, symbols)
