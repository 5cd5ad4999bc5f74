"""The wiring of the fund's cutover."""
