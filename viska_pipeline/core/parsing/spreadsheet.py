"""Keeps people's text from running as a formula when a CSV is opened in a spreadsheet."""

import re

# A signed number, such as a phone, is no formula.
_FORMULA = re.compile(r"(?![+-]\d+(?:\.\d+)?\Z)(?:[\t\r]|\s*[=+\-@])")


def inert(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell):
        return f"'{cell}"
    return cell
