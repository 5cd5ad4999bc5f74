"""Research that comes by mail, from any sender."""
