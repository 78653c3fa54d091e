"""Which genes the IDs are, and which sets they belong to. Nothing here needs a network."""
