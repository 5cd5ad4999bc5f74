import time
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from viska_pipeline.bootstrap.platform.llm import paid_calls
from viska_pipeline.core.clock import CHICAGO
from viska_pipeline.core.faults import Transient, Uncertain
from viska_pipeline.core.vendors.paid import Bought, Budget, OverBudget, Payer

BUDGET = Budget("tracer", 0.3, "tracer.daily_budget_usd")


@pytest.fixture
def clock(clock):
    """Stopped, so that no day ends within a test."""
    clock.set(clock())
    return clock


@pytest.fixture
def bought():
    return []


@pytest.fixture
def call(app, bought):
    def go(request, fault=None, budget=BUDGET, **options):
        def buy():
            bought.append(request)
            time.sleep(0.01)
            if fault:
                raise fault
            return Bought(None if request == "miss" else {"for": request}, 0.1)

        payer = Payer("realestate", "tests")
        return app.once(paid_calls).call(budget, payer, request, buy, estimate_usd=0.1, **options)

    return go


def test_an_equal_request_is_paid_for_once_and_counted(call, bought, rows):
    assert call({"a": 1, "b": 2}) == call({"b": 2, "a": 1}) == {"for": {"a": 1, "b": 2}}
    assert (call("miss"), call("miss")) == (None, None)
    assert len(bought) == 2
    counted = rows("SELECT sensor, sum(delta)::float FROM observability.intake_events GROUP BY 1")
    assert {row["sensor"]: row["sum"] for row in counted} == {
        "tracer_calls": 2,
        "tracer_cache_hits": 2,
        "spend_tracer": 0.2,
    }


def test_calls_that_a_wrong_clock_dated_ahead_spend_nothing_of_today(app, call, clock):
    clock.advance(days=2)
    call("a")
    clock.advance(days=-2)
    assert app.once(paid_calls).left_today(BUDGET) == BUDGET.daily_usd


def test_an_old_answer_is_bought_again(call, bought, clock):
    call("a")
    clock.advance(days=2)
    call("a", max_age=timedelta(days=3))
    assert len(bought) == 1
    call("a", max_age=timedelta(days=1))
    assert len(bought) == 2


def test_simultaneous_callers_neither_pay_twice_nor_overspend(call, bought):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(call, ["same"] * 8))
        attempts = [pool.submit(call, number) for number in range(8)]
    assert len(bought) == 3
    assert sum(isinstance(each.exception(), OverBudget) for each in attempts) == 6


def test_a_spent_budget_is_reported_spares_the_cache_and_ends_at_midnight(call, clock, value):
    clock.set(datetime(2026, 3, 2, 23, 30, tzinfo=CHICAGO))
    for request in "abc":
        call(request)
    with pytest.raises(OverBudget, match=r"tracer\.daily_budget_usd"):
        call("d")
    assert "budget of $0.30" in value("SELECT message FROM obsidian_error_handler")
    assert call("a") == {"for": "a"}
    assert call("d", budget=Budget("other", 1, "other.budget")) == {"for": "d"}
    clock.advance(minutes=31)
    assert call("d") == {"for": "d"}


@pytest.mark.parametrize(("fault", "left"), [(Transient("down"), 0.3), (Uncertain("late"), 0.2)])
def test_a_fault_is_not_cached_and_costs_only_if_the_vendor_may_have_acted(app, call, fault, left):
    with pytest.raises(Transient):
        call("a", fault)
    assert app.once(paid_calls).left_today(BUDGET) == pytest.approx(left)
    assert call("a") == {"for": "a"}
