"""The demo's chapters on county filings."""
