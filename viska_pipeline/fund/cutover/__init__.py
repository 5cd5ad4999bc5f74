"""Turns the old database's tables into the files that Viska's own readers take."""
