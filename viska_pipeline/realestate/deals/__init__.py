"""From a contract to its assignment, and the buyers who take it."""
