"""What the protein view shows of melting curves. The page around it knows no assay."""
