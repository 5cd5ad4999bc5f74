"""The wiring of heartbeats."""
