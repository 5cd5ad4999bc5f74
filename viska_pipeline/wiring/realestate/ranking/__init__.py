"""The wiring of ranking."""
