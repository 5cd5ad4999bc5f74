"""How the Leads page is reached."""
