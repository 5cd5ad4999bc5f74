import json
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from viska_pipeline.bootstrap.platform.queues import replay_spools
from viska_pipeline.core.database.db import rows as read
from viska_pipeline.core.monitoring import events
from viska_pipeline.demo.loopback import served
from viska_pipeline.gateway import server

EVENT = {"workflow": "w", "sensor": "s"}


def test_each_answer_names_its_own_committed_row(gateway, rows):
    def post(n):
        return gateway.post("/webhook/intake-event", json=EVENT | {"delta": n}).json()["id"]

    with ThreadPoolExecutor(16) as pool:
        ids = list(pool.map(post, range(200)))
    stored = rows("SELECT id FROM observability.intake_events ORDER BY delta")
    assert [row["id"] for row in stored] == ids


def test_fields_as_emitters_send_them(gateway, rows):
    sent = {"delta": "0.10", "category": "", "occurred_at": "2026-03-08T01:00:00-06:00"}
    gateway.post("/intake-event", json=EVENT | sent)
    (row,) = rows("SELECT * FROM observability.intake_events")
    assert (str(row["delta"]), row["category"]) == ("0.1", None)
    assert row["occurred_at"] == datetime(2026, 3, 8, 7, tzinfo=UTC)


@pytest.mark.parametrize(
    ("body", "workflow", "cause"),
    [
        (b"", "(missing)", "body"),
        (b"\xff\x00", "(missing)", "body"),
        (b"[" * 50_000, "(missing)", "body"),
        (b" " * 100_000, "(missing)", "larger than"),
        (b'{"workflow": "w"}', "w", "sensor"),
        (b'{"workflow": "\\u0000", "sensor": "s"}', "(missing)", "workflow"),
        (b'{"workflow": "w", "sensor": "s", "delta": "lots"}', "(missing)", "delta"),
    ],
    ids=range(7),
)
def test_a_malformed_payload_is_stored_and_told_why(gateway, rows, body, workflow, cause):
    answer = gateway.post("/intake-event", content=body).json()
    assert answer["ok"] and answer["skipped"] and cause in answer["reason"]
    stored = rows("SELECT id, workflow FROM observability.intake_events")
    assert stored == [{"id": answer["id"], "workflow": workflow}]


def test_any_json_at_all_is_storable(app, tx):
    moments = st.datetimes().map(datetime.isoformat)
    offsets = st.sampled_from(["", "Z", "+23:59", "-23:59"])
    anything = st.one_of(st.none(), st.text(), st.floats(), st.integers(), st.lists(st.text()))
    optional = {"category": anything, "delta": anything}
    optional["occurred_at"] = anything | st.tuples(moments, offsets).map("".join)

    @given(st.fixed_dictionaries({"workflow": anything, "sensor": st.text()}, optional=optional))
    def storable(payload):
        record = events.read_event(json.dumps(payload).encode(), app.now())
        assert len(tx.execute(events.INSERT, events.parameters([record])).fetchall()) == 1

    storable()


def signal_all(processes, number):
    for process in processes:
        # A backend may have just ended.
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)


class TestWithItsOwnPostgres:
    @pytest.fixture
    def config(self):
        return [{"database_url": None}]

    @pytest.fixture
    def site(self, app):
        return server.create_gateway(app)

    @pytest.fixture
    def gateway(self, site, patient):
        with served(site, "test-operator-token") as client:
            yield client

    def test_with_postgres_down_or_hung_it_spools_and_catches_up(self, app, site, gateway, patient):
        app.db.url()
        assert "id" in gateway.post("/intake-event", json=EVENT).json()
        app.postgres.stop()
        assert gateway.get("/healthz").status_code == 503
        answers = [gateway.post("/intake-event", json=EVENT).json() for _ in range(3)]
        assert gateway.post("/files/flex", content=b"x").status_code == 503
        app.postgres.attach()
        assert "id" in gateway.post("/intake-event", json=EVENT).json()

        patient.undo()
        site.state.events._patience = server._COUNTER_SECONDS
        pid = int((app.postgres.data / "postmaster.pid").read_text().split()[0])
        frozen = [psutil.Process(pid), *psutil.Process(pid).children()]
        started = time.monotonic()
        try:
            signal_all(frozen, signal.SIGSTOP)
            answers += [gateway.post("/intake-event", json=EVENT).json() for _ in range(2)]
        finally:
            signal_all(frozen, signal.SIGCONT)
        assert time.monotonic() - started < 15

        assert all(answer["ok"] and "id" not in answer for answer in answers)
        replay_spools(app)
        with app.db.connection() as connection:
            # The frozen server may also have committed the event that was then spooled.
            assert len(read(connection, "SELECT id FROM observability.intake_events")) == 7
            assert read(connection, "SELECT id FROM obsidian_error_handler WHERE node = 'insert'")
