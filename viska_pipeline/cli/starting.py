"""What Ctrl-C says before a command has begun its work. It imports nothing slow."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def starting() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        print("viska: cancelled while starting: nothing was done", file=sys.stderr)
        sys.exit(130)
