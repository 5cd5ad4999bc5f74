"""The fund's features."""
