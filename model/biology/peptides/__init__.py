"""Which peptides differ from the rest of their protein: alone, when modified, or as a form."""
