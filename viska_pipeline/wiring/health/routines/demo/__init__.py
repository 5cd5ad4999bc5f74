"""Chapters of the demo."""
