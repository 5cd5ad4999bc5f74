"""The outbox: whatever reaches a person or changes an outside system."""
