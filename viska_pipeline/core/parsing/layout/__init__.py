"""The page model: words with boxes, made into lines, blocks in reading order, and pairs."""
