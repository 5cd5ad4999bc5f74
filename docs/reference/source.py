"""What the reference reads from the source itself: the docstrings under assignments."""

import ast
import importlib
import inspect
from datetime import timedelta
from itertools import pairwise
from pathlib import Path

import viska_pipeline

PACKAGE = Path(viska_pipeline.__file__).parent


def documented(body):
    for statement, after in pairwise(body):
        text = getattr(after.value, "value", None) if isinstance(after, ast.Expr) else None
        if isinstance(text, str) and isinstance(statement, ast.Assign | ast.AnnAssign):
            target = getattr(statement, "target", None) or statement.targets[0]
            yield ast.unparse(target), text


def meanings(model):
    """Each field's description, or else its docstring."""
    texts = {}
    for parent in reversed(model.__mro__):
        if parent.__module__.startswith(PACKAGE.name):
            texts.update(documented(ast.parse(inspect.getsource(parent)).body[0].body))
    return {name: field.description or texts[name] for name, field in model.model_fields.items()}


def stated_limits():
    """A constant named MAX_* is a stated limit if it has a docstring."""
    for path in sorted(PACKAGE.rglob("*.py")):
        source = path.read_text()
        for name, text in documented(ast.parse(source).body) if "\nMAX_" in source else ():
            if name.startswith("MAX_"):
                parts = path.relative_to(PACKAGE.parent).with_suffix("").parts
                value = getattr(importlib.import_module(".".join(parts)), name)
                yield text, size(value) if name.endswith("BYTES") else amount(value)


def size(count):
    for unit, step in (("GB", 2**30), ("MB", 2**20), ("KB", 2**10), ("KB", 1000)):
        if count % step == 0:
            return f"{count // step} {unit}"
    return f"{count:,} bytes"


def amount(value):
    return f"{value.days} days" if isinstance(value, timedelta) else f"{value:,}"
