"""The wiring of geo."""
