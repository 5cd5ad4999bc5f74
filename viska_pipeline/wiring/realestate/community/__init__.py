"""The wiring of community."""
