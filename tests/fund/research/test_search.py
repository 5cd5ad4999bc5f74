import math
import random
from datetime import UTC, date, datetime
from importlib.resources import files

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.demo.simulators.base import Fault, Reply
from viska_pipeline.demo.simulators.embeddings import EmbeddingSimulator
from viska_pipeline.fund.research.loader import load
from viska_pipeline.fund.research.parcel import compose, identify
from viska_pipeline.fund.research.search import Query, fuse
from viska_pipeline.wiring.fund.research.feature import embeddings
from viska_pipeline.wiring.fund.research.searching import search_parcels

FILLER = "Nothing of note happened in this paragraph.\n\n"
LIBRARY = [
    ("Idle ships", "alder", 2, "Carriers idle their ships as [rates](https://tides.example) fall."),
    ("Ports", "nordvik", 9, "Ports are quiet, and one ship in ten is idle."),
    ("Grids", "alder", 16, FILLER * 4000 + "Transformer lead times have doubled."),
]


def store(tx, title, source, day, body, **options):
    parcel = compose(
        parcel_id=identify(title.encode()),
        title=title,
        description=title,
        resource=f"urn:{identify(title.encode())}",
        source=source,
        source_kind="broker",
        origin="a.pdf",
        received_at=datetime(2026, 3, day, tzinfo=UTC),
        contract="test/1",
        body=body,
    )
    load(tx, parcel, batch_date=date(2026, 4, 1), **options)


def find(app, words, **filters):
    return search_parcels(app, Query(words, **filters))[0]


def test_words_phrases_and_filters(app, tx):
    for entry in LIBRARY:
        store(tx, *entry)
    for words, filters, titles in [
        ("idle ship", {}, ["Idle ships", "Ports"]),
        ("idle ship", {"limit": 1}, ["Idle ships"]),
        ("ship -carriers", {}, ["Ports"]),
        ('"lead times"', {}, ["Grids"]),
        ('"times lead"', {}, []),
        ('"lead times" "idle ships"', {}, []),
        ("“times lead”", {}, []),
        ("ship", {"sources": ["Nordvik"]}, ["Ports"]),
        ("ship", {"sources": ["substack"]}, []),
        ("ship", {"since": date(2026, 3, 9)}, ["Ports"]),
        ("ship", {"until": date(2026, 3, 8)}, ["Idle ships"]),
        ("tides.example", {}, []),
        ("'); drop table x; \0 & | (", {}, []),
    ]:
        assert [hit.title for hit in find(app, words, **filters)] == titles, words
    assert "**Transformer** lead times" in find(app, "transformers")[0].snippet


def test_phrases_may_stand_far_apart_in_a_long_body(app, tx):
    store(tx, "Grids", "alder", 2, f"Grid queues.\n\n{FILLER * 2000}Lead times have doubled.")
    assert len(find(app, '"lead times" "grid queues" "the"')) == 1


def test_a_deprecated_revision_is_not_found(app, tx):
    store(tx, "Ports", "alder", 2, "Quiet cranes.")
    store(tx, "Ports", "alder", 2, "Busy cranes.", deliberate=True)
    assert (len(find(app, "cranes")), find(app, "quiet")) == (1, [])


def test_typeset_punctuation_hides_no_word_new_or_stored(app, tx):
    store(tx, "Fenwick’s week", "alder", 2, "Wexcombe’s “restocking” ended—abruptly.")
    asked = ("fenwick", "wexcombe", "restocking", "abruptly", '"Wexcombe’s restocking"')
    assert [len(find(app, words)) for words in asked] == [1] * 5
    tx.execute("UPDATE okf_search SET words = ''")
    tx.execute((files("viska_pipeline") / "migrations/766_search_punctuation.sql").read_text())
    assert [len(find(app, words)) for words in asked] == [1] * 5


def test_a_query_has_limits():
    with pytest.raises(Refused, match="1,000 characters"):
        Query("x" * 1001)
    with pytest.raises(Refused, match="narrow the search"):
        Query(offset=10**30)


def test_a_question_is_understood_and_not_every_word_must_match(app, tx):
    tx.execute("INSERT INTO signal_watchlist VALUES ('WXC', 'Wexcombe plc', NULL, '{Big Wex}')")
    pages = f"<!-- page 1 -->\n\nWexcombe met us.\n\n{FILLER * 9}<!-- page 2 -->\n\nMargins fell."
    store(tx, "Wexcombe visit", "alder", 2, pages)
    store(tx, "Wexcombe results", "nordvik", 9, "Wexcombe will double its capex in 2030.")
    store(tx, "Ports", "alder", 16, "Ports are quiet.")
    for words, filters, titles in [
        ("What did Alder say about WXC?", {}, ["Wexcombe visit"]),
        ("Nordvik on Big Wex", {}, ["Wexcombe results"]),
        ("wxc since 5 March 2026", {}, ["Wexcombe results"]),
        ("Why are the margins so dreadful?", {}, ["Wexcombe visit"]),
        ("capex in 2030", {}, ["Wexcombe results"]),
        ("What did Alder write in March 2026?", {}, ["Ports", "Wexcombe visit"]),
        ("What did Alder write in 2019?", {}, []),
        ("", {"holding": "big wex"}, ["Wexcombe results", "Wexcombe visit"]),
        ("quiet margins", {"holding": "wxc"}, ["Wexcombe visit"]),
        ("the", {}, []),
    ]:
        assert [hit.title for hit in find(app, words, **filters)] == titles, words
    [hit] = find(app, "margin")
    assert (hit.page, pages[hit.start :][: hit.length]) == (2, "Margins fell.")
    assert search_parcels(app, Query("Alder on WXC")).understood == "from Alder, about WXC"


