"""Inputs that the survey's commands need, and that the demo does not leave behind."""

from datetime import date, datetime, time, timedelta

from viska_pipeline.core.database.db import value
from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement

_OLD_BOOK = """
CREATE SCHEMA IF NOT EXISTS old_book;
CREATE TABLE IF NOT EXISTS old_book.open_positions AS
SELECT 'U1' AS account_id, date '2020-01-06' + n / 50 AS report_date, 'S' || n % 50 AS symbol,
    10 AS position, 2.5 AS mark_price
FROM generate_series(0, 4999) AS n
"""
_DOCUMENT = """
INSERT INTO deal_documents (deal_id, name, blob, added_at)
SELECT min(deal_id), 'contract.txt', %s, now() FROM deals
"""


def write(app):
    """New bytes each time, or the second pass would time duplicates."""
    with app.db.connection() as connection:
        connection.execute(_OLD_BOOK)
        connection.execute(_DOCUMENT, [app.blobs.put(b"A contract.")])
        number = value(connection, "SELECT max(id) FROM inbox")
    day = date(2019, 1, 7) + timedelta(weeks=number % 97)
    held = [Holding(f"ZZ{letter}", f"ZZ{letter} CORP", 100, "50") for letter in "ABCDEF"]

    def statement(holdings, days_later):
        balances = write_balances(day, holdings, 100_000)
        made = datetime.combine(day + timedelta(days_later), time(4))
        return write_file(write_statement(*balances, day=day, generated_at=made))

    files = {
        "leads.csv": f"Address,Zip,Owner\n{number} Survey Ln,78664,Ann Lee\n".encode(),
        "whole.xml": statement(held, 1),
        "filtered.xml": statement(held[:2], 2),
        "unreadable.xml": f"not a statement {number}".encode(),
    }
    (app.home / "survey").mkdir(exist_ok=True)
    for name, content in files.items():
        (app.home / "survey" / name).write_bytes(content)
