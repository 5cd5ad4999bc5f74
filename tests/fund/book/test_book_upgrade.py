from datetime import date

from viska_pipeline.core.database.migrate import FOLDER
from viska_pipeline.demo.flex_statements import write_element as el
from viska_pipeline.demo.flex_statements import write_file, write_statement

OLD, NEW = date(2026, 6, 15), date(2026, 8, 14)


def test_a_heartbeat_that_a_statement_without_positions_moved_is_put_back(book):
    book.ingest(write_file(write_statement(el("OpenPositions"), day=OLD)))
    book.ingest(write_file(write_statement(el("Trades"), day=NEW)))
    book.conn.execute("update flex_sync_status set last_as_of = %s", [NEW])
    book.conn.execute((FOLDER / "441_book_heartbeat.sql").read_bytes())
    assert book.column("select last_as_of from flex_sync_status") == [OLD]
