"""`daily` leaves a derived table alone only while a build would make the same one."""

import pytest

from viska_pipeline.bootstrap.derived import Basis
from viska_pipeline.core.database.catalog import mark
from viska_pipeline.core.monitoring import events

SOURCES = ["source", "observability.counted_events"]


def basis(app):
    return Basis(app, SOURCES, ["model"])


@pytest.fixture
def clock(clock):
    """Stopped, so that no day ends within a test."""
    clock.set(clock())
    return clock


@pytest.fixture
def built(app, tx):
    tx.execute("CREATE TABLE source AS SELECT 1 AS n; CREATE TABLE model AS TABLE source")
    mark(tx, "model")
    first = basis(app)
    assert not first.is_unchanged()
    return first


def test_the_same_rows_written_again_and_a_builds_own_counters_change_nothing(app, tx, built):
    built.keep()
    tx.execute("UPDATE source SET n = 1")
    events.count(tx, "intake-aggregation", {"ig_rows_written": 1}, app.now())
    assert basis(app).is_unchanged()


def test_each_thing_that_decides_a_build_calls_for_one(app, tx, clock, built):
    changes = [
        lambda: tx.execute("UPDATE source SET n = 2"),
        lambda: tx.execute("DELETE FROM source"),
        lambda: tx.execute("UPDATE model SET n = NULL"),
        lambda: events.count(tx, "outbound", {"sent": 1}, app.now()),
        lambda: clock.advance(days=1),
        lambda: tx.execute("DROP TABLE model"),
    ]
    for change in changes:
        basis(app).keep()
        assert basis(app).is_unchanged()
        change()
        assert not basis(app).is_unchanged()


def test_a_row_that_comes_during_a_build_is_a_change(app, tx, built):
    tx.execute("INSERT INTO source VALUES (2)")
    built.keep()
    assert not basis(app).is_unchanged()
