"""What the protein view shows of a dose series or a ratio assay."""
