"""The old copies of fetched rolls."""

from viska_pipeline.core.incoming import inbox
from viska_pipeline.realestate.filings.roll import store as roll_store
from viska_pipeline.realestate.filings.sources import store
from viska_pipeline.wiring.realestate.filings.feature import FEATURE


def test_only_fetched_rolls_that_later_ones_have_outdated_go(app, tx, clock, rows):
    def arrive(name, kind="roll", source="travis", status="done", content=None, **more):
        blob = app.blobs.put((content or name).encode())
        meta = {"source": source, "whole": more.get("whole", False)} if source else {}
        inbox_id = inbox.add(tx, inbox.envelope(kind, clock(), blob=blob, name=name, meta=meta))
        tx.execute("UPDATE inbox SET status = %s WHERE id = %s", [status, inbox_id])
        if source:
            # Most counties publish each roll at the same address, which is a download's key.
            store.add_download(tx, source, source, inbox_id, None, store.Version(blob))
        if kind == "roll" and status == "done":
            part = more.get("part", "properties")
            roll_store.open_load(tx, inbox_id, name, part, None, None, clock())

    arrive("gone roll")
    arrive("gone taxes", "filings", "dallas", whole=True)
    arrive("notice", "filings", "dallas")
    arrive("by hand", source=None)
    arrive("parked", status="parked")
    arrive("shared")
    arrive("its twin", "leads", None, content="shared")
    arrive("a part that has not changed since", part="owners")
    arrive("the last that could be read", source="hays")
    arrive("the taxes that an undo goes back to", "filings", "dallas", whole=True)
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
