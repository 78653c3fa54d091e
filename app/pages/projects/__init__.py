"""A project: its targets, its experiments and its files."""
