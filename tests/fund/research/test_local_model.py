import json
import struct

import pytest

from tests.fund.research.test_search import LIBRARY, find, store
from viska_pipeline.fund.research.search import Query
from viska_pipeline.wiring.fund.research.feature import embeddings
from viska_pipeline.wiring.fund.research.searching import search_parcels

VECTORS = {"?": (0, 0), "ships": (1, 0), "vessels": (1, 0), "ports": (0, 1)}


def message(*fields):
    """Protobuf, for numbers and lengths under 16,384."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n % 128 + 128, n // 128])

    return b"".join(
        varint(tag * 8) + varint(it)
        if isinstance(it, int)
        else varint(tag * 8 + 2) + varint(len(it)) + it
        for tag, it in fields
    )


def make_model(folder):
    """An ONNX graph of one step, which looks each token up in VECTORS."""

    def port(name, kind):
        return message((1, name), (2, message((1, message((1, kind))))))

    numbers = struct.pack("<8f", *(n for vector in VECTORS.values() for n in vector))
    graph = message(
        (1, message((1, b"table"), (1, b"input_ids"), (2, b"out"), (4, b"Gather"))),
        (2, b"tiny"),
        (5, message((1, 4), (1, 2), (2, 1), (8, b"table"), (9, numbers))),
        (11, port(b"input_ids", 7)),
        (12, port(b"out", 1)),
    )
    folder.mkdir()
    (folder / "model.onnx").write_bytes(message((1, 8), (7, graph), (8, message((2, 13)))))
    vocabulary = {word: number for number, word in enumerate(VECTORS)}
    tokenizer = {
        "version": "1.0",
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "?"},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


@pytest.fixture
def config():
    return [{"embeddings": {"folder": "model"}}]


def test_a_model_in_a_folder_finds_by_meaning_and_is_indexed(app, tx, value, monkeypatch):
    make_model(app.home / "model")
    for entry in LIBRARY[:2]:
        store(tx, *entry)
    monkeypatch.setattr("viska_pipeline.fund.research.embedding._INDEXED_FROM", 1)
    assert embeddings(app).catch_up() == (2, None)
    assert [(hit.title, hit.matched_by) for hit in find(app, "vessels")] == [
        ("Idle ships", ["meaning"])
    ]
    assert value("SELECT count(*) FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%'") == 1


def test_a_missing_model_is_named_and_not_fetched(app, tx):
    store(tx, *LIBRARY[0])
    found = search_parcels(app, Query("ships"))
    assert (len(found.hits), "viska embeddings fetch" in found.caveat) == (1, True)
    assert not (app.home / "model").exists()
