"""Prints results: JSON for programs, tables and progress for people."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from viska_pipeline.core.incoming.arrivals import Progress

# Control characters in a lead's or a sender's text could drive the terminal.
_UNPRINTABLE = dict.fromkeys([*range(32), *range(127, 160)], " ")


def printable(content: object) -> str:
    return "" if content is None else str(content).translate(_UNPRINTABLE)


def print_json(document: Any) -> None:
    # Not above, so that every command's module can import this one, and `viska --help` stay quick.
    from viska_pipeline.core.sql_console.json_text import to_json

    print(to_json(document))


def print_answer(as_json: bool, document: Any, words: str) -> None:
    tell(as_json, document, [printable(words).strip()])


def tell(as_json: bool, document: Any, lines: Iterable[object]) -> None:
    """A command's result, for a program or for a person."""
    if as_json:
        print_json(document)
        return
    for line in lines:
        print(printable(line))


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [[printable(cell) for cell in row] for row in (headers, *rows)]
    widths = [min(max(map(len, column)), 60) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("  ".join(map(str.ljust, line, widths)).rstrip())


def print_listing(
    as_json: bool,
    found: Any,
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    none: str = "",
) -> None:
    """`found` for a program. For a person its table or, if nothing was found, the words `none`."""
    if as_json:
        print_json(found)
    elif found or not none:
        print_table(headers, rows)
    else:
        print(none)


def print_rows(
    as_json: bool, found: Sequence[Mapping[str, Any]], none: str, columns: Sequence[str] = ()
) -> None:
    """A listing that is headed by its columns' own names, by default all of them."""
    columns = columns or list(next(iter(found), ()))
    print_listing(as_json, found, columns, ([row[name] for name in columns] for row in found), none)


@contextmanager
def progress_bar(label: str) -> Iterator["Progress"]:
    """A bar on standard error, when that is a terminal."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress as Bars

    with Bars(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(escape(printable(label)), total=None)
        yield lambda done, total: bars.update(task, completed=done, total=total)
