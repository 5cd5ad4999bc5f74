"""How deals and buyers are reached."""
