from datetime import UTC, datetime

import pytest

from tests.realestate.leads.new_layouts import TODAY
from viska_pipeline.adapters.tabular import read_tables
from viska_pipeline.core.parsing.tables import Choice
from viska_pipeline.realestate.leads.layouts import Catalogue, list_remarks
from viska_pipeline.realestate.leads.reading import RecordReader

KNOWN = Catalogue()
NOW = datetime(2026, 12, 1, tzinfo=UTC)


@pytest.fixture
def read(tmp_path):
    """Gives a file's records and its receipt's remarks, with no database."""

    def read(content, known=KNOWN, **choice):
        path = tmp_path / "stored"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        table = next(read_tables(path, "list.csv", known, Choice(**choice)))
        plan = known.plan(table, TODAY)
        return list(RecordReader(table, plan, "", "", NOW)), "; ".join(list_remarks(table, plan))

    return read
