"""The wiring of funding."""
