"""Incidents, counters and gates, and what must stay out of them."""
