"""Vendors of health."""
