"""Files that last: the store, atomic writes and the spool."""
