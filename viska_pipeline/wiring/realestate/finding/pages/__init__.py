"""Console pages, each beside its template."""
