"""Which genes the IDs are, and which sets they belong to. Only `uniprot` uses a network."""

DATA_DIR = "~/meltscope-data"  # Unless another is named. Fetched annotation is kept in it.
