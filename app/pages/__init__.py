"""Layout and thin callbacks."""
