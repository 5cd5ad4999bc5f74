import json
from contextlib import ExitStack

import psycopg
import pytest
from fastapi import FastAPI
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from viska_pipeline.bootstrap.backups.archive import back_up
from viska_pipeline.bootstrap.backups.restoring import restore
from viska_pipeline.cli.main import cli
from viska_pipeline.console.sql_endpoint import router
from viska_pipeline.core.faults import Refused
from viska_pipeline.core.sql_console.query import Statement, run_statement
from viska_pipeline.core.sql_console.sql_guard import is_write
from viska_pipeline.demo.loopback import served
from viska_pipeline.health.checks import judge_key

KEY = "a-cipher-key"


@pytest.fixture
def endpoint(make_app):
    """`endpoint(**settings)` gives the app and a function that posts a statement."""
    with ExitStack() as stack:

        def start(*parts, **settings):
            site = FastAPI()
            site.state.viska = app = make_app({"sql": settings}, *parts)
            site.include_router(router)
            client = stack.enter_context(served(site, "unused"))

            def ask(sql, *params, key=KEY):
                body, headers = {"sql": sql, "params": params}, {"X-Cipher-Key": key}
                return client.post("/webhook/cipher-sql", json=body, headers=headers).json()

            return app, ask

        yield start


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM t",
        "delete from t -- WHERE id = 1",
        "DELETE FROM t /* outer /* inner */ WHERE id = 1 */",
        "UPDATE t SET a = 'WHERE id = 1'",
        "UPDATE t SET a = $x$ WHERE id = 1 $x$",
        r"UPDATE t SET a = E'\' WHERE id = 1 --'",
        "UPDATE t SET a = (SELECT b FROM u WHERE u.id = 1)",
        "DELETE FROM t WHERE true",
        "DELETE FROM t WHERE 1 = 1",
        "DELETE FROM t WHERE $1",
        "DELETE FROM t WHERE (id) = T.ID",
        "DELETE FROM t WHERE id = 1 OR 2 > 1",
        "DELETE FROM t WHERE NOT (id = 1 AND false)",
        "DELETE FROM t WHERE a LIKE '%'",
        "DELETE FROM t WHERE EXISTS (SELECT 1 FROM u WHERE id = 1)",
        "UPDATE t SET a = 1 FROM u WHERE u.id = 1",
        "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone WHERE id = 1",
        "WITH a AS (UPDATE t SET b = 1 RETURNING b) DELETE FROM u WHERE id = 1",
        "WITH u AS (SELECT 1) MERGE INTO t USING u ON true WHEN MATCHED THEN DELETE",
        "/* tidy */ DROP TABLE t",
        "truncate t",
        "ALTER TABLE t DROP COLUMN a",
        "DO $$ BEGIN DELETE FROM t; END $$",
        "SELECT 1; DELETE FROM t WHERE id = 1",
        "DELETE FROM t WHERE a = 'open",
        "-- nothing",
    ],
)
def test_the_guard_refuses(statement):
    with pytest.raises(Refused):
        is_write(statement)


@pytest.mark.parametrize(
    ("statement", "writes"),
    [
        ("DELETE FROM t WHERE id = $1;", True),
        ("UPDATE s.t AS x SET a = 'DROP TABLE t;' WHERE x.id IN (1, 2) AND true", True),
        ("DELETE FROM t WHERE id IN (SELECT id FROM u) -- TRUNCATE t", True),
        ("DELETE FROM t WHERE EXISTS (SELECT FROM u WHERE u.id = t.id)", True),
        ("UPDATE t SET a = u.a FROM u WHERE u.id = t.id", True),
        ("UPDATE t SET a = 1 WHERE NOT done", True),
        ("WITH a AS (DELETE FROM t WHERE id = 1 RETURNING *) SELECT * FROM a", True),
        ("INSERT INTO t VALUES (1) ON CONFLICT (id) DO UPDATE SET a = 2", True),
        ("SELECT 'DELETE FROM t', \"drop\" FROM t", False),
        ("EXPLAIN ANALYZE DELETE FROM t", False),
    ],
)
def test_the_guard_admits(statement, writes):
    assert is_write(statement) is writes


@given(st.text("WHERE id=1;'\"$-/*\\\n", max_size=30))
def test_no_string_supplies_a_where(text):
    quoted = text.replace("'", "''")
    with pytest.raises(Refused, match="needs a WHERE"):
        is_write(f"UPDATE t SET a = '{quoted}'")


def test_the_endpoint_is_off_without_a_key(endpoint):
    _, ask = endpoint()
    assert ask("SELECT 1", key="") == {
        "ok": False,
        "reason": "the SQL endpoint is off; set sql.key",
    }


def test_a_wrong_key_fails_its_check_until_a_right_one_comes(endpoint):
    app, ask = endpoint(key=KEY)
    for key, passes in [("stale", False), (KEY, True)]:
        ask("SELECT 1", key=key)
        with app.db.connection() as connection:
            assert judge_key(connection, app.now()).ok is passes


