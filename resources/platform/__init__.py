"""Vendors of the platform."""
