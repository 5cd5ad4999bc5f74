"""What a document prints again and again, and its Markdown needs once."""

import re
from dataclasses import replace

from viska_pipeline.core.parsing.layout.model import Block, Layout, Word


class Repeats:
    """What earlier pages have shown."""

    def __init__(self) -> None:
        self.images: set[int] = set()
        self._margins: set[tuple[str, int]] = set()

    def drop_running(self, layout: Layout, number: int) -> tuple[Layout, list[str]]:
        """Without the headers, footers and side notes that stood in the same place before."""
        kept: list[Block] = []
        dropped: list[str] = []
        shown = set()
        for block in layout.blocks:
            keys = set()
            if block.role in ("header", "footer") or block.lines[0].words[0].turned:
                numbered = re.sub(rf"(?<![\d.,]){number}(?![\d.,])", "\0", block.text, count=1)
                keys = {(text, round(block.box.top / 4)) for text in (block.text, numbered)}
            if keys & self._margins:
                dropped.append(block.text)
            else:
                kept.append(block)
            shown |= keys
        self._margins |= shown
        return replace(layout, blocks=tuple(kept)), dropped


def drop_overprints(words: list[Word]) -> tuple[list[Word], list[str]]:
    """A word printed twice in one place, for a shadow or to look bold, is one word."""
    places: dict[tuple[str, float, float], Word] = {}
    dropped = [
        word[0]
        for word in words
        if places.setdefault((word[0], word[1][0] // 1, word[1][3] // 1), word) is not word
    ]
    return list(places.values()), dropped
