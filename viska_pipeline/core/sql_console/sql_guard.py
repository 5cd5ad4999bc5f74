"""Decides, by parsing alone, whether a typed statement may write.

It guards against accidents. The barrier against anything else is the role that runs the statement.
"""

import logging

from sqlglot import TokenType, exp
from sqlglot.dialects.postgres import Postgres
from sqlglot.errors import SqlglotError

from viska_pipeline.core.faults import Refused

# It logs the text of each statement that it does not know.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)

_NEVER = {"DROP", "TRUNCATE", "ALTER", "CREATE", "GRANT", "REVOKE", "MERGE", "DO", "CALL", "COPY"}
_WRITES = {TokenType.INSERT, TokenType.UPDATE, TokenType.DELETE}


def is_write(statement: str) -> bool:
    """True for a safe INSERT, UPDATE or DELETE. False for what can be run read-only."""
    dialect = Postgres()
    try:
        tokens = dialect.tokenize(statement)
    except SqlglotError:
        raise Refused("a quote or a comment is never closed") from None
    words = [token for token in tokens if token.token_type != TokenType.SEMICOLON]
    if not words:
        raise Refused("there is no statement")
    if any(t.token_type == TokenType.SEMICOLON and t.start < words[-1].start for t in tokens):
        raise Refused("give one statement at a time")
    if (verb := words[0].text.upper()) in _NEVER:
        raise Refused(f"{verb} is refused; only INSERT, UPDATE and DELETE may change anything")
    if not any(word.token_type in _WRITES for word in words):
        return False
    try:
        tree = dialect.parser().parse(words, statement)[0]
    except (SqlglotError, RecursionError):
        tree = None
    if tree is None:
        raise Refused("it may write, and could not be parsed to check that; rephrase it")
    if tree.find(exp.Merge):
        raise Refused("MERGE is refused; use INSERT ... ON CONFLICT, UPDATE or DELETE")
    for change in tree.find_all(exp.Update, exp.Delete):
        where = change.args.get("where")
        if not (where and _narrows(where.this, change.this.alias_or_name.lower())):
            raise Refused(
                f"{change.key.upper()} needs a WHERE that tests a column of its table; "
                "this one could reach every row"
            )
    return tree.find(exp.Insert, exp.Update, exp.Delete) is not None


def _narrows(condition: exp.Expr, table: str, negated: bool = False) -> bool:
    """Whether the condition can tell one row of the table from another."""
    condition = condition.unnest()
    if isinstance(condition, exp.Not):
        return _narrows(condition.this, table, not negated)
    if isinstance(condition, exp.And | exp.Or):
        needs = any if isinstance(condition, exp.And) != negated else all
        return needs(_narrows(part, table, negated) for part in condition.flatten())
    if isinstance(condition, exp.Binary):
        left, right = condition.left.unnest(), condition.right.unnest()
        if _spelling(left, table) == _spelling(right, table):
            return False
        if isinstance(condition, exp.Like | exp.ILike) and set(right.name) == {"%"}:
            return False
    nested = {id(c) for query in condition.find_all(exp.Select) for c in query.find_all(exp.Column)}
    return any(
        column.table.lower() == table or not (column.table or id(column) in nested)
        for column in condition.find_all(exp.Column)
    )


def _spelling(operand: exp.Expr, table: str) -> str:
    return operand.sql(normalize=True, comments=False).removeprefix(f"{table}.")
