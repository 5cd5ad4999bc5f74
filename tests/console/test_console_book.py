from datetime import date

from viska_pipeline.demo.flex_statements import Holding, write_balances, write_file, write_statement

OLD, NEW = date(2026, 12, 30), date(2027, 3, 9)
A, B = Holding("AAA", "Avara", 100, "50"), Holding("BBB", "Brill", 100, "10")


def close(day, *held, **options):
    return write_file(write_statement(*write_balances(day, held, 100), day=day, **options))


def test_each_row_has_its_own_accounts_date(ingest, read):
    ingest("flex", "one.xml", close(NEW, A))
    ingest("flex", "two.xml", close(OLD, B, account_id="U2"))
    page = read("/fund")
    assert "Avara</small><small>Mar 9, 2027" in page
    assert "Brill</small><small>Dec 30, 2026" in page


def test_a_held_statement_is_rejected_or_accepted(ingest, read, post, rows):
    ingest("flex", "full.xml", close(NEW, A, B))
    for action, left in (("reject", 2), ("accept", 1)):
        ingest("flex", "part.xml", close(NEW, A, generated_at="20270310;060000"))
        assert "(BBB)" in read("/fund")
        post(f"/fund/held/2/{action}")
        assert "(BBB)" not in read("/fund").partition("Gate")[2]
        assert len(rows("select from trading.positions")) == left
