"""Cells, tables, request bodies and pages, whatever they came from."""
