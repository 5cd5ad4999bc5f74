"""A doubtful reply holds its writer at once, and until the operator decides."""

from importlib.resources import files

import pytest

from viska_pipeline.core.faults import Refused
from viska_pipeline.realestate.contacts import people
from viska_pipeline.realestate.outreach import doubts, replies

PHONE, DOUBTFUL = "+15125550101", "I have had enough of you people"


@pytest.fixture
def marks(value):
    query = "SELECT ARRAY(SELECT kind FROM suppressions WHERE contact = %s AND kind <> 'dnc')"
    return lambda handle=PHONE: value(query, [handle])


def test_the_hold_waits_for_no_handler(office, marks, monkeypatch):
    seller = office.seller()
    office.says(seller, "Maybe")
    monkeypatch.setattr(replies, "handle", lambda *_: 1 / 0)
    office.says(seller, "Hmm")
    assert marks() == ["held"]


@pytest.mark.parametrize(
    ("words", "intent", "kind", "left"),
    [
        (DOUBTFUL, "interested", "SMS", ["held"]),
        (DOUBTFUL, "question", "Email", ["held"]),
        ("I'd sell for 200k", "opt_out", "SMS", ["held"]),
        ("Go pound sand", "not_interested", "SMS", ["held"]),
        ("Who are you?", "question", "SMS", []),
    ],
)
def test_the_model_never_bars_and_clears_only_what_has_no_sign(
    office, marks, words, intent, kind, left
):
    office.reads_as(intent)
    office.says(office.seller(), words, kind)
    office.work()
    assert marks() == left
    assert bool(office.sent()) != bool(left)


@pytest.mark.parametrize("has_model", [False])
def test_with_no_model_only_the_willing_and_a_plain_no_go_free(office, marks):
    said = ("Who are you?", "Yes please", "No thanks")
    statuses = [office.says(office.seller(n), words)["status"] for n, words in enumerate(said, 1)]
    assert statuses == ["escalated", "escalated", "declined"]
    assert [marks(f"+1512555010{n}") for n in (1, 2, 3)] == [["held"], [], []]


@pytest.mark.parametrize(
    ("meaning", "left"),
    [("stop", ["opt_out"]), ("wrong", ["wrong_number"]), ("no", []), ("clear", [])],
)
def test_a_decision_ends_the_hold(office, marks, tx, meaning, left):
    office.says(office.seller(), DOUBTFUL)
    doubts.decide(tx, people.require(tx, PHONE), meaning, "here", office.clock())
    assert marks() == left
    assert "held" not in marks("owner1@example.com")
    assert not doubts.list_waiting(tx)


def test_a_command_decides_and_why_tells_of_it(office, viska):
    office.says(office.seller(), DOUBTFUL)
    assert DOUBTFUL in viska("contact", "held").stdout
    assert "hold is lifted" in viska("contact", "decide", "512-555-0101", "clear").stdout
    assert "decided by the operator, by command: no refusal" in viska("why", "1 Oak St").stdout


def test_the_alerts_own_line_decides(office, marks, telegram):
    office.says(office.seller(), DOUBTFUL)
    office.work()
    (line,) = (each for each in telegram.texts[-1].splitlines() if each.startswith("/decide"))
    update = {"update_id": 1, "message": {"chat": {"id": telegram.chat_id}, "text": line}}
    secret = {"X-Telegram-Bot-Api-Secret-Token": telegram.webhook_secret}
    office.gateway.post("/telegram", json=update, headers=secret)
    assert marks() == ["opt_out"]


def test_words_that_came_after_the_page_are_not_cleared_unread(office, marks, tx):
    seller = office.seller()
    office.says(seller, DOUBTFUL)
    office.says(seller, "You are vultures")
    contact = people.require(tx, PHONE)
    assert "stay held" in doubts.decide(tx, contact, "clear", "here", office.clock(), seen=1)
    assert marks() == ["held"]
    office.says(seller, "STOP")
    with pytest.raises(Refused, match="nothing that they said"):
        doubts.decide(tx, contact, "clear", "here", office.clock())


def test_the_upgrade_holds_those_whom_the_last_release_only_escalated(office, marks, tx):
    office.says(office.seller(1), DOUBTFUL)
    office.says(office.seller(2), "What would you pay?")
    tx.execute("DELETE FROM doubts; DELETE FROM suppressions")
    tx.execute((files("viska_pipeline") / "migrations/636_earlier_doubts.sql").read_text())
    assert [each["contact"] for each in doubts.list_waiting(tx)] == [PHONE]
    assert (marks(), marks("+15125550102")) == (["held"], [])
