"""What watches both businesses."""
