"""The wiring of routines."""
