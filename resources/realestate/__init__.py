"""Vendors of the real-estate business."""
