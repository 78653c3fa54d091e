"""Boosted rules that tell hits from the rest, after MEDUSA (Kundaje et al. 2008)."""
