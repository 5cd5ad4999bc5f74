"""The inbox: every arrival is stored first, then handled exactly once."""
