"""Pulls that were stored before deeds could add keep their order, and can be undone."""

from tests.realestate.buyers.test_deeds_adding import sales
from viska_pipeline.core.database.migrate import FOLDER
from viska_pipeline.core.incoming import undoing
from viska_pipeline.realestate.buyers import gates

AS_RELEASED = """
drop index deed_pulls_in_use;
create unique index on deed_pulls (zip) where status = 'current';
alter table deed_pulls drop column whole, drop column turn;
alter table zip_buyers drop column buyer_phones, drop column buyer_emails;
"""


def test_a_file_that_wiped_a_zip_before_the_upgrade_is_undone(app, ingest, tx, value):
    ingest("deeds", "a whole.csv", sales(range(1, 25)))
    wiped = ingest("deeds", "b whole.csv", sales([30, 31]))
    tx.execute(AS_RELEASED)
    tx.execute((FOLDER / "615_deeds_add.sql").read_bytes())
    app.db.close()
    with app.db.transaction() as writing:
        undoing.undo(writing, app.kinds, wiped.id, app.now())
    assert value("SELECT count(*) FROM zip_buyers") == 24 and gates.rows_landed(tx).ok
