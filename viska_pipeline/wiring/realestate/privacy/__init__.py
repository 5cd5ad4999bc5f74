"""The wiring of privacy."""
