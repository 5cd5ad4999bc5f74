"""Who may be contacted, and when. It decides without I/O, below every feature that asks."""
