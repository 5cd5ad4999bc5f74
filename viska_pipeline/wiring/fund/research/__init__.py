"""The wiring of research."""
