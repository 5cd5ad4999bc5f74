"""The wholesaler's features."""
