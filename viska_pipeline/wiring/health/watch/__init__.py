"""The wiring of watch."""
