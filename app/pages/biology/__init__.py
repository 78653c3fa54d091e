"""What the hits have in common: a section for each question."""
