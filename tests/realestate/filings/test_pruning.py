"""The old copies of fetched rolls."""

from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.filings.sources import store
from viska_pipeline.wiring.realestate.filings.feature import FEATURE


def test_only_fetched_rolls_that_later_ones_have_outdated_go(app, tx, clock, rows):
    def arrive(name, kind="roll", source="travis", status="done", content=None, **meta):
        blob = app.blobs.put((content or name).encode())
        inbox_id = inbox.add(tx, inbox.envelope(kind, clock(), blob=blob, name=name, meta=meta))
        tx.execute("UPDATE inbox SET status = %s WHERE id = %s", [status, inbox_id])
        if source:
            store.add_download(tx, name, source, inbox_id, None, store.Version())

    arrive("gone roll")
    arrive("gone taxes", "filings", "dallas", whole=True)
    arrive("notice", "filings", "dallas", whole=False)
    arrive("by hand", source=None)
    arrive("parked", status="parked")
    arrive("shared")
    arrive("its twin", "leads", None, content="shared")
    arrive("the last that could be read", source="hays")
    clock.advance(days=7)
    arrive("last week's")
    clock.advance(days=7)
    arrive("newest")
    arrive("newest taxes", "filings", "dallas", whole=True)
    arrive("unreadable", source="hays", status="parked")
    clock.advance(days=100)

    assert FEATURE.prune(app) == 2
    found = rows("SELECT name, blob FROM inbox ORDER BY id")
    assert [row["name"] for row in found if not row["blob"]] == ["gone roll", "gone taxes"]
    assert set(app.blobs.digests()) == {row["blob"] for row in found} - {None}
