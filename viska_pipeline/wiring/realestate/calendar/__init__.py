"""The wiring of calendar."""