def test_the_endpoint_reads_within_limits_and_keeps_a_log(endpoint):
    other, hurried = endpoint(key=KEY, timeout_seconds=0.2)
    assert "timeout" in hurried("SELECT pg_sleep(60)")["reason"]
    assert other.db.value("SELECT outcome FROM sql_audit") == "refused"
    _, ask = endpoint(key=KEY)
    assert not ask("SELECT 1", key="another")["ok"]
    assert ask("SELECT node FROM platform_error")["rows"] == [{"node": "key"}]
    answer = ask("SELECT $1::text AS a, $2 + 0.5 AS b, '100%' AS c;", "it's; DROP", 2)
    assert answer["rows"] == [{"a": "it's; DROP", "b": 2.5, "c": "100%"}]
    for count, truncated in [(500, False), (501, True), (10**10, True)]:
        answer = ask("SELECT generate_series(1, $1::bigint)", count)
        assert (len(answer["rows"]), answer["truncated"]) == (500, truncated)
    assert ask("EXPLAIN SELECT 1")["ok"]
    for statement, reason in [
        ("SELECT * FROM nowhere", "nowhere"),
        ("SELECT 1; SELECT 2", "multiple commands"),
        ("SELECT 1\x00", "NUL"),
        ("INSERT INTO pulses VALUES ('a', now())", "sql.writes"),
    ]:
        answer = ask(statement)
        assert not answer["ok"] and reason in answer["reason"]
    log = ask("SELECT outcome, count(*) FROM sql_audit GROUP BY 1 ORDER BY 1")["rows"]
    assert [tuple(row.values()) for row in log] == [("read", 6), ("refused", 4), ("started", 1)]


def test_writes_are_opt_in_and_the_roles_stayunprivileged(endpoint, tmp_path):
    app, ask = endpoint(key=KEY, writes=True)
    assert ask("INSERT INTO pulses VALUES ($1, now()), ('b', now())", "a")["row_count"] == 2
    assert "needs a WHERE" in ask("DELETE FROM pulses")["reason"]
    assert not ask("EXPLAIN ANALYZE DELETE FROM pulses")["ok"]
    assert ask("DELETE FROM pulses WHERE process = 'a' RETURNING process")["row_count"] == 1
    (tmp_path / "note").write_text("private")
    with app.db.connection() as connection:
        owner = connection.info.user
    for query in [
        f"SELECT pg_read_file('{tmp_path}/note')",
        "SELECT password FROM sql_roles",
        "SELECT rolpassword FROM pg_authid",
        f"SELECT set_config('role', '{owner}', false)",
    ]:
        assert "permission denied" in ask(query)["reason"]
        assert "permission denied" in ask(f"INSERT INTO pulses SELECT ({query}), now()")["reason"]
    assert "permission denied" in ask("DELETE FROM sql_audit WHERE id = 1")["reason"]
    assert ask("SELECT process FROM pulses")["rows"] == [{"process": "b"}]


def test_the_reader_sees_every_table_even_new_or_restored(app, make_app, tx, tmp_path):
    def read_all(home):
        with home.db.connection() as connection:
            names = connection.execute(
                "SELECT format('%I.%I', table_schema, table_name) FROM information_schema.tables"
                " WHERE table_schema !~ '^(pg_|information)' AND table_name <> 'sql_roles'"
            )
            query = " UNION ALL ".join(f"SELECT count(*) FROM {name}" for (name,) in names)
        return len(run_statement(home.db, Statement(query, "test"), home.now()).rows)

    before = read_all(app)
    tx.execute("CREATE TABLE derived_later AS SELECT 1")
    back_up(app, tmp_path / "backup.tar")
    other = make_app()
    read_all(other)
    restore(other, tmp_path / "backup.tar")
    assert read_all(app) == read_all(other) == before + 1
    with pytest.raises(Refused, match="permission denied"):
        run_statement(other.db, Statement("TABLE sql_roles", "test"), other.now())


def test_without_the_right_to_create_roles_the_command_warns_and_the_endpoint_refuses(
    cluster, endpoint
):
    admin, url = cluster
    admin.execute("CREATE ROLE tenant LOGIN PASSWORD 'tenant-password'")
    admin.execute("CREATE DATABASE rented OWNER tenant")
    rented = psycopg.conninfo.make_conninfo(
        url, user="tenant", password="tenant-password", dbname="rented"
    )
    _, ask = endpoint({"database_url": rented}, key=KEY)
    assert "CREATEROLE" in ask("SELECT 1")["reason"]
    query = ["sql", "SELECT current_user::text AS who", "--json"]
    result = CliRunner().invoke(cli, query)
    assert json.loads(result.stdout) == [{"who": "tenant"}] and "CREATEROLE" in result.stderr
    assert CliRunner().invoke(cli, ["sql", "DELETE FROM pulses"]).exit_code == 1

    admin.execute("ALTER ROLE tenant CREATEROLE")
    result = CliRunner().invoke(cli, query)
    assert "viska_reader" in result.stdout and not result.stderr


def test_json_and_spans_of_time_come_back_as_postgres_has_them(endpoint):
    _, ask = endpoint(key=KEY)
    answer = ask(f"SELECT '[{10**30}]'::jsonb AS a, interval '1 mon' AS b, timetz '10:00+02' AS c")
    assert answer["rows"] == [{"a": [10**30], "b": "1 mon", "c": "10:00:00+02"}]
