"""The wiring of cutover."""
