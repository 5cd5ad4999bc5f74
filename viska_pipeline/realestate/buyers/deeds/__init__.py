"""Deeds arrive as pulls, which add to their ZIP or, if they are whole, replace it."""
