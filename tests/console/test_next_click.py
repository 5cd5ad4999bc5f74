"""A message that the console can show names the next click, not a command or a table."""

import ast
import re
from pathlib import Path

import pytest

from viska_pipeline.console.wording import clicks
from viska_pipeline.core.outgoing import outbox

ROOT = Path(__file__).parents[2]
# What only a terminal can do, and why.
NO_CLICK = {
    "init|up|console": "they come before any page, or restart it",
    "login": "it opens a browser on the machine that runs Viska",
    "contact opt-in": "lifting an opt-out is deliberately no single click",
    "forget": "erasing cannot be undone",
    "prompts|embeddings fetch": "they write files in the home",
    "parcel revise --all": "it may convert for hours",
    "parcel revise --arrival": "it names a refused copy to put in a stored one's place",
    "backup|restore": "they must work while Viska is down",
    "signals watch": "no page edits the watchlist",
    "signals check|sql": "they are a developer's",
}
# Files whose words reach only a terminal, a chat, a report or Dagster.
NOT_SHOWN = re.compile(
    r"/cli/|commands|demo|/pin/|/ingest.py|ranking/numbers.py|outreach/doubts.py|adapters/docling"
    r"|resources/app.py"
)
# Refusals of a command's own arguments.
ONLY_TYPED = "book accounts|parcel supersede"
COMMAND = re.compile(rf"\bviska (?!{'|'.join(NO_CLICK)}|{ONLY_TYPED})[a-z]")
TABLE = re.compile(r"(?:[Ss]ee|listed in|[Ll]ook (?:in|at)) `?[a-z]+_[a-z_]+\b(?!\.\w)")


def list_texts(path):
    """A template whole, or a module's strings other than its docstrings."""
    source = path.read_text()
    if path.suffix != ".py":
        return [source]
    if "viska " not in source and not TABLE.search(source):
        return []
    nodes = list(ast.walk(ast.parse(source)))
    skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
    joined = [node for node in nodes if isinstance(node, ast.JoinedStr)]
    skipped.update(part for node in joined for part in node.values)
    plain = [node for node in nodes if isinstance(node, ast.Constant) and node not in skipped]
    # An asset's fixed strings describe it in Dagster's catalogue.
    if path.is_relative_to(ROOT / "assets"):
        plain = []
    return [str(node.value) for node in plain] + list(map(ast.unparse, joined))


def names_no_click(text):
    return bool(COMMAND.search(clicks(text)) or TABLE.search(text))


def test_no_page_or_message_names_a_command_or_a_table():
    paths = [
        path
        for folder in ("viska_pipeline", "assets", "sensors", "resources")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".py", ".html", ".js")
        and not NOT_SHOWN.search(f"/{path.relative_to(ROOT)}")
    ]
    assert len(paths) > 300
    assert [(p.name, t[:200]) for p in paths for t in list_texts(p) if names_no_click(t)] == []


@pytest.mark.parametrize("text", ["run `viska arm sms`", "viska errors", "see deed_problems"])
def test_such_a_message_would_be_found(text):
    assert names_no_click(text)


def test_every_tab_and_lead_shows_the_click_and_its_button(app, ingest, read, post, console, tx):
    ingest("leads", "a.csv", "Address,Zip,Phone\n1 Oak St,78664,512-555-0101\n2 Oak St,78664,\n")
    unscrubbed, unphoned = read("/leads/1"), read("/leads/2")
    assert "Export the numbers to scrub from Calls, have them checked" in unscrubbed
    assert 'action="/chosen-leads/trace"' in unphoned
    pages = [unscrubbed, unphoned, *map(read, ("/", "/set-up", "/calls", "/review/messages"))]
    assert [COMMAND.findall(page) for page in pages] == [[]] * len(pages)

    post("/consents", phone="+15125550101", source="the web form")
    assert "Record their consent" in unscrubbed and "not scrubbed" not in read("/leads/1")

    assert "0 held messages" in post("/channels/sms/arm", 409)["reason"]
    assert not outbox.is_armed(tx, "sms")
    post("/channels/sms/arm?sure=arm")
    assert outbox.is_armed(tx, "sms")
    post("/channels/sms/disarm")
    assert not outbox.is_armed(tx, "sms")
    post("/channels/telegram/arm?sure=arm", 422)
