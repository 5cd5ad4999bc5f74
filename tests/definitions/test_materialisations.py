"""A materialisation says what changed in its own table, and a skipped step makes none."""

import dagster as dg

from assets.tables import Table, tables
from resources.app import resources_of
from viska_pipeline.core.faults import Refused

COUNTS = ("rows added or changed", "change in row count")


def materialise(app, *steps, **options):
    result = dg.materialize(steps, resources=resources_of(app), **options)
    made = (event.materialization for event in result.get_asset_materialization_events())
    facts = {
        each.asset_key.path[0]: {k: v.value for k, v in each.metadata.items()} for each in made
    }
    return facts, result


def test_a_refusal_fails_its_step_in_its_own_words(app):
    def work(_):
        raise Refused("there is no such source")

    step = tables("s", "d", "g", [Table("import_caps", "")], work)
    _, result = materialise(app, step, raise_on_error=False)
    assert (
        result.failure_data_for_node("s").user_failure_data.description == "there is no such source"
    )


def test_each_table_says_what_changed_in_it_since_its_last_materialisation(app, tx):
    tx.execute("CREATE TABLE a AS SELECT generate_series(1, 5) AS n; CREATE TABLE b (n int)")
    step = tables("s", "d", "g", [Table("a", ""), Table("b", "")], lambda _: {"x": 1}, about="b")

    def changes():
        facts, _ = materialise(app, step)
        assert "x" in facts["b"] and "x" not in facts["a"]
        return [[facts[table][count] for count in COUNTS] for table in "ab"]

    assert changes() == [[5, 5], [0, 0]]
    tx.execute("UPDATE a SET n = 9 WHERE n < 3; DELETE FROM a WHERE n = 5")
    with app.db.transaction() as slow:
        slow.execute("INSERT INTO b VALUES (1)")
        assert changes() == [[2, -1], [0, 0]]
    assert changes() == [[0, 0], [1, 1]]


def test_a_skipped_step_is_observed_and_what_follows_it_still_runs(app):
    idle = tables("idle", "d", "g", [Table("import_caps", "")], lambda _: {"skipped": "set a key"})
    after = tables("after", "d", "g", [Table("consents", "", ["import_caps"])])
    facts, result = materialise(app, idle, after)
    assert list(facts) == ["consents"]
    assert result.asset_observations_for_node("idle")[0].metadata["skipped"].value == "set a key"


def test_run_config_reaches_the_work(app):
    class Options(dg.Config):
        days: int = 7

    def work(_, options):
        return {"days": options.days}

    step = tables("s", "d", "g", [Table("import_caps", "")], work, config=Options)
    assert materialise(app, step)[0]["import_caps"]["days"] == 7
    given = {"ops": {"s": {"config": {"days": 30}}}}
    assert materialise(app, step, run_config=given)[0]["import_caps"]["days"] == 30
