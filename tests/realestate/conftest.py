"""The vendors that outreach and calls share."""

import pytest

from viska_pipeline.demo.simulators.highlevel import HighLevelSimulator


@pytest.fixture
def crm(clock):
    with HighLevelSimulator() as simulator:
        simulator.clock, simulator.limit = clock, 10**6
        yield simulator


@pytest.fixture
def counters(tx):
    """A workflow's own counters, without those of its paid calls."""
    query = """
        SELECT sensor, sum(delta)::int FROM observability.intake_events
        WHERE workflow = %s AND sensor !~ 'llm|rentcast' GROUP BY 1
    """
    return lambda workflow: dict(tx.execute(query, [workflow]).fetchall())
