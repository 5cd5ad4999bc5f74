"""The wiring of enrichment."""
