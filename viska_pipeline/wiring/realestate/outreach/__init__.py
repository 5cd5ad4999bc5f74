"""The wiring of outreach."""
