"""The page model, on plain text and on words placed by hand."""

import pickle
import random
from collections import Counter

import pytest

from viska_pipeline.core.parsing.documents import Page
from viska_pipeline.core.parsing.layout.blocks import lay_out
from viska_pipeline.core.parsing.layout.model import Box, Sheet, Word
from viska_pipeline.core.parsing.layout.pairs import find_pairs


def read_pairs(text):
    return [(p.label.text, p.value.text, p.how) for p in Page(1, text, "").pairs]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "Borrower: Ada Quill and\nTom Quill\nLender: Harbor Bank",
            [
                ("Borrower:", "Ada Quill and Tom Quill", "inline"),
                ("Lender:", "Harbor Bank", "inline"),
            ],
        ),
        (
            "Borrower:      Ada Quill and\n               Tom Quill\nLender:        Harbor Bank",
            [
                ("Borrower:", "Ada Quill and Tom Quill", "beside"),
                ("Lender:", "Harbor Bank", "beside"),
            ],
        ),
        (
            "Rating          Buy\nTarget price    $40.00",
            [("Rating", "Buy", "beside"), ("Target price", "$40.00", "beside")],
        ),
        (
            "Borrower:        Lender:\nAda Quill        Harbor Bank",
            [("Borrower:", "Ada Quill", "below"), ("Lender:", "Harbor Bank", "below")],
        ),
        (
            "Borrower:\nLender:\nAda Quill\nHarbor Bank",
            [("Borrower:", "Ada Quill", "listed"), ("Lender:", "Harbor Bank", "listed")],
        ),
        ("The carriers have begun to idle their ships,\nand rates fell again.", []),
    ],
)
def test_a_label_finds_its_value(text, expected):
    assert read_pairs(text) == expected


def test_a_sidebar_stays_apart_from_the_prose_beside_it():
    text = (
        "Freight rates fell for a sixth week, and the      Ida Venn\n"
        "carriers have begun to idle the oldest of their   Analyst\n"
        "ships, which had been kept at sea since           Otto Brandt\n"
        "2019.                                             Associate\n"
    )
    prose, *others = Page(1, text, "").layout.blocks
    assert (prose.role, len(prose.lines), prose.text[-11:]) == ("prose", 4, "since 2019.")
    assert {block.role for block in others} == {"aside"}


def test_margins_and_stamps_have_their_roles():
    def put(text, left, top, size=10, **more):
        return Word(text, Box(left, top, left + len(text) * size / 2, top + size), **more)

    words = [put("Alder", 72, 20), put("Outlook", 72, 100, 20), put("FILED", 500, 200)]
    words += [put("Rates-fell-again.", 72, 300), put("7", 300, 770), put("up", 9, 400, turned=True)]
    roles = {block.text: block.role for block in lay_out(words, 612, 792).blocks}
    assert list(roles.values()) == ["header", "heading", "stamp", "prose", "footer", "stamp"]


def test_a_page_carries_its_words_to_another_process():
    words = [Word("Sale", Box(1.5, 2, 30, 12), 0.91), Word("up", Box(1, 50, 9, 70), turned=True)]
    page = pickle.loads(pickle.dumps(Page(1, "", "", sheet=Sheet.of(words, 612, 792))))
    assert (page.layout.words, page.layout.width) == (words, 612)


@pytest.mark.parametrize("seed", range(40))
def test_every_word_is_in_one_block_wherever_it_stands(seed):
    chance = random.Random(seed)
    texts = ["rates", "Fell", "12.5%", "(3)", "-", "•", "Date:", "$", "1.", "week.", "FILED"]
    words = []
    for _ in range(chance.randrange(80)):
        left, top = chance.choice([0, 72, 72, 330, chance.uniform(-9, 620)]), chance.randrange(66)
        size = chance.choice([10, 10, 10, 0, 7, 30])
        for text in chance.choices(texts, k=chance.choice([1, 1, 3, 9])):
            box = Box(left, top * 12, left + len(text) * size / 2, top * 12 + size)
            words.append(Word(text, box, chance.choice([None, 0.8]), turned=chance.random() < 0.01))
            left = box.right + chance.choice([3, 3, 3, 8, 40])
    layout = lay_out(words, 612, 792)
    assert Counter(layout.words) == Counter(words)
    assert Counter(layout.text.split()) == Counter(word.text for word in words)
    for table in (block for block in layout.blocks if block.rows):
        cells = " ".join(cell for row in table.rows for cell in row)
        assert Counter(cells.split()) == Counter(table.text.split())
        assert len(set(map(len, table.rows))) == 1
    assert all(pair.label.words and pair.value.words for pair in find_pairs(layout))


def test_a_row_of_words_under_old_and_new_is_no_part_of_the_header():
    rows = [("", "New", "Old"), ("Rating", "Buy", "Hold"), ("Target", "19.00", "17.50")]
    words = [
        Word(text, Box(50 + 90 * x, 200 + 14 * y, 80 + 90 * x, 210 + 14 * y), 10)
        for y, row in enumerate(rows)
        for x, text in enumerate(row)
        if text
    ]
    assert [block.rows for block in lay_out(words, 612, 792).blocks] == [tuple(rows)]