@pytest.mark.parametrize("words", ["", "ships"])
def test_pages_hold_every_parcel_once(app, tx, words):
    for number in range(7):
        store(tx, f"Note {number}", "alder", 2 + number % 2, "Idle ships.")
    pages = [search_parcels(app, Query(words, limit=3, offset=at)) for at in (0, 3, 6)]
    assert [(len(page.hits), page.has_more) for page in pages] == [(3, True), (3, True), (1, False)]
    assert len({hit.title for page in pages for hit in page.hits}) == 7


def test_any_text_can_be_searched_for(app, tx):
    store(tx, "Ships", "alder", 2, "İ ships <!-- page 3 --> o'er a\\b 5% up")
    pieces = [
        '"',
        "-",
        "ships",
        "in",
        "May",
        "31",
        "0000",
        "2026-13-01",
        "o'er",
        "a\\b",
        "%",
        "$",
        "İ",
    ]
    chance = random.Random(1)
    for _ in range(40):
        words = " ".join(chance.choices([*pieces, "Alder", "up", "{x}", ":*"], k=4))
        assert {hit.title for hit in find(app, words)} <= {"Ships"}, words


def test_what_both_rankings_hold_comes_first():
    assert fuse([["a", "b"], ["c", "b"]]) == ["b", "a", "c"]


class TestWithEmbeddings:
    @pytest.fixture
    def endpoint(self):
        with EmbeddingSimulator() as simulator:
            simulator.synonyms = {"vessels": "ships"}
            yield simulator

    @pytest.fixture
    def config(self, endpoint):
        return [endpoint.settings()]

    def test_search_is_hybrid_and_each_text_is_paid_for_once(self, app, tx, endpoint, value):
        for entry in LIBRARY:
            store(tx, *entry)
        assert [embeddings(app).catch_up() for _ in range(2)] == [(3, None), (0, None)]
        [hit] = find(app, "vessels")
        assert (hit.title, hit.matched_by) == ("Idle ships", ["meaning"])
        assert find(app, "quiet")[0].matched_by == ["words", "meaning"]
        calls = len(endpoint.calls)
        assert find(app, "vessels", sources=["nordvik"]) == []
        assert find(app, "vessels -carrier") == find(app, 'vessels -"rates fall"') == []
        assert len(endpoint.calls) == calls
        assert value("SELECT sum(cost_usd) FROM paid_calls") > 0

    def test_an_outage_holds_up_no_parcel_and_no_search(self, app, endpoint, post, run, value):
        endpoint.fail(Fault(Reply("down", 503)), times=2)
        (folder := app.home / "landing/email").mkdir(parents=True)
        (folder.parent / "a.eml").write_bytes(post())
        app.inbox.add_file("email", folder.parent / "a.eml")
        assert run("apply_email").ok
        assert not embeddings(app).judge().ok
        assert value("SELECT count(*) FROM obsidian_error_handler WHERE node = 'embed'") == 1
        [hit], *_, caveat = search_parcels(app, Query("ships"))
        assert (hit.matched_by, "503" in caveat) == (["words"], True)
        assert run("apply_email").ok
        assert embeddings(app).judge().ok

    def test_a_dense_vector_without_an_index_is_kept_in_its_row(self, app, tx, endpoint):
        store(tx, *LIBRARY[0])
        dense = [math.sin(n) for n in range(1536)]
        endpoint.fail(Fault(Reply({"data": [{"embedding": dense}]})))
        assert embeddings(app).catch_up() == (1, None)
        out_of_line = "SELECT pg_relation_size(reltoastrelid) FROM pg_class WHERE relname = %s"
        assert tx.execute(out_of_line, ["okf_chunks"]).fetchone() == (0,)

    def test_a_vector_of_any_length_is_searched_new_or_stored(self, app, tx, endpoint):
        store(tx, *LIBRARY[0])
        endpoint.fail(Fault(Reply({"data": [{"embedding": [1, 2]}]})), times=2)
        query = "SELECT cardinality(embedding::real[]) FROM okf_chunks WHERE model = 'old'"
        assert embeddings(app).catch_up() == (1, None)
        assert find(app, "vessels")[0].matched_by == ["meaning"]
        tx.execute("INSERT INTO okf_chunks SELECT parcel_id, 'old', 0, 1, '[1,2]' FROM okf_parcels")
        tx.execute((files("viska_pipeline") / "migrations/860_padded_vectors.sql").read_text())
        assert tx.execute(query).fetchone() == (32,)

    def test_one_refused_parcel_does_not_stop_the_rest(self, app, tx, endpoint):
        for entry in LIBRARY[:2]:
            store(tx, *entry)
        endpoint.refused_word = "quiet"
        done, fault = embeddings(app).catch_up()
        assert (done, "400" in str(fault)) == (1, True)

    def test_without_pgvector_search_is_by_words(self, app, tx):
        tx.execute("ALTER TABLE okf_chunks ALTER embedding TYPE real[] USING '{}'")
        tx.execute("DROP EXTENSION vector")
        store(tx, *LIBRARY[0])
        assert "pgvector" in str(embeddings(app).catch_up()[1])
        hits, *_, caveat = search_parcels(app, Query("ships"))
        assert (len(hits), "pgvector" in caveat) == (1, True)
        tx.execute("CREATE EXTENSION vector")
        assert embeddings(app).catch_up() == (1, None)
        assert find(app, "vessels")[0].matched_by == ["meaning"]

    def test_the_budget_stops_it(self, make_app, endpoint):
        app = make_app(endpoint.settings(), {"embeddings": {"daily_budget_usd": 0}})
        with app.db.connection() as tx:
            store(tx, *LIBRARY[0])
        assert "budget" in str(embeddings(app).catch_up()[1])
        assert endpoint.calls == []
