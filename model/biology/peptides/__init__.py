"""Which peptides change, and which differ from the rest of their own protein."""
