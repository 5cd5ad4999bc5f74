"""The Leads page: any lead by any filter, its saved views and its export."""
