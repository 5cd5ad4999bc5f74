"""The wiring of calls."""
