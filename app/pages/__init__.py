"""A module or a folder for each page, and the shell that chooses among them."""
