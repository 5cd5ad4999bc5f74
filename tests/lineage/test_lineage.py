"""The tracer and its judge, on small steps. `make lineage` gives them the whole demo."""

import dagster as dg

from assets.tables import Table, tables
from resources.app import FileStore, resources_of
from tests.lineage.judge import find_gaps, find_untraced
from tests.lineage.tracer import read_views, tracing
from viska_pipeline.adapters.http import Vendor


def new_vendor(app):
    return Vendor("A new vendor")


def work(app):
    with app.db.connection() as connection:
        connection.execute("SELECT * FROM jv_tips")
        connection.execute("SELECT * FROM consents")
        connection.execute("DELETE FROM lead_mappings")
    app.whole.blobs.put(b"a file")
    app.once(new_vendor)


def gaps(app, tx, uses=(), **declared):
    step = tables("caps", "d", "g", [Table("import_caps", "", **declared)], work, uses=uses)
    below = tables("below", "d", "g", [Table("consents", "", ["import_caps"])])
    with tracing() as used:
        dg.materialize([step], resources=resources_of(app))
    return list(map(str, find_gaps(app, [step, below], used, read_views(tx))))


def test_each_undeclared_use_is_named_with_its_remedy(app, tx):
    assert [gap.partition(": add ")[2] for gap in gaps(app, tx)] == [
        '"lead_mappings" to Table "import_caps"\'s writes=.',
        '"consents" to Table "import_caps"\'s feedback=.',
        '"jv_tips" to Table "import_caps"\'s reads=.',
        "a new Resource in resources/, with clients = (new_vendor,), to its uses=.",
        "resources.app.FileStore to its uses=.",
    ]


def test_feedback_is_only_for_what_would_close_a_cycle(app, tx):
    rest = {"uses": [FileStore], "writes": ["lead_mappings"]}
    assert len(gaps(app, tx, reads=["jv_tips"], feedback=["consents"], **rest)) == 1
    gap, _ = gaps(app, tx, feedback=["consents", "jv_tips"], **rest)
    assert gap.endswith('add "jv_tips" to Table "import_caps"\'s reads=.')


def test_a_handler_outside_any_run_counts_for_the_step_of_its_kind(app, tx, ingest):
    with tracing() as used:
        ingest("leads", "list.csv", "Address,City,State,Zip\n1 Elm St,Austin,TX,78701\n")
    step = tables("intake", "d", "g", [Table("lead_imports", "", kinds=["leads"])])
    found = {(gap.field, gap.name) for gap in find_gaps(app, [step], used, read_views(tx))}
    # Only a trigger writes score_backlog.
    assert {("writes", '"leads"'), ("writes", '"score_backlog"')} <= found
    untraced = " ".join(find_untraced(app, [step], used))
    assert 'kind "geo"' in untraced and 'step "intake"' in untraced
    assert 'kind "leads"' not in untraced
