import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.core.incoming.arrivals import Kind, Outcome


@pytest.fixture
def notes(app, tx):
    """A kind of arrival that writes a row for each line. Queue faults in `.faults`."""
    tx.execute("CREATE TABLE notes (inbox_id bigint, line text)")

    def handle(arrival):
        lines = arrival.read().decode().splitlines()
        if lines == ["bad"]:
            raise Refused("it is bad")

        def apply(tx):
            for line in lines:
                tx.execute("INSERT INTO notes VALUES (%s, %s)", [arrival.id, line])
            if handle.faults:
                raise handle.faults.pop(0)
            written = sum(line != "uncounted" for line in lines)
            return Outcome({"written": written}, rows_in=len(lines), keep_file="keep" in lines)

        return apply

    handle.faults = []
    app.kinds = {"notes": Kind("notes", "platform", handle, files=True, max_bytes=1000, workers=2)}
    return handle
