"""Backups of a home: the archive, the nightly rotation, and restoring."""
