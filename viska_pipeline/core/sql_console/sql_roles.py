"""The two unprivileged roles that run typed SQL.

Each logs in by itself, because a statement could undo a SET ROLE. Roles and grants are repaired
on use: a restore drops them, and dbt replaces its tables.
"""

import hashlib
import secrets
from contextlib import suppress

import psycopg
from psycopg import sql

from viska_pipeline.core.database.db import CONNECT_OPTIONS, Database, DatabaseDown, Tx, lock, value
from viska_pipeline.core.faults import ViskaError

_UNGRANTED = """
SELECT nspname, relname, wanted
FROM pg_class AS class JOIN pg_namespace AS space ON space.oid = relnamespace, LATERAL (
    SELECT CASE WHEN relkind = 'S' THEN 'USAGE'
                WHEN %(write)s AND relname NOT IN ('sql_audit', 'schema_migrations')
                THEN 'SELECT, INSERT, UPDATE, DELETE' ELSE 'SELECT' END AS wanted
) AS needs
WHERE nspname IN ('public', 'observability', 'trading') AND pg_has_role(relowner, 'USAGE')
    AND (relkind IN ('r', 'p', 'v', 'm') OR relkind = 'S' AND %(write)s)
    AND relname <> 'sql_roles' AND relname !~ '__dbt_(tmp|backup)'
    AND NOT EXISTS (SELECT FROM aclexplode(relacl) WHERE grantee = to_regrole(%(role)s))
"""


class NoRole(ViskaError):
    """This Postgres does not let Viska create the role, or log in with it."""


def connect(db: Database, owner: Tx, *, write: bool) -> Tx:
    """A new connection as the reader or the writer."""
    # Roles belong to the server, and one server may hold several homes.
    suffix = hashlib.sha256(owner.info.dbname.encode()).hexdigest()[:8]
    role = f"viska_{'writer' if write else 'reader'}_{suffix}"

    def log_in(password: str) -> Tx:
        _grant(owner, role, write)
        return psycopg.connect(db.url(), user=role, password=password, **CONNECT_OPTIONS)

    known = "SELECT password FROM sql_roles JOIN pg_roles ON rolname = role WHERE role = %s"
    if password := value(owner, known, [role]):
        with suppress(DatabaseDown):
            return log_in(password)
    try:
        return log_in(_create(owner, role))
    except psycopg.errors.InsufficientPrivilege:
        user = owner.info.user
        raise NoRole(
            f"the database user {user} may not create Viska's unprivileged role; "
            f"an administrator can allow it with ALTER ROLE {user} CREATEROLE"
        ) from None
    except DatabaseDown:
        if owner.closed:
            raise
        raise NoRole(f"Postgres does not let the role {role} log in; see pg_hba.conf") from None


def _create(owner: Tx, role: str) -> str:
    with owner.transaction():
        lock(owner, "sql-roles")
        password: str = value(
            owner,
            "INSERT INTO sql_roles VALUES (%s, %s)"
            " ON CONFLICT (role) DO UPDATE SET role = excluded.role RETURNING password",
            [role, secrets.token_hex(32)],
        )
        # Hashed here, so that the server's log never holds it.
        hashed = owner.pgconn.encrypt_password(password.encode(), role.encode(), b"scram-sha-256")
        verb = "ALTER" if value(owner, "SELECT to_regrole(%s)", [role]) else "CREATE"
        owner.execute(
            sql.SQL("{} ROLE {} LOGIN PASSWORD {}").format(
                sql.SQL(verb), sql.Identifier(role), hashed.decode()
            )
        )
    return password


def _grant(owner: Tx, role: str, write: bool) -> None:
    if not (lacking := owner.execute(_UNGRANTED, {"role": role, "write": write}).fetchall()):
        return
    to = sql.Identifier(role)
    grants = [
        sql.SQL("GRANT CONNECT ON DATABASE {} TO {}").format(sql.Identifier(owner.info.dbname), to)
    ]
    for schema in sorted({schema for schema, _, _ in lacking}):
        grants.append(sql.SQL("GRANT USAGE ON SCHEMA {} TO {}").format(sql.Identifier(schema), to))
        if not write:
            # For a table that dbt swaps in between these grants and the statement.
            future = sql.SQL("ALTER DEFAULT PRIVILEGES IN SCHEMA {} GRANT SELECT ON TABLES TO {}")
            grants.append(future.format(sql.Identifier(schema), to))
    grants += [
        sql.SQL("GRANT {} ON {} TO {}").format(sql.SQL(wanted), sql.Identifier(schema, name), to)
        for schema, name, wanted in lacking
    ]
    with owner.transaction():
        lock(owner, "sql-roles")
        owner.execute(sql.SQL("; ").join(grants))
