"""A released migration has run in people's homes, so a change to it would never reach them."""

import hashlib
from pathlib import Path

from viska_pipeline.core.database.migrate import FOLDER

LISTING = Path(__file__).with_name("released_migrations.txt").read_text()
RELEASED = {name: digest for digest, name in map(str.split, LISTING.splitlines())}


def test_released_migrations_are_unchanged_and_come_first():
    scripts = sorted(FOLDER.glob("*.sql"))[: len(RELEASED)]
    found = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in scripts}
    assert found == RELEASED, "put a change in a new file, numbered after the last"
