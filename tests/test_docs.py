import re
from pathlib import Path

import typer

from docs.reference.generate import pages
from viska_pipeline.cli.main import cli

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]


def test_the_reference_is_current(app):
    stale = [path.name for path, text in pages(app).items() if path.read_text() != text]
    assert stale == [], "run `make docs`"


def test_every_link_leads_somewhere():
    links = [
        (page, target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https?:|#)([\w./-]+\.(?:md|png|toml))", page.read_text())
    ]
    assert links
    assert [link for link in links if not (link[0].parent / link[1]).exists()] == []


def test_every_link_to_a_heading_finds_it():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text().lower())
        return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}

    links = [
        (page.parent / target if target else page, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([\w./-]+\.md)?#([\w-]+)\)", page.read_text())
    ]
    assert links
    assert [link for link in links if link[1] not in anchors(link[0])] == []


def test_every_command_in_the_docs_exists():
    root = typer.main.get_command(cli)
    shown = [
        (page.name, words.split())
        for page in PAGES
        for words in re.findall(r"(?m)(?:^|`)viska ([a-z][^`\n#]*)", page.read_text())
    ]
    assert shown
    for page, words in shown:
        command = root
        while words and words[0] in getattr(command, "commands", {}):
            command = command.commands[words.pop(0)]
        known = {name for each in command.params for name in each.opts + each.secondary_opts}
        options = set(re.findall(r"(?<![\w-])--[a-z-]+", " ".join(words))) - {"--help"}
        assert command is not root and options <= known, (page, words)
