"""An OpenAI-compatible `/embeddings` endpoint."""

from collections.abc import Sequence

from viska_pipeline.adapters.http import Vendor
from viska_pipeline.core.faults import Transient
from viska_pipeline.core.settings import reveal
from viska_pipeline.fund.research.settings import EmbeddingSettings

# Fewer than in English prose, so that tables of figures stay within the estimate too.
_CHARACTERS_PER_TOKEN = 3
# The largest magnitude that pgvector's half-precision type holds.
_LIMIT = 65_504


class EmbeddingEndpoint(Vendor):
    def __init__(self, given: EmbeddingSettings) -> None:
        headers = {"Authorization": f"Bearer {reveal(given.api_key)}"} if given.api_key else {}
        super().__init__("the embedding endpoint", given.url or "", 30, headers=headers)
        self._usd_per_token = given.usd_per_million_tokens / 1e6
        self.model = given.model

    def estimate_usd(self, texts: Sequence[str]) -> float:
        return sum(map(len, texts)) / _CHARACTERS_PER_TOKEN * self._usd_per_token

    def embed(self, texts: Sequence[str]) -> tuple[list[list[float]], float]:
        answer = self.json("POST", "embeddings", json={"model": self.model, "input": texts})
        try:
            # OpenRouter's contract makes the index optional.
            by_index = {
                at if item.get("index") is None else item["index"]: item["embedding"]
                for at, item in enumerate(answer["data"])
            }
            vectors = [list(map(float, by_index[at])) for at in range(len(texts))]
            usage = answer.get("usage") or {}
            cost = usage.get("cost") or usage.get("total_tokens", 0) * self._usd_per_token
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Transient("the embedding endpoint answered without a vector per text") from None
        if not all(vector and all(abs(n) <= _LIMIT for n in vector) for vector in vectors):
            raise Transient("the embedding endpoint answered with an unusable vector")
        return vectors, float(cost) or self.estimate_usd(texts)
