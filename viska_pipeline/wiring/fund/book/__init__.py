"""The wiring of book."""
