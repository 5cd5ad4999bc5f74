"""The wiring of buyers."""
