"""The wiring of filings."""
