"""Embeds the passages of stored parcels. It runs after them, so it can never hold one up."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from viska_pipeline.core.database.db import Database, Tx, claim, value
from viska_pipeline.core.faults import Refused, ViskaError, Waiting
from viska_pipeline.core.monitoring.gates import Verdict
from viska_pipeline.core.vendors.paid import Bought, Budget, PaidCalls, Payer
from viska_pipeline.fund.research import store
from viska_pipeline.fund.research.parcel import split_body
from viska_pipeline.fund.research.search import Meaning, mark_model

PAYER = Payer("fund", "research-embeddings")

_PASSAGE_CHARACTERS = 1600
_PASSAGES_PER_CALL = 96
# A few refusals are the parcels' fault. This many in a row are the settings'.
_MAX_REFUSALS = 3
_MAX_INDEXED_DIMENSIONS = 4000
# The index is approximate, and can lose a passage among many alike. Fewer are simply all compared.
_INDEXED_FROM = 20_000

_UNEMBEDDED = """
SELECT parcel_id FROM okf_parcels p WHERE status = 'stable' AND NOT EXISTS (
    SELECT FROM okf_chunks c WHERE c.model = %s AND c.parcel_id = p.parcel_id
) ORDER BY random()
"""


class Embedder(Protocol):
    model: str

    def estimate_usd(self, texts: Sequence[str]) -> float: ...

    def embed(self, texts: Sequence[str]) -> tuple[list[list[float]], float]:
        """A vector for each text, and what the call cost in dollars."""


def _pad(vector: list[float]) -> list[float]:
    """Zeros change no distance.

    On some ARM processors, pgvector crashes Postgres on a vector that does not fill its registers.
    """
    return vector + [0.0] * (-len(vector) % 32)


def _list_unembedded(tx: Tx, model: str) -> list[str]:
    """In no fixed order, so that a few which always fail cannot stand before the rest."""
    return [parcel_id for (parcel_id,) in tx.execute(_UNEMBEDDED, [model])]


def _require_pgvector(tx: Tx) -> None:
    if not value(tx, "SELECT to_regtype('halfvec')"):
        raise Waiting("embeddings need pgvector 0.7 or later: run CREATE EXTENSION vector")


def _index(tx: Tx, model: str) -> None:
    """Made here, since only a model's first vector tells how long they are."""
    mark = mark_model(model)
    query = "SELECT vector_dims(embedding::halfvec) FROM okf_chunks WHERE model = %s"
    size = value(tx, f"{query} LIMIT 1 OFFSET %s", [model, _INDEXED_FROM])
    if size and size <= _MAX_INDEXED_DIMENSIONS:
        tx.execute(
            f"CREATE INDEX IF NOT EXISTS okf_chunks_{mark} ON okf_chunks USING hnsw "
            f"((embedding::halfvec({size})) halfvec_cosine_ops) WHERE md5(model) = '{mark}'"
        )


@dataclass(frozen=True)
class Embeddings:
    db: Database
    embedder: Embedder
    paid: PaidCalls
    budget: Budget

    def embed_query(self, words: str) -> Meaning:
        self.db.call(_require_pgvector)

        def buy() -> Bought:
            vectors, cost = self.embedder.embed([words])
            return Bought(vectors[0], cost)

        model, estimate = self.embedder.model, self.embedder.estimate_usd([words])
        vector = self.paid.call(self.budget, PAYER, [model, words], buy, estimate_usd=estimate)
        return Meaning(model, _pad(vector))

    def catch_up(self) -> tuple[int, ViskaError | None]:
        """Embed every parcel that is not yet. Gives how many were, and the last fault."""
        done, refusals, last = 0, 0, None
        with self.db.connection() as connection, claim(connection, "embed", wait=True):
            try:
                _require_pgvector(connection)
                for parcel_id in _list_unembedded(connection, self.embedder.model):
                    try:
                        self._embed_parcel(connection, parcel_id)
                        done, refusals = done + 1, 0
                    except Refused as fault:
                        last, refusals = fault, refusals + 1
                        if refusals == _MAX_REFUSALS:
                            raise
                _index(connection, self.embedder.model)
            except ViskaError as fault:
                return done, fault
        return done, last

    def judge(self) -> Verdict:
        left = len(self.db.call(_list_unembedded, self.embedder.model))
        return Verdict(not left, f"{left:,} parcels wait to be embedded", {"waiting": left})

    def _embed_parcel(self, connection: Tx, parcel_id: str) -> None:
        parcel = store.read_one(connection, parcel_id).parcel
        passages = split_body(parcel.body, _PASSAGE_CHARACTERS)
        title = parcel.fields["title"][:200]
        texts = [f"{title}\n{parcel.body[start : start + length]}" for start, length in passages]
        vectors: list[list[float]] = []

        def buy() -> Bought:
            spent = 0.0
            for at in range(0, len(texts), _PASSAGES_PER_CALL):
                try:
                    more, cost = self.embedder.embed(texts[at : at + _PASSAGES_PER_CALL])
                except ViskaError as fault:
                    return Bought(None, spent, fault)
                vectors.extend(more)
                spent += cost
            return Bought(len(vectors), spent)

        # okf_chunks is the cache of these vectors, so the call is only counted and capped.
        estimate = self.embedder.estimate_usd(texts)
        self.paid.call(self.budget, PAYER, uuid.uuid4().hex, buy, estimate_usd=estimate)
        with connection.transaction():
            query = "INSERT INTO okf_chunks VALUES (%s, %s, %s, %s, %b::float8[])"
            pairs = zip(passages, map(_pad, vectors), strict=True)
            chunks = [(parcel_id, self.embedder.model, *span, vector) for span, vector in pairs]
            connection.cursor().executemany(query, chunks)
