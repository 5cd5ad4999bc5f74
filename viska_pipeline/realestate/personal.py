"""How a feature declares what it holds about people, in the `DATA` of its `personal.py`.

Its SQL may use `%(handles)s`, the person's phones and emails; the ids of each kind of record, as
in `%(leads)s`; and, to erase, `%(now)s`, `%(mark)s` and `%(reason)s`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from viska_pipeline.core.database.db import Tx
from viska_pipeline.core.incoming import inbox

LEAD = "lead_id = any(%(leads)s::bigint[])"
CONTACT = "contact_id = any(%(contacts)s::bigint[])"

Given = dict[str, Any]
Erasure = Callable[[Tx, Given], Mapping[str, int]]
"""Gives how many rows of each table it changed."""


@dataclass(frozen=True)
class PersonalData:
    erase: Sequence[Erasure]
    """In order. A row that a receipt counts stays, emptied, so `rows_landed` still adds up."""
    named: Mapping[str, str] = field(default_factory=dict)
    """For each kind of record about somebody: its id, the name, and whether the surname leads."""
    said: Sequence[str] = ()
    """What anyone said or was told: whether it is theirs, whether Viska wrote it, and the text."""
    public: Mapping[str, str] = field(default_factory=dict)
    """For each kind of post or comment: its id, author's name, profile link and text."""
    tied: Sequence[str] = ()
    """The kind and id of each further record that is theirs, given those found so far."""
    files: Sequence[str] = ()
    """The digests of stored files that are deleted whole."""
    arrivals: Sequence[str] = ()
    """The inbox ids that are about nobody else. An import of history is about many."""
    messages: Sequence[str] = ()
    """The outbox ids that are to them or about them."""
    last: bool = False
    """Other features' erasures read what these empty."""


@dataclass(frozen=True)
class Empty:
    table: str
    change: str
    which: str

    def __call__(self, tx: Tx, given: Given) -> dict[str, int]:
        query = f"update {self.table} set {self.change} where {self.which}"
        return {self.table: tx.execute(query, given, prepare=False).rowcount}


@dataclass(frozen=True)
class Delete:
    table: str
    which: str
    outcome: str | None = None
    """What receipts call these rows, if they count them."""

    def __call__(self, tx: Tx, given: Given) -> dict[str, int]:
        query = f"delete from {self.table} where {self.which}"
        if not self.outcome:
            return {self.table: tx.execute(query, given, prepare=False).rowcount}
        sources = [each for (each,) in tx.execute(f"{query} returning inbox_id", given)]
        inbox.recount(tx, sources, self.outcome, "forgotten")
        return {self.table: len(sources)}
