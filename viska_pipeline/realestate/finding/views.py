"""Saved views of the Leads page."""

from urllib.parse import urlencode

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.finding.browsing import View

MAX_NAME, MAX_VIEWS = 60, 50


def read(tx: Tx) -> dict[str, str]:
    return dict(tx.execute("select name, query from lead_views order by name").fetchall())


def save(tx: Tx, name: str, view: View) -> None:
    if not 0 < len(name) <= MAX_NAME:
        raise Refused(f"give the view a name of at most {MAX_NAME} characters")
    # A search may name a person, whom `forget` could not find here.
    if view.q or view.only:
        raise Refused("a view keeps filters and an order; clear the search first")
    if name in (saved := read(tx)):
        raise Refused(f"there is already a view called {name}")
    if len(saved) >= MAX_VIEWS:
        raise Refused(f"there is room for {MAX_VIEWS} views; delete one first")
    tx.execute("insert into lead_views values (%s, %s)", [name, urlencode(view.query)])


def remove(tx: Tx, name: str) -> None:
    tx.execute("delete from lead_views where name = %s", [name])
