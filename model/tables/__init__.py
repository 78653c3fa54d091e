"""From files to one tidy table with its hierarchy; scaling and normalisation."""
