"""An import that is interrupted while its second thread is writing."""

import signal
import threading
import time
from datetime import UTC, datetime
from unittest.mock import patch

import pytest

from viska_pipeline.realestate.leads.batch import Batch
from viska_pipeline.realestate.leads.intake import Intake
from viska_pipeline.realestate.leads.records import LeadRecord, Source


def test_a_second_ctrl_c_lets_no_statement_outlive_the_rollback(tx, value):
    records = [LeadRecord(f"{number} Elm St, Austin, TX 78704") for number in (82, 84)]

    def write(batch):
        for _ in range(2):
            time.sleep(0.1)
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.1)
        try:
            original(batch)
        finally:
            written.set()

    original, written = Batch.write, threading.Event()
    with patch.object(Batch, "write", write), pytest.raises(KeyboardInterrupt), tx.transaction():
        Intake(tx, datetime.now(UTC)).add(records, Source("a list"), lambda _: None)
    assert written.wait(5)
    assert value("select count(*) from leads") == 0
