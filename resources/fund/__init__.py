"""Vendors of the fund."""
