"""The workspace on disk, its formats and their migrations."""
