"""The Overview: what was found, and how far to trust it."""
