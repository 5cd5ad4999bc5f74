"""The wiring of leads."""
