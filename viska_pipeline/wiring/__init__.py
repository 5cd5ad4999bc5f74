"""Joins each feature to Viska: a folder each, found by name. See docs/extending.md."""
