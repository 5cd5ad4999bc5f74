"""The wiring of signals."""
