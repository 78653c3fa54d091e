"""The table of IDs beside one protein."""
