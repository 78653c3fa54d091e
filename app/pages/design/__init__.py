"""The design editor."""
