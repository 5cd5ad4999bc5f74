"""The connectors: files, JSON services and search forms on the counties' open sites."""
