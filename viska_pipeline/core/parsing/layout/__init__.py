"""The page model: words with boxes, made into lines, blocks in reading order, and pairs."""

from viska_pipeline.core.parsing.layout.blocks import lay_out
from viska_pipeline.core.parsing.layout.model import (
    Block,
    Box,
    Layout,
    Line,
    Pair,
    Role,
    Sheet,
    Word,
)
from viska_pipeline.core.parsing.layout.pairs import find_pairs

__all__ = [
    "Block",
    "Box",
    "Layout",
    "Line",
    "Pair",
    "Role",
    "Sheet",
    "Word",
    "find_pairs",
    "lay_out",
]
