"""The old database's tables come over, through Viska's own readers."""

import json

from viska_pipeline.fund.book import gate
from viska_pipeline.fund.book.sections import POSITIONS, TRADES

OLD = """
create schema old_docs;
create table old_docs.okf_parcels (parcel_id text, title text, status text, frontmatter jsonb);
create table old_docs.okf_bodies (parcel_id text, body text);
insert into old_docs.okf_parcels select 'sha1:' || repeat(id, 20), 'Idle ships', status,
    '{"source": "Alder", "source_kind": "broker", "report_date": "2026-03-02", "status": "stable"}'
from (values ('a', 'stable'), ('b', 'deprecated'), ('c', 'stable')) as given (id, status);
insert into old_docs.okf_bodies select 'sha1:' || repeat(id, 20), repeat('Ships lie idle. ', 9)
from unnest(array['a', 'b']) as id;

create schema old_book;
create table old_book.open_positions (
    account_id text, report_date date, symbol text, position numeric, mark_price float8, desk text
);
insert into old_book.open_positions values ('U1', '2026-02-27', 'A&B', 10, 1e-7, 'macro'),
    ('U1', '2026-03-02', 'A&B', 15, 2.5, 'macro'), (null, '2026-03-02', 'X', 1, 1, null);
create table old_book.trades (
    account_id text, report_date date, symbol text, quantity int, trade_price numeric,
    date_time timestamptz
);
insert into old_book.trades values ('U1', '2026-03-02', 'A&B', 5, 2.4, '2026-03-02 15:00Z');
create table old_book.nav (account_id text, report_date date, worth numeric);
"""


def test_parcels_and_the_book_come_over_and_the_rest_is_named(app, tx, viska, ingest, tmp_path):
    tx.execute(OLD)
    schemas = ("--parcel-schema", "old_docs", "--book-schema", "old_book")
    done = viska("old-tables", app.db.url(), tmp_path / "out", *schemas, "--json")
    moved = {each["table"].partition(".")[2]: each for each in json.loads(done.stdout)}
    assert {name: (each["rows"], each["written"]) for name, each in moved.items()} == {
        "okf_parcels": (3, 1),
        "nav": (0, 0),
        "open_positions": (3, 2),
        "trades": (1, 1),
    }
    assert "no total column" in moved["nav"]["note"] and "sha1:ccc" in moved["okf_parcels"]["note"]
    for path in sorted((tmp_path / "out").glob("*/*")):
        receipt = ingest(path.parent.name, path)
        assert receipt.status == "landed", receipt.reason

    def read(query):
        return tx.execute(query).fetchall()

    assert read("SELECT parcel_id, title FROM okf_parcels") == [("sha1:" + "a" * 20, "Idle ships")]
    assert read(
        "SELECT report_date::text, symbol, quantity, mark_price::float8, attributes ->> 'old_desk'"
        " FROM trading.positions ORDER BY 1"
    ) == [("2026-02-27", "A&B", 10, 1e-7, "macro"), ("2026-03-02", "A&B", 15, 2.5, "macro")]
    query = "SELECT quantity, price::text, occurred_at = '2026-03-02 15:00Z' FROM trading.trades"
    assert read(query) == [(5, "2.4", True)]
    assert gate.audit(tx, POSITIONS).ok and gate.audit(tx, TRADES).ok
